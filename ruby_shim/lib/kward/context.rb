# frozen_string_literal: true

require_relative "decision_tracking"
require_relative "hooks"
require_relative "plugin_result"
require_relative "plugin_ui"

module Kward
  TranscriptEvent = Struct.new(:type, :payload, keyword_init: true)

  # The session's messages, fetched only when a plugin reads them.
  class Transcript
    def initialize(ask) = @ask = ask

    def messages = KwardHost::Values.messages(@ask.call("messages"))
  end

  # The `ctx` of every handler.
  class Context
    include Hooks::Deciding
    include DecisionTracking

    attr_reader :args, :workspace_root, :session_id, :session_name, :session_path, :cancellation, :requested_turn

    def initialize(channel, scope, call_id, args = "", cancellation = nil)
      @channel = channel
      @scope_key, @workspace_root, @session_id, @session_name, @session_path = scope
      @call_id = call_id
      @args = args
      @cancellation = cancellation
    end

    def say(message) = @channel.notify("ctx.say", @scope_key, @call_id, message.to_s)

    def result(message: nil, data: nil) = PluginResult.new(message:, data:)

    # Runs any plugin's action, of either language.
    def run_action(id, args = {})
      reply = ask_host("run_action", id.to_s, args)
      PluginResult.new(message: reply["message"], data: KwardHost::Values.thawed(reply["data"]))
    end

    def ui = PluginUI.new(method(:ask_host), cancellation)

    def transcript = Transcript.new(method(:ask_host))

    def cancelled? = cancellation&.cancelled? == true

    # Prompt context is never cached here, so it is always fresh.
    def refresh_system_message! = nil

    def turn_requests_supported? = ask_host("turn_requests_supported")

    def request_turn(system:)
      cancellation&.raise_if_cancelled!
      ask_host("request_turn", system.is_a?(String) && system.valid_encoding? ? system : nil)
      @requested_turn = PluginTurnRequest.new(system:, **@command.to_h)
      cancellation&.on_cancel { @channel.notify("ctx.cancel", @scope_key, @call_id) }
    end

    # For the shim: the `command` and `plugin_id` that a requested turn names.
    def for_command(**command) = tap { @command = command }

    def inspect = "#<#{self.class}>"

    private

    def ask_host(name, *arguments) = @channel.request("ctx.#{name}", @scope_key, @call_id, *arguments)
  end
end
