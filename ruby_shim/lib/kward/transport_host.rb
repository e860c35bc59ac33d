# frozen_string_literal: true

module Kward
  module Transport
    # The `host` of a running transport. Sessions and turns live in the host process, behind `ask`.
    class Host < PluginHost
      Sessions = Struct.new(:host) do
        def resolve(conversation:, actor:, workspace_root: nil, name: nil)
          Target.new(host, host.ask("resolve_session", conversation: conversation.to_h, workspace_root:, name:), actor)
        end
      end

      PluginChats = Struct.new(:host) do
        def resolve(type_id:, conversation:, actor:, scope_key: nil, descriptor: {}, workspace_root: nil)
          fields = { type_id:, conversation: conversation.to_h, actor: actor.to_h, scope_key:, descriptor:, workspace_root: }
          Target.new(host, host.ask("resolve_chat", **fields), actor)
        end
      end

      Interactions = Struct.new(:host) do
        def subscribe(&listener)
          raise ArgumentError, "interaction subscription requires a block" unless listener

          subscription = host.ask("subscribe_interactions")
          host.follow(InteractionRequest, listener) { host.ask("next_interactions", subscription:) }
        end
      end

      def transport_id = id
      def sessions = Sessions.new(self)
      def plugin_chats = PluginChats.new(self)
      def interactions = Interactions.new(self)

      # Kward has no policy that says no, either.
      def authorize!(_action, **) = true

      def ask(name, **fields) = KwardHost::Values.symbolized(@channel.request("host.gateway", @key, name, fields))

      # A thread gives the listener what the block gives, until that is nothing. The block takes the last item.
      def follow(type, listener)
        Thread.new do
          last = nil
          until (items = yield(last)).empty?
            items.each { |item| tell(listener, last = type.new(**item).freeze) }
          end
        end
      end

      private

      def tell(listener, item)
        listener.call(item)
      rescue StandardError => e
        @channel.notify("host.warn", @key, "subscriber failed", KwardHost::Errors.describe(e, source_path))
      end
    end

    # A session, or a plugin's chat.
    class Target
      def initialize(host, about, actor)
        @host = host
        @actor = actor
        about.each { |name, value| define_singleton_method(name) { value } }
      end

      def start_turn(input, attachments: [], options: {}, streaming_behavior: nil)
        fields = { id:, input: input.to_s, attachments: Array(attachments).map { image(_1) }, options:, streaming_behavior: }
        Turn.new(@host, @host.ask("start_turn", **fields, actor: @actor&.to_h), id)
      end

      def transcript = @host.ask("transcript", id:)

      def answer_interaction(request_id:, answer:) = @host.ask("answer", id:, request_id:, answer:)

      private

      def image(attachment)
        unless attachment.is_a?(Attachment) && attachment.data
          raise ArgumentError, "a transport attachment must be a Transport::Attachment with data"
        end

        { type: "image", data: [attachment.data].pack("m0"), mimeType: attachment.mime_type, name: attachment.name }
      end
    end

    Turn = Struct.new(:host, :id, :session_id) do
      def status = host.ask("status", turn: id)
      def cancel = host.ask("cancel", turn: id)
      def events(after: nil) = host.ask("events", turn: id, after: after.to_i).map { TurnEvent.new(**_1).freeze }

      def subscribe(after: nil, &listener)
        raise ArgumentError, "turn subscription requires a block" unless listener

        host.follow(TurnEvent, listener) { |last| host.ask("next_events", turn: id, after: last&.sequence || after.to_i) }
      end
    end
  end
end
