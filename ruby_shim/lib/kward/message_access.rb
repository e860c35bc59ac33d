# frozen_string_literal: true

module Kward
  # Reads a transcript's message, whichever kind its keys are.
  module MessageAccess
    module_function

    def value(message, key)
      found = [key, key.to_s].find { |each| message.key?(each) } if message.respond_to?(:key?)
      message[found] if found
    end

    # Each reader, with the keys that it tries.
    { role: %i[role], content: %i[content], summary: %i[summary], name: %i[name],
      display_content: %i[display_content displayContent], tool_call_id: %i[tool_call_id toolCallId],
      tool_name: %i[name toolName] }.each do |reader, keys|
      define_method(reader) { |message| keys.filter_map { |key| value(message, key) }.first }
    end

    def tool_calls(message) = %i[tool_calls toolCalls].map { |key| value(message, key) }.grep(Array).first || []
  end
end
