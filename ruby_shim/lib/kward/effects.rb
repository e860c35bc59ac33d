# frozen_string_literal: true

module Kward
  module Hooks
    # One simple command that may run: its program's base name, its arguments without their quotes, and its folder.
    Command = Struct.new(:program, :args, :cwd, keyword_init: true) do
      def to_s = [program, *args].join(" ")
    end

    # What a tool call will do. The paths are absolute, and `unknown` has a text for each thing not worked out.
    Effects = Struct.new(:commands, :reads, :writes, :deletes, :unknown, keyword_init: true)

    # Asks the host for an event's effects, once. It lives as long as the event.
    class LazyEffects
      def initialize(channel, call_id)
        @channel = channel
        @call_id = call_id
      end

      def value = @value ||= fetch

      private

      def fetch
        sent = @channel.request("event.effects", @call_id).transform_keys(&:to_sym)
        commands = sent[:commands].map { |command| Command.new(**command.transform_keys(&:to_sym)).freeze }
        Effects.new(**sent, commands: commands.freeze).freeze
      end
    end
  end
end
