# frozen_string_literal: true

require_relative "values"
require_relative "channel"
require_relative "errors"
require_relative "loader"
require_relative "call"
require_relative "workers"
require_relative "hook_batch"
require_relative "invocation"

module KwardHost
  # Reads the channel and hands each request to a thread. The reader itself never runs plugin code.
  class Server
    ENDED = { "message" => "its thread was ended" }.freeze

    def initialize(input, output)
      @channel = Channel.new(input, output)
      @loader = Kward.loader = Loader.new(@channel)
      @workers = Workers.new
      @calls = {}
    end

    def run
      while (message = @channel.read)
        message[0] == Channel::REQUEST ? accept(message[1], message[2], message[3]) : notice(message[1], *message[2])
      end
      # The host is gone without a word. Leave nothing behind, whatever plugins are doing.
      Process.kill(:KILL, 0)
    end

    private

    def accept(id, method, arguments)
      call = @calls[id] = Call.new(id)
      @workers.run { answer(call, method, arguments) }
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
      when "hooks" then @hooks.run(call, *arguments)
      when "invoke"
        handler = @loader.handlers.fetch(arguments[0])
        call.path = handler.path
        Invocation.run(handler, @channel, call, arguments[1], arguments[2])
      when "load" then @loader.load_file(call.path = arguments[0])
      when "clean_up" then @loader.hosts.fetch(arguments[0]).resources.stop
      when "start" then start(*arguments)
      end
    end

    def start(progress_fd, folder, variables)
      @hooks = HookBatch.new(@loader, progress_fd)
      Dir.chdir(folder)
      variables.each { |name, value| ENV[name] = value }
      { "version" => RUBY_VERSION, "path" => Values.text(RbConfig.ruby), "codec" => @channel.codec.name }
    end

    def notice(method, subject, position = nil)
      case method
      when "activate" then subject.each { |id| @loader.hosts[id]&.resources&.activate }
      when "abort" then @calls[subject]&.abort(position)
      when "cancel" then cancel(@calls[subject])
      when "close" then close(subject)
      end
    end

    def cancel(call)
      return unless call

      call.cancel
      @workers.run { call.cancellation.cancel! }
    end

    # Cancelled commands get a moment to tidy up, for which they may need the channel.
    def close(seconds)
      exit if @calls.empty?
      Thread.new do
        deadline = Time.now + seconds
        sleep 0.005 until @calls.empty? || Time.now > deadline
        Thread.main.raise(SystemExit)
      end
    end
  end
end
