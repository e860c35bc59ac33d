# frozen_string_literal: true

module Kward
  # What `storage.scoped` returns: keys that cannot meet those of another scope.
  class PluginScopedStore
    attr_reader :namespace

    def initialize(storage, namespace)
      raise ArgumentError, "plugin storage namespace is required" if namespace.to_s.empty?

      @storage = storage
      @namespace = namespace.to_s
    end

    def get(key) = @storage.get(full(key))

    def put(key, value) = @storage.put(full(key), value)

    def update(key, &) = @storage.update(full(key), &)

    def delete(key) = @storage.delete(full(key))

    private

    def full(key) = Kward.loader.channel.request("kward.scoped_key", namespace, key.to_s)
  end
end
