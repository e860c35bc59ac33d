# frozen_string_literal: true

module Kward
  # A tab's `host.client`: the host's model.
  class PluginClient
    def initialize(channel) = @channel = channel

    # Blocks, calls the lambdas while the reply streams, and returns the assistant's message.
    def chat(messages, tools: [], on_reasoning_delta: nil, on_reasoning_boundary: nil, on_assistant_delta: nil,
             on_retry: nil, cancellation: nil, steering: nil, max_tokens: nil, provider: nil, model: nil, reasoning: nil,
             provider_required: false, text_format: nil)
      options = { tools: tools || [], max_tokens:, provider:, model:, reasoning:, text_format: }
      key = @channel.request("client.begin", messages, options)
      cancellation&.on_cancel { @channel.notify("client.cancel", key) }
      loop do
        kind, payload = @channel.request("client.next", key)
        case kind
        when "assistant_delta" then on_assistant_delta&.call(payload["delta"])
        when "reasoning_delta" then on_reasoning_delta&.call(payload["delta"])
        when "reasoning_boundary" then on_reasoning_boundary&.call
        when "model_retry" then on_retry&.call(KwardHost::Values.symbolized(payload))
        else return KwardHost::Values.thawed(payload)
        end
      end
    ensure
      @channel.notify("client.end", key) if key
    end

    def current_provider = @channel.request("client.current")["provider"]
    def current_model = @channel.request("client.current")["model"]
    def available_models = current_model ? [{ provider: current_provider, id: current_model, current: true }] : []
    def current_reasoning_effort = nil
    def current_context_window = nil
    def supports_in_flight_steer? = false

    # The config is read at each reload, which also builds the tab again.
    def reload_config = nil

    def inspect = "#<#{self.class}>"
  end
end
