# frozen_string_literal: true

# Runs test files for `kward-host test`. The arguments: the framework, a file for the count of tests, a filter, files.
# The count is written last, so a process that a plugin ends early, with any status, has none.

require_relative "../bridge/bundle" if ENV.key?("BUNDLE_GEMFILE")

require_relative "own_terminal"

framework, count_file, filter, *files = ARGV.slice!(0..)
$stdout.sync = true
$LOAD_PATH.unshift(File.expand_path("../lib", __dir__), *%w[test spec].map { File.expand_path(_1) })
KwardHost::Debuggers.install(KwardHost::Testing::OwnTerminal)

begin
  KwardHost::ShippedGems.require_feature(framework == "rspec" ? "rspec/core" : "minitest")
rescue LoadError
  abort "error: #{files.first} needs the gem #{framework}, which #{RbConfig.ruby} lacks. " \
        "Name it in the plugin's Gemfile, and run: kward-host deps install #{Dir.pwd}"
end

if framework == "rspec"
  require "kward/testing"
  RSpec.configure { |config| config.backtrace_exclusion_patterns << /\A#{Regexp.escape(File.dirname(__dir__))}/ }
  status = RSpec::Core::Runner.run([*(["--example", filter] unless filter.empty?), *files])
  File.write(count_file, RSpec.world.example_count)
  exit status
end

require "minitest/spec"
require "kward/testing"

count = 0
Minitest::Test.prepend(Module.new { define_method(:run) { super().tap { count += 1 } } })
Minitest.define_singleton_method(:autorun) { nil } # We run the tests, once every file has had its turn.

loaded = files.map do |file|
  require file
  true
rescue ScriptError, StandardError, SystemExit => e
  place = e.backtrace.grep(/\A#{Regexp.escape(Dir.pwd)}/).first&.slice(/\A.*?:\d+/) || file
  warn "error: #{place}: the test file did not load: #{e.message} (#{e.class})"
  false
end
option = Gem::Version.new(Minitest::VERSION) < Gem::Version.new("6") ? "--name" : "--include"
passed = Minitest.run(filter.empty? ? [] : [option, "/#{Regexp.escape(filter)}/"])
Minitest.class_variable_get(:@@after_run).reverse_each(&:call)
File.write(count_file, count)
exit((passed || count.zero?) && loaded.all?)
