# frozen_string_literal: true

require_relative "../lib/kward/tab_host"
require_relative "either_keys"

module KwardHost
  # One open tab: a plugin's driver, and its host.
  class Tab
    OPEN = {}
    METHODS = %i[messages submit descriptor supports_steering? assistant_label transcript_page].freeze

    def self.perform(handler, channel, call, request, scope)
      key = request["key"]
      return (OPEN[key] = new(channel)).open(handler, key, request, scope, call) if request["op"] == "open"
      return OPEN.delete(key)&.close if request["op"] == "close"
      return { "lost" => true } unless (tab = OPEN[key])

      case request["op"]
      when "describe" then tab.describe
      when "command" then tab.command(request["input"].dup)
      when "page" then tab.page(request["limit"], request["before"])
      when "steer" then tab.steer(request["input"].dup)
      when "submit" then tab.submit(request, scope, call)
      end
    end

    def initialize(channel)
      @channel = channel
      @steering = @driver = @host = nil
    end

    # Returns the names of the driver's methods, for the host to check.
    def open(handler, key, request, scope, call)
      @host = Kward::PluginTabHost.new(@channel, handler.path, key, @channel.request("ctx.open", scope[0], call.id, key))
      @host.resources.activate
      @driver = handler.block.call(@host, descriptor_of(request["descriptor"]))
      METHODS.select { |name| @driver.respond_to?(name) }.map { |name| name.to_s.delete("?") }
    end

    def describe
      names = %i[messages descriptor supports_steering? assistant_label slash_command_entries]
      Values.plain(names.to_h { |name| [name.to_s.delete("?"), (@driver.public_send(name) if @driver.respond_to?(name))] })
    end

    def command(input)
      return unless @driver.respond_to?(:handles_command?) && @driver.handles_command?(input)

      Values.plain(@driver.handle_command(input).to_s)
    end

    def page(limit, before) = Values.plain(@driver.transcript_page(limit:, before:))

    def steer(input)
      steering = @steering
      return false unless steering&.heard?

      steering.submit(input)
      true
    end

    def submit(request, scope, call)
      input = request["input"].is_a?(String) ? request["input"].dup : Values.symbolized(request["input"])
      @steering = (Kward::Steering.new if request["steering"])
      options = { display_input: request["display_input"], cancellation: call.cancellation }
      options[:steering] = @steering if takes?(:steering)
      options[:context] = { actor: actor(request["actor"]) } if request["actor"] && takes?(:context)
      answer = interruptibly(call.cancellation) do
        @driver.submit(input, **options) do |event|
          @channel.notify("ctx.event", scope[0], call.id, event.class.name.to_s.split("::").last, event.to_h)
        end
      end
      answer.is_a?(String) ? Values.plain(answer) : nil
    ensure
      @steering = nil
    end

    def close
      @driver.public_send(%i[close shutdown].find { |name| @driver.respond_to?(name) } || :itself)
      nil
    ensure
      @host&.resources&.stop
    end

    private

    def takes?(keyword) = @driver.method(:submit).parameters.any? { |kind, name| name == keyword || kind == :keyrest }

    def actor(fields) = Kward::Transport.actor(**Values.symbolized(fields)).with(metadata: EitherKeys.of(fields["metadata"] || {}))

    # What a transport put into it reaches Kward's driver as it was written, which is mostly with symbols.
    def descriptor_of(sent) = sent.key?("transport_id") ? sent.transform_values { EitherKeys.of(_1) } : Values.thawed(sent)

    # Cancelling raises in the driver. It has a thread of its own, so that a late raise can hit nothing else.
    def interruptibly(cancellation)
      thread = Thread.new do
        Thread.current.report_on_exception = false
        [yield, nil]
      rescue Exception => e
        [nil, e]
      end
      cancellation.on_cancel { thread.raise(Kward::Cancellation::CancelledError, "cancelled") }
      answer, error = thread.value
      error ? raise(error) : answer
    end
  end
end
