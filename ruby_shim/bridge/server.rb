# frozen_string_literal: true

require_relative "values"
require_relative "channel"
require_relative "errors"
require_relative "loader"
require_relative "call"
require_relative "workers"
require_relative "reader"
require_relative "hook_batch"
require_relative "invocation"

module KwardHost
  autoload :Lacks, File.expand_path("../devtools/lacks", __dir__)

  # Answers the host's requests and notices.
  class Server
    ENDED = { "message" => "its thread was ended" }.freeze
    SLOW_HOOK_MS = 1
    ON_THE_READER = %w[hooks clean_up].freeze # Nearly always quick, and with no call back to the host.

    def initialize(input, output)
      @channel = Channel.new(input, output)
      @loader = Kward.loader = Loader.new(@channel)
      @workers = Workers.new
      @reader = Reader.new(@workers) { read_one }
      @channel.before_waiting { @reader.step_aside }
      @calls = {}
    end

    def run = @reader.stand_by

    private

    def read_one
      # The host is gone without a word. Leave nothing behind, whatever plugins are doing.
      Process.kill(:KILL, 0) unless (message = @channel.read)
      message[0] == Channel::REQUEST ? accept(message[1], message[2], message[3]) : notice(message[1], *message[2])
    end

    def accept(id, method, arguments)
      call = @calls[id] = Call.new(id)
      (ON_THE_READER.include?(method) ? @reader : @workers).run { answer(call, method, arguments) }
    end

    def answer(call, method, arguments)
      error = ENDED
      call.start
      result = perform(call, method, arguments)
      error = nil
    rescue Exception => e
      error = Errors.describe(e, call.path)
    ensure
      Thread.handle_interrupt(Channel::UNINTERRUPTED) do
        call.finish
        @channel.reply(call.id, error, result)
        @calls.delete(call.id)
      end
    end

    def perform(call, method, arguments)
      case method
      when "hooks" then @hooks.run(call, *arguments).tap { |(times)| @reader.be_wary if times.max > SLOW_HOOK_MS }
      when "invoke"
        handler = @loader.handler(arguments[0])
        call.path = handler.path
        Invocation.run(handler, @channel, call, arguments[1], arguments[2]).tap { @loader.check_late_requires(handler.path) }
      when "load" then @loader.load_file(call.path = arguments[0])
      when "lacks" then Lacks.in(arguments[0])
      when "clean_up" then @loader.hosts.fetch(arguments[0]).resources.stop
      when "start" then start(*arguments)
      end
    end

    def start(progress_fd, folder, variables, older_ruby)
      @hooks = HookBatch.new(@loader, progress_fd)
      Gem.clear_paths if @prepared && defined?(Gem) # Gems may have been installed while we waited.
      Gem.paths if defined?(Gem) # Fixed now, from the variables that this Ruby was started with.
      Errors.older_ruby = older_ruby
      Dir.chdir(folder)
      take_variables(variables)
      { "version" => RUBY_VERSION, "path" => Values.text(RbConfig.ruby), "codec" => @channel.codec.name }
    end

    # The host's own, so that plugins' children get nothing that a version manager set for this Ruby.
    def take_variables(pairs)
      ENV.replace(pairs.to_h { |pair| [pair].pack("H*").split("=", 2) }.reject { |name, _| name.empty? })
    end

    def notice(method, subject, position = nil)
      case method
      when "activate" then subject.each { |id| @loader.hosts[id]&.resources&.activate }
      when "abort" then @calls[subject]&.abort(position)
      when "cancel" then cancel(@calls[subject])
      when "close" then close(subject)
      when "prepare" then prepare
      end
    end

    # A spare has time to collect the garbage of its start.
    def prepare
      @prepared = true
      GC.start
    end

    def cancel(call)
      return unless call

      call.cancel
      @workers.run { call.cancellation.cancel! }
    end

    # Cancelled commands get a moment to tidy up, for which they may need the channel.
    def close(seconds)
      Thread.new do
        deadline = Time.now + seconds
        sleep 0.005 until @calls.empty? || Time.now > deadline
        Thread.main.raise(SystemExit)
      end
    end
  end
end
