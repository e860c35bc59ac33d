# frozen_string_literal: true

require_relative "../devtools/debuggers"

module KwardHost
  module Testing
    # Answers the debuggers in place of the host. A test process is in the foreground, and need borrow nothing.
    module OwnTerminal
      # Returns why no debugger can stop, or nil.
      def self.request(_method)
        return "debugging is off. Run kward-host test with --debug" unless ENV["KWARD_HOST_DEBUG"] == "1"

        File.open(Debuggers::TERMINAL).close
      rescue SystemCallError
        "the tests have no terminal"
      end
    end
  end
end
