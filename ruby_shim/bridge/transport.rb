# frozen_string_literal: true

require_relative "../lib/kward/transport"

module KwardHost
  # One running transport: a plugin's adapter, and its host.
  class Transport
    OPEN = {}

    def self.perform(handler, channel, call, request, scope)
      key = request["key"]
      return (OPEN[key] = new).open(handler, channel, key, [scope[0], call.id]) if request["op"] == "open"
      return OPEN.delete(key)&.close if request["op"] == "close"
      return { "lost" => true } unless (transport = OPEN[key])

      return transport.health if request["op"] == "health"

      transport.start if request["op"] == "start"
      nil
    end

    def initialize = @host = @adapter = nil

    # Returns the names of the adapter's methods, for the host to check.
    def open(handler, channel, key, origin)
      @host = Kward::Transport::Host.new(channel, handler.path, key, channel.request("ctx.open", *origin, key))
      @host.resources.activate
      @adapter = handler.block.call(@host, @host.config)
      %w[start stop].select { |name| @adapter.respond_to?(name) }
    end

    def start = @adapter.start

    def health = Values.plain({ "health" => (@adapter.health if @adapter.respond_to?(:health)) })

    def close
      @adapter.stop if @adapter.respond_to?(:stop)
      nil
    ensure
      @host&.resources&.stop
    end
  end
end
