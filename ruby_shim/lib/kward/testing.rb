# frozen_string_literal: true

require_relative "testing/loaded_plugin"

module Kward
  # Tests plugins against the real pipeline, with no agent. Run the tests with `kward-host test`.
  module Testing
    # The host refused a call, or a plugin did not load.
    class HostError < StandardError; end

    # A hook raised, timed out or gave no decision.
    class HookCrashed < StandardError; end

    # Starts plugin files or folders, of either language, as one stack. With a block it closes them afterwards.
    def self.load_plugin(path, *more, config: {}, fail_on_crash: true)
      plugin = LoadedPlugin.new([path, *more], config, fail_on_crash)
      return plugin unless block_given?

      begin
        yield plugin
      ensure
        plugin.close
      end
    end

    # Gives each minitest test and RSpec example a `load_plugin` whose plugins are closed when it ends.
    module Helpers
      def load_plugin(...) = Testing.load_plugin(...).tap { |result| loaded_plugins << result }

      private

      def loaded_plugins = @loaded_plugins ||= []

      def close_loaded_plugins = loaded_plugins.grep(LoadedPlugin).reverse_each(&:close)
    end

    # Minitest's way to run something after a test's own teardown.
    module MinitestHelpers
      include Helpers

      def after_teardown
        close_loaded_plugins
      ensure
        super
      end
    end

    ::Minitest::Test.include(MinitestHelpers) if defined?(::Minitest::Test)

    if defined?(::RSpec) && ::RSpec.respond_to?(:configure)
      ::RSpec.configure do |config|
        config.include(Helpers)
        config.append_after { close_loaded_plugins }
      end
    end
  end
end
