# frozen_string_literal: true

module Kward
  module Transport
    class Host
      # What a session and a plugin's chat have in common. Both live in the host process.
      class Target
        attr_reader :id, :name

        def initialize(host, about, actor)
          @host = host
          @about = about
          @actor = actor
          @id, @name = about.values_at(:id, :name)
        end

        def answer_interaction(request_id:, answer:)
          if @host.execution_profile&.approval_mode == :deny
            raise PolicyDenied, "Transport execution profile does not allow interactions"
          end

          authorize!(:answer_interaction, session_id: id, request_id:)
          @host.ask("answer", id:, request_id:, answer:)
        end

        private

        def authorize!(action, **attributes) = @host.authorize!(action, actor: @actor, **attributes)

        def start(input, attachments, options, streaming_behavior)
          attachments = [attachments].flatten.compact.map { |attachment| image(attachment) }
          @host.ask("start_turn", id:, input: input.to_s, attachments:, options:, streaming_behavior:,
                                  actor: @actor&.to_h)
        end

        def image(attachment)
          unless attachment.is_a?(Attachment) && attachment.data
            raise ArgumentError, "a transport attachment must be a Transport::Attachment with data"
          end

          { type: "image", data: [attachment.data].pack("m0"), mimeType: attachment.mime_type, name: attachment.name }
        end
      end

      # A conversation with the agent.
      class Session < Target
        def workspace_root = @about[:workspace_root]

        def start_turn(input, attachments: [], options: {}, streaming_behavior: nil)
          authorize!(:start_turn, session_id: id, input: input.to_s)
          Turn.new(@host, start(input, attachments, options, streaming_behavior), id, @actor)
        end

        def transcript
          authorize!(:read_transcript, session_id: id)
          @host.ask("transcript", id:)
        end
      end

      # A conversation with a plugin's driver.
      class PluginChat < Target
        def type_id = @about[:type_id]

        def scope_key = @about[:scope_key]

        def start_turn(input, attachments: [], options: {}, streaming_behavior: nil)
          authorize!(:start_plugin_chat_turn, chat_id: id, type_id:, input: input.to_s)
          if @host.execution_profile&.attachments == false && Array(attachments).any?
            raise PolicyDenied, "Transport execution profile does not allow attachments"
          end

          PluginChatTurn.new(@host, start(input, attachments, options, streaming_behavior), id, @actor)
        end

        def transcript
          authorize!(:read_plugin_chat_transcript, chat_id: id, type_id:)
          @host.ask("transcript", id:)
        end
      end

      # A session's turn, which runs in the background.
      class Turn
        attr_reader :id, :session_id

        def initialize(host, id, session_id, actor)
          @host = host
          @id = id
          @session_id = session_id
          @actor = actor
        end

        def status = @host.ask("status", turn: id)

        def events(after: nil) = @host.ask("events", turn: id, after: after.to_i).map { |each| TurnEvent.new(**each) }

        # Returns the thread that calls the block, which ends with the turn.
        def subscribe(after: nil, &listener)
          raise ArgumentError, "turn subscription requires a block" unless listener

          @host.follow(TurnEvent, listener) do |last|
            @host.ask("next_events", turn: id, after: last&.sequence || after.to_i)
          end
        end

        def cancel
          authorize_cancel
          @host.ask("cancel", turn: id)
        end

        private

        def authorize_cancel = @host.authorize!(:cancel_turn, actor: @actor, session_id:, turn_id: id)
      end

      # A chat's turn.
      class PluginChatTurn < Turn
        alias chat_id session_id

        private

        def authorize_cancel = @host.authorize!(:cancel_plugin_chat_turn, actor: @actor, chat_id:, turn_id: id)
      end
    end
  end
end
