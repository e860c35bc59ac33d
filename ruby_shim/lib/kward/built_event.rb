# frozen_string_literal: true

module Kward
  module Hooks
    # What differs in an `Event` that a plugin builds itself: its values stay as they were given.
    module BuiltEvent
      attr_reader :payload

      def build(name:, id: nil, phase: nil, timestamp: Time.now, payload: nil, **envelope)
        unknown = envelope.keys - Event::ENVELOPE
        raise ArgumentError, "unknown keyword: #{unknown.map(&:inspect).join(", ")}" if unknown.any?

        @id = id || "hookevt_#{SecureRandom.hex(12)}"
        @name = name.to_s
        @phase = phase&.to_s || Kward.loader.channel.request("kward.phase", @name)
        @time = timestamp.is_a?(Time) ? timestamp : Time.parse(timestamp.to_s)
        @envelope = envelope.transform_values { |part| DeepCopy.frozen_copy(part) }
        @payload = DeepCopy.frozen_copy(payload || {})
        freeze
      end

      Event::ENVELOPE.each { |part| define_method(part) { @envelope[part] || {}.freeze } }

      def [](key) = payload[key] || payload[key.to_s]
    end
  end
end
