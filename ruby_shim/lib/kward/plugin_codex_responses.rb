# frozen_string_literal: true

module Kward
  # `host.codex_responses`. Kward asks Codex, and the host asks the provider of its configured model.
  class PluginCodexResponses
    # No request could be made, for lack of a model or of its key.
    class AuthenticationError < StandardError; end

    # The provider refused, or could not be reached.
    class RequestError < StandardError
      attr_reader :status

      def initialize(status)
        @status = status.to_i
        super("The model request failed (HTTP #{@status})")
      end
    end

    def stream(model:, input:, instructions: nil, text: nil, max_output_tokens: nil, cancellation: nil)
      cancellation&.raise_if_cancelled!
      key = channel.request("client.respond", { model:, input:, instructions:, text:, max_output_tokens: })
      cancellation&.on_cancel { channel.notify("client.cancel", key) }
      loop do
        event = next_event(key)
        cancellation&.raise_if_cancelled!
        is_last = event["type"] == "response.completed"
        yield event
        break if is_last
      end
    ensure
      channel.notify("client.end", key) if key
    end

    private

    def channel = Kward.loader.channel

    def next_event(key)
      event = channel.request("client.next", key)
      raise AuthenticationError, event["message"] if event["type"] == "error.authentication"
      raise RequestError, event["status"] if event["type"] == "error.request"

      KwardHost::Values.thawed(event)
    end
  end
end
