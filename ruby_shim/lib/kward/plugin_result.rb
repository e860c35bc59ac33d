# frozen_string_literal: true

module Kward
  # What `ctx.result` gives. Its data is held to JSON's types, with nothing converted but symbol keys.
  class PluginResult
    attr_reader :message, :data

    def self.wrap(value) = value.is_a?(self) ? value : new(message: value)

    def initialize(message: nil, data: nil)
      check(data, 0)
      @message = message&.to_s
      @data = Ractor.make_shareable(KwardHost::Values.plain(data))
      freeze
    end

    def to_h = { message:, data: }.compact

    private

    def check(value, depth)
      KwardHost::Values.spend([0], 0, depth)
      case value
      when nil, true, false, String, Integer then nil
      when Float then value.finite? || refuse("must contain finite numbers")
      when Array then value.each { |item| check(item, depth + 1) }
      when Hash
        value.each do |key, item|
          refuse("keys must be strings or symbols") unless key.is_a?(String) || key.is_a?(Symbol)
          check(item, depth + 1)
        end
      else refuse("must contain only JSON-compatible values")
      end
    end

    def refuse(rule) = raise(ArgumentError, "Plugin result data #{rule}")
  end
end
