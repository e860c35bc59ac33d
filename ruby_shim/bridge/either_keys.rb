# frozen_string_literal: true

module KwardHost
  # For a Hash that Kward hands to a transport or its chat as it was written. On our way through JSON its keys lost
  # their kind, so it has symbol keys and answers to strings too.
  module EitherKeys
    def self.of(value)
      case value
      when Hash then value.to_h { |key, item| [key.to_sym, of(item)] }.extend(self)
      when Array then value.map { |item| of(item) }
      else value.dup
      end
    end

    %i[[] fetch dig key? has_key? include? delete].each do |name|
      define_method(name) { |key, *rest, &block| super(own_key(key), *rest, &block) }
    end

    def values_at(*keys) = keys.map { |key| self[key] }

    private

    def own_key(key) = key.is_a?(String) && !keys.include?(key) ? key.to_sym : key
  end
end
