# frozen_string_literal: true

module KwardHost
  autoload :Canvases, File.join(__dir__, "canvases")
  autoload :Mode, File.join(__dir__, "mode")
  autoload :Tab, File.join(__dir__, "tab")
  autoload :Transport, File.join(__dir__, "transport")

  # Calls a block that is not a hook with what Kward gives it, and makes its value plain.
  module Invocation
    module_function

    def run(handler, channel, call, value, scope)
      block = handler.block
      case handler.kind
      when "command", "tool", "action"
        args = value.is_a?(String) ? value.dup : value # Kward freezes only typed arguments.
        context = Kward::Context.new(channel, scope, call.id, args, handler.kind == "action" ? nil : call.cancellation)
        context.for_command(command: handler.name, plugin_id: handler.host&.id)
        result(block.call(Values.thawed(value), context), handler.kind)
      when "interactive_command" then Canvases.perform(handler, channel, call, value, scope)
      when "tab_type" then Tab.perform(handler, channel, call, value, scope)
      when "transport" then Transport.perform(handler, channel, call, value, scope)
      when "lost" then block.call
      when "startup_option" then Mode.run(handler, value)
      when "status", "footer" then status(block.call(Kward::Context.new(channel, scope, call.id)))
      when "prompt_context" then Values.plain(block.call(Kward::Context.new(channel, scope, call.id)).to_s)
      when "on_transcript_event"
        event = Kward::TranscriptEvent.new(type: value["type"], payload: Values.symbolized(value["payload"]))
        block.call(event.freeze, Kward::Context.new(channel, scope, call.id))
        nil
      else
        block.arity.zero? ? block.call : block.call(handler.host)
        nil
      end
    end

    def result(value, kind)
      return Values.plain(value&.to_s) unless value.is_a?(Kward::PluginResult)

      Values.plain(kind == "tool" ? value.message : value.to_h, -1)
    end

    def status(value)
      return Values.plain(value.to_s) unless value.is_a?(Hash)

      Values.plain(%w[text tooltip].to_h { |key| [key, (value[key.to_sym] || value[key]).to_s] })
    end
  end
end
