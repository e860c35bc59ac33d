# frozen_string_literal: true

module KwardHost
  module Testing
    # An outcome, a result, a request or the like, with the fields that it has in Python. `allowed?` is `allowed`.
    class Record
      AS_HOOKS_SEE_THEM = %i[payload metadata].freeze

      def self.decode(tag, value, kind = nil)
        case tag
        when "record" then new(kind, decode("hash", value).transform_keys(&:to_sym))
        when "hash" then value.transform_values { |item| decode(*item) }
        when "array" then value.map { |item| decode(*item) }
        else value
        end
      end

      def initialize(kind, fields)
        @kind = kind
        @fields = fields.merge(fields.slice(*AS_HOOKS_SEE_THEM).transform_values { Values.symbolized(_1) }).freeze
        @fields.each do |name, value|
          define_singleton_method(name) { value }
          define_singleton_method(:"#{name}?") { value } if [true, false].include?(value)
        end
      end

      def to_h = @fields

      def deconstruct_keys(_keys) = @fields

      def ==(other) = other.is_a?(Record) && to_h == other.to_h

      def inspect = "#<#{@kind} #{@fields.except(:trace).map { |name, value| "#{name}=#{value.inspect}" }.join(" ")}>"
      alias to_s inspect
    end
  end
end
