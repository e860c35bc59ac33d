# frozen_string_literal: true

require_relative "../../bridge/originals"
require_relative "plugin_resources"

module Kward
  # `plugin.host.storage`. The values live in the host.
  class PluginStore
    KEY_PATTERN = /\A[A-Za-z0-9][A-Za-z0-9:._-]*\z/

    # Kward's name for `owner` depends on whose storage it is.
    attr_reader :owner, :namespace
    alias plugin_id owner
    alias transport_id owner

    def initialize(channel, plugin_id, owner, namespace = nil)
      @channel = channel
      @plugin_id = plugin_id
      @owner = owner
      @namespace = namespace
      @originals = KwardHost::Originals.new
    end

    def get(key) = @originals.recall(key.to_s, @channel.request("host.get", @plugin_id, key.to_s))

    def put(key, value)
      @channel.request("host.put", @plugin_id, key.to_s, value)
      @originals.keep(key.to_s, value)
      value
    end

    # The block runs again if another writer comes first. `loop` would swallow its StopIteration.
    def update(key)
      raise ArgumentError, 'storage.update takes a block, as in update("n") { |old| old.to_i + 1 }' unless block_given?

      number = Object.new.object_id
      stored = [@channel.request("host.begin_update", @plugin_id, number, key.to_s)]
      while stored
        value = yield @originals.recall(key.to_s, stored.first)
        stored = @channel.request("host.try_update", @plugin_id, number, value)
      end
      @originals.keep(key.to_s, value)
      value
    ensure
      @channel.notify("host.end_update", @plugin_id, number) if number
    end

    def delete(key) = @originals.forget(key.to_s, @channel.request("host.delete", @plugin_id, key.to_s))

    def scoped(namespace) = PluginScopedStore.new(self, namespace)

    def claim(key, max_keys: 10_000) = @channel.request("host.claim", @plugin_id, key.to_s, Integer(max_keys))

    def inspect = "#<#{self.class} #{@plugin_id}>"
  end

  # `plugin.host`, for a plugin with an identity.
  class PluginHost
    ID_PATTERN = /\A[A-Za-z0-9][A-Za-z0-9._-]*\z/

    LogDevice = Struct.new(:channel, :plugin_id) do
      def write(line) = channel.notify("host.log", plugin_id, KwardHost::Values.text(line).chomp)
      def close = nil
    end

    attr_reader :id, :version, :api_version, :source_path, :config, :storage, :resources

    # The host knows these services by `key`, which for a plugin is its id.
    def initialize(channel, source_path, key, about)
      @channel = channel
      @key = key
      @source_path = source_path.dup.freeze
      @id, @version, @api_version, @config = about.values_at("id", "version", "api_version", "config")
      @storage = PluginStore.new(channel, key, id, about["storage_namespace"])
      @resources = PluginResources.new("Kward plugin #{id}") do |what, error|
        channel.notify("host.warn", key, what, error && KwardHost::Errors.describe(error, source_path))
      end
    end

    def secret(name, env: nil) = @channel.request("host.secret", @key, name.to_s, env&.to_s).dup

    def logger
      @logger ||= Logger.new(LogDevice.new(@channel, @key), progname: "Kward plugin #{id}").tap do |logger|
        logger.formatter = ->(severity, _time, _name, message) { "#{severity} #{log_text(message)}" }
      end
    end

    def background(...) = resources.background(...)

    def on_cleanup(...) = resources.on_cleanup(...)
    alias manage on_cleanup

    def http_server(**options, &handler)
      PluginHTTPServer.new(logger, **options, &handler).tap { |server| on_cleanup { server.stop } }
    end

    def codex_responses = PluginCodexResponses.new

    def activate! = tap { resources.activate }

    def shutdown(**) = tap { resources.stop }

    def to_h = { id:, version:, api_version: }.freeze

    # Short, since Ruby quotes it in errors and the config may hold secrets.
    def inspect = "#<#{self.class} #{id}>"

    def method_missing(name, *) = raise(NoMethodError.new(Kward.internal("host.#{name}"), name))

    def respond_to_missing?(*) = false

    private

    def log_text(message)
      return "#{message.message} (#{message.class})" if message.is_a?(Exception)

      message.is_a?(String) ? message : message.inspect
    end
  end
end
