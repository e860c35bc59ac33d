# frozen_string_literal: true

require_relative "../lib/kward"
require_relative "definitions"
require_relative "used_files"

module KwardHost
  # Loads plugin files, and keeps their blocks under the numbers that the host gives them.
  class Loader
    Handler = Struct.new(:kind, :block, :path, :host, :name)
    LOST = Handler.new("lost", proc { raise "it was registered after loading, and was lost when Ruby restarted" })
    SHIM = File.dirname(__dir__)
    LIBRARIES = Regexp.union([SHIM, *RbConfig::CONFIG.values_at("rubylibprefix", "archdir"), *(Gem.path if defined?(Gem))].map { "#{_1}/" })

    attr_reader :channel, :handlers, :hosts, :namespaces

    def initialize(channel)
      @channel = channel
      @handlers = {}
      @hosts = {}
      @namespaces = {}
      @definitions = Definitions.new
      @path = nil
      UsedFiles.report_to(channel)
    end

    # Returns the user's own files that it required, for the host to watch, and its clashes with other plugins.
    def load_file(path)
      known = $LOADED_FEATURES.size
      @path = path
      clashes = @definitions.clashes_while(path) { UsedFiles.while_loading { Kernel.load(path, @namespaces[path] = Module.new) } }
      Values.plain([$LOADED_FEATURES.drop(known).select { |file| file.start_with?("/") && !file.start_with?(LIBRARIES) }, clashes])
    ensure
      @path = nil
      UsedFiles.required = false
    end

    # After plugin code has run. The host ends this process if a helper that it required has replaced a guard's.
    def check_late_requires(path)
      return unless UsedFiles.required && path && !@path

      UsedFiles.required = false
      clashes = @definitions.clashes_while(path) { nil }
      @channel.request("late.clashes", path, Values.plain(clashes)) if clashes.any?
    end

    def handler(target) = @handlers[target] || LOST

    def plugin(identity)
      raise "Kward.plugin can only be called while loading a plugin" unless @path

      number, about = @channel.request("load.identify", *identity.map { |part| part&.to_s })
      host = @hosts[about["id"]] = Kward::PluginHost.new(@channel, @path, about["id"], about) if about
      Kward::Plugin.new(self, number, @path, host)
    end

    def declare(number, handler, fields)
      line = caller_locations(2, 8).find { |frame| frame.path == handler.path }&.lineno
      method = handler.path == @path ? ["load.declare"] : ["late.declare", handler.path]
      @handlers[@channel.request(*method, number, handler.kind, fields, line)] = handler
      nil
    end
  end
end
