# frozen_string_literal: true

# Stands where the host expects its shim, and hands the shim's descriptors to the test process, which does the work.
# The host can thus wait for and kill a child as always, while the plugins' classes live beside the tests.

require "socket"

test_process = UNIXSocket.new(ENV.fetch("KWARD_HOST_TEST_SOCKET"))
test_process.send_io($stdin)
test_process.send_io($stdout)
test_process.write(ENV.fetch("RUBYLIB", ""), "\0")
test_process.each_line { |number| test_process.send_io(Integer(number)) }
