# frozen_string_literal: true

module Kward
  # Reads the `tool_call` of a transcript event or of an assistant's message.
  module ToolCall
    extend Internals

    class << self
      def value(object, key) = MessageAccess.value(object, key)

      def id(call) = value(call, :id)

      def function(call) = value(call, :function) || {}

      def name(call = nil) = call ? value(function(call), :name) : super()

      def raw_arguments(call) = value(function(call), :arguments)

      def arguments(call) = parse_arguments(raw_arguments(call))

      def parse_arguments(raw)
        raw.is_a?(Hash) ? raw : JSON.parse(raw.to_s)
      rescue JSON::ParserError
        {}
      end
    end
  end
end
