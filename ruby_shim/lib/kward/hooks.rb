# frozen_string_literal: true

require_relative "effects"

module Kward
  module Hooks
    autoload :BuiltEvent, File.join(__dir__, "built_event")
    autoload :Catalog, File.join(__dir__, "hooks_catalog")

    # What a hook is given. Frozen all the way down.
    class Event
      ENVELOPE = %i[session turn workspace frontend agent].freeze
      FIELDS = [:id, :name, :phase, :timestamp, *ENVELOPE, :payload].freeze

      attr_reader :id, :name, :phase

      def initialize(sent, effects = nil)
        return extend(BuiltEvent).build(**sent) if sent.is_a?(Hash) # Keywords, from a plugin.

        @effects = effects
        @id, @name, @phase, @time, @envelope, @fields, @metadata = sent
        @built = {}
        freeze
      end

      # Few hooks read these, so they are built only then.
      def payload = @built[:payload] ||= KwardHost::Values.symbolized(@fields)

      def timestamp = Time.at(@time).utc.freeze

      ENVELOPE.each_with_index do |part, index|
        define_method(part) { KwardHost::Values.symbolized(@envelope[index]) }
      end

      # What the call will run, read, write and delete. The host works it out when it is first read.
      def effects = @effects.value

      # What earlier hooks have passed on with their decisions.
      def metadata = KwardHost::Values.symbolized(@metadata || {}).freeze

      def [](key)
        value = @fields[key.name] if key.is_a?(Symbol)
        value.is_a?(String) ? value : payload[key]
      end

      def payload?(hash) = @built[:payload].equal?(hash)

      def marshal_dump = { **to_h, timestamp: }

      def marshal_load(fields) = initialize(fields)

      def to_h = FIELDS.to_h { |field| [field, public_send(field)] }.merge(timestamp: timestamp.iso8601).extend(KwardHost::ReportedKeys)

      def inspect = "#<#{self.class} #{name}>"
    end

    # Builds decisions, for `Decision` and for `ctx` alike.
    module Deciding
      %w[allow deny ask warn].each do |word|
        define_method(word) do |message = nil, metadata: nil, context: nil|
          Decision.new(decision: word, message:, metadata:, context:)
        end
      end

      %w[retry defer].each do |word|
        define_method(word) do |message = nil, payload: nil, metadata: nil, context: nil|
          Decision.new(decision: word, message:, payload:, metadata:, context:)
        end
      end

      def modify(payload = nil, message: nil, metadata: nil, context: nil, **fields)
        payload = (payload || {}).merge(fields) unless fields.empty?
        Decision.new(decision: "modify", message:, payload:, metadata:, context:)
      end
    end

    # What a hook answers. The host checks it.
    class Decision
      extend Deciding

      VALID_DECISIONS = %w[allow deny ask modify warn retry defer].freeze

      def self.normalize(value)
        case value
        when Decision then value
        when nil, String, Symbol then new(decision: value || "allow")
        when Hash
          fields = value.transform_keys { |key| key.to_s.to_sym }.slice(:decision, :message, :payload, :metadata)
          new(decision: "allow", **fields.select { |_, field| field })
        else raise ArgumentError, "Invalid hook decision: #{value.inspect}"
        end
      end

      attr_reader :decision, :message, :payload, :metadata, :context

      def initialize(decision:, message: nil, payload: nil, metadata: nil, context: nil)
        @decision = decision.to_s
        raise ArgumentError, "Unknown hook decision: #{@decision}" unless VALID_DECISIONS.include?(@decision)

        @message = message&.to_s
        @payload = payload || {}
        @metadata = metadata || {}
        @context = context
        freeze
      end

      def allow? = decision == "allow"
      def deny? = decision == "deny"
      def ask? = decision == "ask"
      def modify? = decision == "modify"
      def warning? = decision == "warn"
      def blocking? = deny? || ask?
      def plain_allow? = allow? && message.nil? && context.nil? && metadata == {}

      def to_h = { decision:, message:, payload:, metadata:, **{ context: }.compact }
    end
  end
end
