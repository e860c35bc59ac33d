# frozen_string_literal: true

require_relative "metadata"

module KwardHost
  # Runs hooks until one does anything but plainly allow. What that means is for the host to decide.
  class HookBatch
    # The file is mapped, since a write would give up Ruby's lock, which costs 100 ms beside a busy thread.
    def initialize(loader, progress_fd)
      @loader = loader
      experimental = Warning[:experimental]
      Warning[:experimental] = false
      @file = File.for_fd(progress_fd, "r+").tap { |file| file.close_on_exec = true }
      @progress = IO::Buffer.map(@file, @file.size)
      Warning[:experimental] = experimental
    end

    # Returns each hook's milliseconds, and the last hook's answer unless it allowed.
    def run(call, slot, seconds, targets, sent, scope)
      event = Thread.current[:kward_event] = Kward::Hooks::Event.new(sent, Kward::Hooks::LazyEffects.new(@loader.channel, call.id))
      context = Kward::Context.new(@loader.channel, scope, call.id)
      durations = []
      answer = nil
      started = Process.clock_gettime(Process::CLOCK_MONOTONIC)
      targets.each do |target|
        @progress.set_value(:f64, slot, started)
        @progress.set_value(:u64, slot + 8, call.position = durations.size)
        @progress.set_value(:u64, slot + 16, call.id)
        answer = answer_of(handler = @loader.handler(target), event, context)
        @loader.check_late_requires(handler.path) if UsedFiles.required
        context.check_returned(answer) if context.last_decision
        ended = Process.clock_gettime(Process::CLOCK_MONOTONIC)
        durations << ((ended - started) * 1000)
        break if answer || ended - started >= seconds || call.cancelled?

        started = ended
      end
      [durations, answer]
    ensure
      Thread.current[:kward_event] = nil
    end

    private

    def answer_of(handler, event, context)
      case value = handler.block.call(event, context)
      when nil, :allow, "allow" then nil
      when Kward::Hooks::Decision then value.plain_allow? ? nil : ["decision", sendable(value.to_h)]
      when Symbol, String then ["decision", Values.text(value)]
      when Hash then ["hash", [sendable(value), Values.words_in(value)]]
      else ["invalid", Values.text(value.inspect)[0, 200]]
      end
    rescue Exception => e
      ["error", Errors.describe(e, handler.path)]
    end

    # Only what the host reads is converted, so that an odd value elsewhere cannot spoil a deny.
    def sendable(reply)
      fields = reply.to_h.transform_keys { |key| Values.text(key) }
      fields.to_h do |key, value|
        next [key, Values.plain(value)] if key == "payload" && fields["decision"].to_s == "modify"
        next [key, Values.plain(Array(value).map(&:to_s))] if key == "context"
        next [key, Metadata.sendable(value)] if key == "metadata"

        [key, %w[decision message].include?(key) ? Values.plain(value&.to_s) : nil]
      end
    end
  end
end
