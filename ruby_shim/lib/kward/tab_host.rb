# frozen_string_literal: true

module Kward
  # The `host` of one open tab, with storage and resources of its own.
  class PluginTabHost < PluginHost
    attr_reader :plugin_id, :type_id, :scope_key, :workspace_root, :capabilities

    def initialize(channel, source_path, key, about)
      super(channel, source_path, key, *about.values_at("version", "api_version", "config"))
      @id, @plugin_id, @type_id, @scope_key, @workspace_root =
        about.values_at("id", "plugin_id", "type_id", "scope_key", "workspace_root")
      @capabilities = PluginChatCapabilities.new(about["capabilities"])
    end

    def surface = :local

    def client = NoModel.new(@channel)
  end

  # What a tab type declared. A legacy one declared nothing.
  class PluginChatCapabilities
    def initialize(declared) = @declared = declared

    def declared? = !@declared.nil?
    def api_version = (1 if declared?)
    def attachments = declared? ? @declared["attachments"].map(&:to_sym) : [:image]
    def allows_attachment?(type) = attachments.include?(type.to_sym)
    def steering? = declared? && @declared["steering"]
    def transcript_paging? = declared? && @declared["transcript_paging"]
    def to_h = declared? ? { api_version:, **KwardHost::Values.symbolized(@declared) } : {}
  end

  # `host.client`. A driver may keep it, as Kward's manual does; using it raises the host's error.
  class NoModel
    def initialize(channel) = @channel = channel

    %i[chat current_provider current_model current_reasoning_effort current_context_window available_models
       supports_in_flight_steer? reload_config].each do |name|
      define_method(name) { |*, **| @channel.request("contract.client") }
    end
  end

  # How a driver hears what the user types while it works.
  class Steering
    def initialize = @listeners = []

    def on_submit(&listener)
      @listeners << listener
      -> { @listeners.delete(listener) }
    end

    def submit(input)
      event = Events::Steering.new(input:, created_at: Time.now.utc.iso8601(3))
      @listeners.dup.each { |listener| listener.call(event) }
      !@listeners.empty?
    end
  end
end
