# frozen_string_literal: true

# Old Rubies must be able to parse this file, so that they can say what is wrong.
if (RUBY_VERSION.split(".").map(&:to_i) <=> [3, 1]) < 0
  abort "kward-host needs Ruby 3.1 or later, and this is Ruby #{RUBY_VERSION}"
end

# The channel moves to private descriptors, out of reach of plugins and their children.
input = $stdin.dup.binmode
output = $stdout.dup.binmode
$stdin.reopen(File::NULL)
$stdout.reopen($stderr)
$stdout.sync = true

# We are a background process group: a child that opens the terminal must fail, and not stop us all.
%w[TTIN TTOU].each { |name| Signal.trap(name, "SIG_IGN") }
# If the host dies while we are stopped, the system wakes us with this signal.
Signal.trap("HUP") { Process.kill(:KILL, 0) }

# Before anything else is required, or Ruby's own version of a gem would clash with the bundle's.
require_relative "bridge/bundle" if ENV.key?("BUNDLE_GEMFILE")
require_relative "bridge/server"
require_relative "devtools/debuggers"

server = KwardHost::Server.new(input, output)
KwardHost::Debuggers.install(Kward.loader.channel)
server.run
