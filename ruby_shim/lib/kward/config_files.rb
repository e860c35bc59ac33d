# frozen_string_literal: true

module Kward
  # Where Kward's files are, and the config that the plugins were loaded with.
  module ConfigFiles
    extend Internals

    # Under the config's folder.
    PLACES = {
      cache_dir: "cache", code_search_cache_dir: "cache/code_search", memory_dir: "memory",
      memory_core_path: "memory/core.json", memory_soft_path: "memory/soft.jsonl",
      memory_events_path: "memory/events.jsonl", trusted_workspace_hooks_path: "trusted_workspace_hooks.json"
    }.freeze

    class << self
      PLACES.each { |name, place| define_method(name) { File.join(config_dir, place) } }

      def config_path = from_home("config_path", "~/.kward/config.json")

      def config_dir = File.dirname(config_path)

      def plugin_dir = from_home("plugin_dir", "~/.kward/plugins")

      def plugin_paths(**) = ask("plugin_paths")

      def workspace_hooks_path(root = Dir.pwd) = File.expand_path(".kward/hooks.json", root)

      def canonical_workspace_root(path)
        root = File.expand_path(path.to_s)
        File.directory?(root) ? File.realpath(root) : root
      end

      def read_config(path = config_path)
        path = File.expand_path(path)
        return ask("config") if path == config_path

        File.exist?(path) ? JSON.parse(File.read(path, encoding: "BOM|UTF-8")) : {}
      end

      def plugin_config(id, config = read_config) = config.dig("plugins", id.to_s) || {}

      def transport_config(id, config = read_config) = config.dig("transports", id.to_s) || {}

      def emit_warning(message, **) = ask("warn", message.to_s)

      private

      def ask(name, *arguments) = KwardHost::Values.thawed(Kward.loader.channel.request("kward.#{name}", *arguments))

      # A host may have no home, as under `check`.
      def from_home(name, usual) = ask("home")&.fetch(name) || File.expand_path(usual)
    end
  end
end
