# frozen_string_literal: true

module Kward
  # Copies, freezes and merges nested Hashes and Arrays.
  module DeepCopy
    class << self
      def dup(value)
        return value.transform_values { |item| dup(item) } if value.is_a?(Hash)

        value.is_a?(Array) ? value.map { |item| dup(item) } : value.dup
      rescue TypeError
        value
      end

      def freeze(value)
        items = value.is_a?(Hash) ? value.values : value
        items.each { |item| freeze(item) } if items.is_a?(Array)
        value.freeze
      end

      def frozen_copy(value) = freeze(dup(value))

      def merge(old, new)
        dup(old).merge(dup(new)) { |_key, left, right| [left, right].all?(Hash) ? merge(left, right) : right }
      end
    end
  end
end
