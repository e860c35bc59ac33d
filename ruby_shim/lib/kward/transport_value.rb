# frozen_string_literal: true

module Kward
  module Transport
    # Kward's values are `Data`, which Ruby 3.1 lacks. This makes a Struct do what they can.
    module Value
      def self.define(*members) = Struct.new(*members) { include Value }

      def initialize(*values, **fields)
        unknown = fields.keys.map(&:to_sym) - members
        raise ArgumentError, "unknown keyword: #{unknown.map(&:inspect).join(", ")}" if unknown.any?

        super(*(fields.empty? ? values : fields.transform_keys(&:to_sym).values_at(*members)))
        freeze
      end

      def with(**changes) = self.class.new(**to_h, **changes)
    end
  end
end
