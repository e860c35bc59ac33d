# frozen_string_literal: true

require "rbconfig"
require_relative "debuggers/shipped_gems"

module KwardHost
  # Makes `binding.irb` and `binding.break` stop in the user's terminal, which the host lends us while they prompt.
  module Debuggers
    TERMINAL = "/dev/tty"
    NOT_PLUGIN_CODE = ["#{File.dirname(__dir__)}/", RbConfig::CONFIG["rubylibdir"], "<internal:"].freeze
    STREAMS = [STDIN, STDOUT, STDERR].freeze # rubocop:disable Style/GlobalStdStream

    class << self
      # Before any plugin loads. Modules are prepended, since requiring irb or debug redefines the methods themselves.
      def install(channel)
        @channel = channel
        @loans = 0
        Binding.prepend(Irb)
        return if ENV["KWARD_HOST_DEBUG"] == "1" && start_debug_gem

        Binding.prepend(IdleBreak)
        Kernel.prepend(IdleDebugger)
      end

      # Returns whether the terminal is ours. If not, the user has been told why. Loans nest, as irb's `debug` needs.
      def borrow(name, place, nested: false)
        unless nested && @loans.positive?
          reason = @channel.request("terminal.lend")
          return explain(name, place, reason) if reason

          @restore = use_terminal
        end
        @loans += 1
        true
      end

      def give_back
        return unless (@loans -= 1).zero?

        @restore.call
        @channel.request("terminal.take_back")
      end

      # Says why `binding.break` does nothing. The host's reason comes first, since it is the one to mend first.
      def pass_over(name, place)
        return unless borrow(name, place)

        give_back
        explain(name, place, "the gem debug did not load in #{RbConfig.ruby}: #{@load_error}")
      end

      private

      def explain(name, place, reason)
        STREAMS.last.puts("notice: #{[*place&.join(":"), name].join(": ")} did not stop, because #{reason}.")
        false
      end

      # Returns what undoes it. Ctrl-Z would stop us alone, and leave the terminal to nobody.
      def use_terminal
        saved = STREAMS.map(&:dup)
        STREAMS.each { |stream| File.open(TERMINAL, stream.fileno.zero? ? "r" : "w") { |file| stream.reopen(file) } }
        STREAMS.drop(1).each { |stream| stream.sync = true }
        traps = { "INT" => proc {}, "TSTP" => "SIG_IGN" }.to_h { |name, action| [name, Signal.trap(name, action)] }
        lambda do
          traps.each { |name, action| Signal.trap(name, action) }
          STREAMS.zip(saved) { |stream, own| stream.reopen(own) && own.close }
        end
      end

      # With the terminal in place, since the line editor looks at it once, as it loads.
      def start_debug_gem
        File.open(TERMINAL).close
        restore = use_terminal
        ShippedGems.require_feature("debug")
        DEBUGGER__::CONFIG[:skip_path] = NOT_PLUGIN_CODE.map { |part| Regexp.union(part) }
        DEBUGGER__::Session.prepend(DebugSession)
        DEBUGGER__::UI_LocalConsole.prepend(DebugConsole)
      rescue ScriptError, StandardError => e
        @load_error = e.message
        false
      ensure
        restore&.call
      end
    end

    # `binding.irb`.
    module Irb
      def irb(...)
        return unless Debuggers.borrow("binding.irb", source_location)

        begin
          ShippedGems.require_feature("irb")
          IRB::Irb.prepend(IrbOnAThread)
          super
        ensure
          Debuggers.give_back
        end
      end
    end

    # Older irbs answer Ctrl-C by raising in the signal handler, whose thread is the shim's main one and not theirs.
    module IrbOnAThread
      def signal_handle
        super
      rescue StandardError, IRB::Abort => e
        context.thread.raise(e)
      end
    end

    # `binding.break`, where it cannot stop.
    module IdleBreak
      def break(**)
        Debuggers.pass_over("binding.break", source_location)
        self
      end
      alias b break
    end

    # The debug gem's other name for `binding.break`.
    module IdleDebugger
      def debugger(**)
        place = caller_locations(1, 1).first
        Debuggers.pass_over("debugger", [place.path, place.lineno])
        self
      end
    end

    # The debug gem's session, which is in a subsession from each stop to the next step or `continue`.
    module DebugSession
      def terminal? = @terminals&.last

      private

      def enter_subsession
        (@terminals ||= []).push(Debuggers.borrow("binding.break", nil, nested: true))
        super
      end

      def leave_subsession(type)
        Debuggers.give_back if @terminals.pop
        super
      end

      # The thread that reads the channel must run, or no expression could call the host.
      def stop_all_threads = nil
    end

    # The debug gem's prompt. Its `quit` would end the shim, so the handler goes on instead.
    module DebugConsole
      def readline(...)
        line = DEBUGGER__::SESSION.terminal? ? super : "quit"
        line.match?(/\A(q|quit|exit)!?\z/) ? "continue" : line
      end

      def puts(...)
        super if DEBUGGER__::SESSION.terminal?
      end
    end
  end
end
