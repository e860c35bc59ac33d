# frozen_string_literal: true

module Kward
  # The values that transports build. The host checks capabilities and profiles.
  module Transport
    extend Internals

    Actor = Struct.new(:id, :display_name, :metadata, keyword_init: true)
    Attachment = Struct.new(:name, :mime_type, :data, :url, :metadata, keyword_init: true)
    TurnEvent = Struct.new(:type, :session_id, :turn_id, :sequence, :payload, keyword_init: true)
    InteractionRequest = Struct.new(:id, :session_id, :turn_id, :kind, :prompt, :choices, :expires_at, :metadata,
                                    keyword_init: true)
    ConversationKey = Struct.new(:transport_id, :external_id, keyword_init: true)
    Capabilities = Struct.new(:inbound, :outbound, :streaming, :limits, keyword_init: true)
    ExecutionProfile = Struct.new(:id, :tool_mode, :allowed_tools, :disabled_tools, :plugin_commands, :approval_mode,
                                  :memory, :attachments, :workspace_mode, :prompt_context, keyword_init: true)

    class << self
      def actor(id:, display_name: nil, metadata: {})
        Actor.new(id: required(id, "actor id"), display_name: display_name&.to_s, metadata: metadata.dup.freeze).freeze
      end

      def attachment(mime_type:, name: nil, data: nil, url: nil, metadata: {})
        raise ArgumentError, "attachment requires either data or url" if data.nil? == url.nil?

        Attachment.new(name: name&.to_s, mime_type: required(mime_type, "attachment MIME type"), data:, url:, metadata:).freeze
      end

      def conversation_key(transport_id:, external_id:)
        ConversationKey.new(transport_id: required(transport_id, "transport id"),
                            external_id: required(external_id, "external conversation id")).freeze
      end

      def capabilities(**options) = checked(Capabilities, "capabilities", options, %i[inbound outbound streaming])

      def execution_profile(**options)
        checked(ExecutionProfile, "execution_profile", options, %i[tool_mode approval_mode memory workspace_mode])
      end

      private

      def checked(type, contract, options, symbolic)
        fields = KwardHost::Values.symbolized(Kward.loader.channel.request("contract.#{contract}", options))
        symbols = fields.slice(*symbolic).transform_values { _1.is_a?(Array) ? _1.map(&:to_sym).freeze : _1.to_sym }
        type.new(**fields, **symbols).freeze
      end

      def required(value, what)
        raise ArgumentError, "#{what} is required" if value.to_s.empty?

        value.to_s.dup.freeze
      end
    end
  end
end
