# frozen_string_literal: true

require_relative "../../bridge/either_keys"

module Kward
  module Transport
    # The `host` of a running transport. Sessions and turns live in the host process, behind `ask`.
    class Host < PluginHost
      extend Internals

      class PolicyDenied < StandardError; end
      class UnavailableGateway < StandardError; end

      AllowAllPolicy = Class.new { def authorize(**) = true }

      Sessions = Struct.new(:host) do
        def resolve(conversation:, actor:, workspace_root: nil, name: nil)
          host.authorize!(:resolve_session, conversation:, actor:, workspace_root:)
          Session.new(host, host.ask("resolve_session", conversation: conversation.to_h, workspace_root:, name:), actor)
        end
      end

      PluginChats = Struct.new(:host) do
        def resolve(type_id:, conversation:, actor:, scope_key: nil, descriptor: {}, workspace_root: nil)
          host.authorize!(:resolve_plugin_chat, type_id: type_id.to_s, conversation:, actor:, scope_key:)
          fields = { type_id:, conversation: conversation.to_h, actor: actor.to_h, scope_key:, descriptor:, workspace_root: }
          PluginChat.new(host, host.ask("resolve_chat", **fields), actor)
        end
      end

      Interactions = Struct.new(:host) do
        def subscribe(&listener)
          raise ArgumentError, "interaction subscription requires a block" unless listener

          subscription = host.ask("subscribe_interactions")
          host.follow(InteractionRequest, listener) { host.ask("next_interactions", subscription:) }
          listener
        end
      end

      attr_reader :policy, :execution_profile

      def initialize(channel, source_path, key, about)
        super
        @policy = AllowAllPolicy.new
        profile = about["execution_profile"]
        @execution_profile = profile && Transport.execution_profile(**profile.transform_keys(&:to_sym))
      end

      def transport_id = id
      def sessions = Sessions.new(self)
      def plugin_chats = PluginChats.new(self)
      def interactions = Interactions.new(self)

      # Kward has no policy that says no, either, unless a plugin changes `policy`.
      def authorize!(action, **attributes)
        return true if policy.authorize(action:, transport_id:, **attributes) == true

        raise PolicyDenied, "Transport policy denied #{action}"
      end

      def ask(name, **fields) = DeepCopy.freeze(KwardHost::EitherKeys.of(@channel.request("host.gateway", @key, name, fields)))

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
  end
end

require_relative "transport_targets"
