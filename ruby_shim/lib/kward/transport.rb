# frozen_string_literal: true

require_relative "transport_value"

module Kward
  # The values that transports build. The host checks capabilities and profiles.
  module Transport
    extend Internals

    autoload :Host, File.join(__dir__, "transport_host")

    STREAMING_MODES = %i[native edit aggregate none].freeze
    TOOL_MODES = %i[all none allowlist].freeze
    APPROVAL_MODES = %i[default ask deny].freeze
    MEMORY_MODES = %i[default none].freeze
    WORKSPACE_MODES = %i[session fixed].freeze

    Store = PluginStore
    Actor = Value.define(:id, :display_name, :metadata)
    Attachment = Value.define(:name, :mime_type, :data, :url, :metadata)
    TurnEvent = Value.define(:type, :session_id, :turn_id, :sequence, :payload)
    InteractionRequest = Value.define(:id, :session_id, :turn_id, :kind, :prompt, :choices, :expires_at, :metadata)
    InboundMessage = Value.define(:conversation, :message_id, :actor, :text, :attachments, :reply_context,
                                  :idempotency_key, :metadata)
    ConversationKey = Value.define(:transport_id, :external_id)
    Capabilities = Value.define(:inbound, :outbound, :streaming, :limits)
    ExecutionProfile = Value.define(:id, :tool_mode, :allowed_tools, :disabled_tools, :plugin_commands, :approval_mode,
                                    :memory, :attachments, :workspace_mode, :prompt_context)

    class << self
      def actor(id:, display_name: nil, metadata: {})
        build(Actor, id: required(id, "actor id"), display_name: display_name&.to_s, metadata:)
      end

      def attachment(mime_type:, name: nil, data: nil, url: nil, metadata: {})
        raise ArgumentError, "attachment requires either data or url" if data.nil? == url.nil?

        build(Attachment, name: name&.to_s, mime_type: required(mime_type, "attachment MIME type"), data:,
                          url: url && required(url, "attachment URL"), metadata:)
      end

      def conversation_key(transport_id:, external_id:)
        ConversationKey.new(transport_id: required(transport_id, "transport id"),
                            external_id: required(external_id, "external conversation id")).freeze
      end

      def inbound_message(conversation:, message_id:, actor:, idempotency_key:, text: "", attachments: [],
                          reply_context: {}, metadata: {})
        raise ArgumentError, "conversation must be a Transport::ConversationKey" unless conversation.is_a?(ConversationKey)
        raise ArgumentError, "actor must be a Transport::Actor" unless actor.is_a?(Actor)

        build(InboundMessage, conversation:, actor:, text: text.to_s, attachments: [attachments].flatten(1).compact,
                              reply_context:, metadata:, **all_required(message_id:, idempotency_key:))
      end

      def turn_event(type:, session_id:, turn_id:, sequence:, payload: {})
        build(TurnEvent, sequence: Integer(sequence), payload:, **all_required(type:, session_id:, turn_id:))
      end

      def interaction_request(id:, session_id:, turn_id:, kind:, prompt:, choices: [], expires_at: nil, metadata: {})
        build(InteractionRequest, choices: Array(choices), expires_at:, metadata:,
                                  **all_required(id:, session_id:, turn_id:, kind:, prompt:))
      end

      def capabilities(**options)
        checked(Capabilities, "capabilities", options, %i[inbound outbound streaming])
          .with(limits: DeepCopy.frozen_copy(options.fetch(:limits, {})))
      end

      def execution_profile(**options)
        switches = options.slice(:plugin_commands, :attachments).transform_values { _1 ? true : false }
        checked(ExecutionProfile, "execution_profile", options.merge(switches),
                %i[tool_mode allowed_tools disabled_tools approval_mode memory workspace_mode])
      end

      private

      def build(type, **fields) = type.new(**fields.transform_values { _1.is_a?(Value) ? _1 : DeepCopy.frozen_copy(_1) })

      def checked(type, contract, options, symbolic)
        fields = KwardHost::Values.symbolized(Kward.loader.channel.request("contract.#{contract}", options))
        symbols = fields.slice(*symbolic).transform_values { _1.is_a?(Array) ? _1.map(&:to_sym).freeze : _1.to_sym }
        type.new(**fields, **symbols).freeze
      end

      def all_required(**fields) = fields.to_h { |name, value| [name, required(value, name.to_s.tr("_", " "))] }

      def required(value, what)
        raise ArgumentError, "#{what} is required" if value.to_s.empty?

        value.to_s.dup.freeze
      end
    end
  end
end
