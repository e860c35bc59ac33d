# frozen_string_literal: true

require "json"
require "socket"
require "tmpdir"
require_relative "shim_in_test"
require_relative "record"

module KwardHost
  module Testing
    # The Python child that runs the real host. One serves all the tests of this process, and ends with it.
    class HostProcess
      NO_PYTHON = "kward/testing needs the host. Run this file with: kward-host test #{$PROGRAM_NAME}".freeze

      def self.instance = @instance ||= new

      def initialize
        @lock = Mutex.new
        @requests = 0
        @shims = {}
        @folder = Dir.mktmpdir("kward", ("/tmp" if Dir.tmpdir.bytesize > 60)) # A socket's path must be short.
        @variables = { "KWARD_HOST_TEST_SOCKET" => File.join(@folder, "shim"), "KWARD_HOST_TEST_RUBY" => RbConfig.ruby }
        @socket, theirs = UNIXSocket.pair
        python = ENV.fetch("KWARD_HOST_TEST_PYTHON") { raise Kward::Testing::HostError, NO_PYTHON }
        @pid = Process.spawn(python, "-P", "-m", "kward_host.testing.ruby_kit", "3", 3 => theirs)
        theirs.close
        accept_shims(UNIXServer.new(@variables["KWARD_HOST_TEST_SOCKET"]))
        owner = Process.pid
        at_exit { close if Process.pid == owner }
      end

      def request(stack, method, *arguments)
        reply = @lock.synchronize do
          @stack = stack
          exchange(id: @requests += 1, stack:, method:, arguments:, env: changed_environment)
        end
        raise Kward::Testing.const_get(reply["error"]), reply["message"] if reply["error"]

        Record.decode(*reply["value"])
      end

      # The modules that wrap the stack's Ruby plugin files.
      def namespaces(stack) = @shims.fetch(stack, []).select(&:open?).last&.loader&.namespaces&.values || []

      private

      # A request that a test gave up on may still be answered, and that answer is not this one's.
      def exchange(request)
        @socket.puts(JSON.generate(Values.plain(request, -3), max_nesting: false))
        loop do
          line = @socket.gets || raise(Kward::Testing::HostError, "The host of this test has ended.")
          reply = JSON.parse(line, max_nesting: false)
          return reply if reply["id"] == request[:id]
        end
      end

      def changed_environment
        now = ENV.to_h.merge(@variables)
        @environment = now unless now == @environment
      end

      def accept_shims(server)
        Thread.new do
          loop { ShimInTest.new(server.accept).tap { |shim| (@shims[@stack] ||= []) << shim }.run }
        end
      end

      def close
        @socket.close
        Process.wait(@pid)
      rescue Errno::ECHILD
        nil # A plugin has waited for every child.
      ensure
        FileUtils.rm_rf(@folder)
      end
    end
  end
end
