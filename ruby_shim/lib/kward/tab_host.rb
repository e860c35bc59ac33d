# frozen_string_literal: true

require_relative "plugin_client"

module Kward
  # The `host` of one open tab, with storage and resources of its own.
  class PluginTabHost < PluginHost
    SURFACES = %i[local rpc transport shared].freeze

    attr_reader :plugin_id, :type_id, :scope_key, :workspace_root, :capabilities, :surface, :client

    def initialize(channel, source_path, key, about)
      super
      @plugin_id, @type_id, @scope_key, @workspace_root =
        about.values_at("plugin_id", "type_id", "scope_key", "workspace_root")
      @capabilities = PluginChatCapabilities.new(about["capabilities"])
      @surface = about["surface"].to_sym
      @client = PluginClient.new(channel)
    end
  end

  # What a tab type declared. A legacy one declared nothing.
  class PluginChatCapabilities
    API_VERSION = 1
    ATTACHMENT_TYPES = %i[image].freeze
    KEYS = %i[attachments steering transcript_paging].freeze

    def initialize(declared) = @declared = declared

    def declared? = !@declared.nil?
    def api_version = (1 if declared?)
    def attachments = declared? ? @declared["attachments"].map(&:to_sym) : [:image]
    def allows_attachment?(type) = attachments.include?(type.to_sym)
    def steering? = declared? && @declared["steering"]
    def transcript_paging? = declared? && @declared["transcript_paging"]
    def to_h = declared? ? { api_version:, **KwardHost::Values.symbolized(@declared) } : {}
  end
end
