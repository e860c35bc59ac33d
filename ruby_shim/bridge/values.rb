# frozen_string_literal: true

require_relative "either_keys"

module KwardHost
  # Between JSON's types on the channel and the values that Kward's plugins know.
  module Values
    NESTING = 100
    BYTES = 32 * 1024 * 1024
    DIGITS = 4300
    INTEGERS = ((1 - (10**DIGITS))...(10**DIGITS))

    module_function

    # As Kward's JSON would have it. Raises ArgumentError for what JSON cannot hold, or what is over a limit.
    def plain(value, depth = 0, room = [BYTES])
      case value
      when nil, true, false then value
      when Integer then value.bit_length < 64 || INTEGERS.cover?(value) ? value : refuse("an integer has more than #{DIGITS} digits; pass it as text")
      when Float then value.finite? ? value : refuse("#{value} is not a JSON number")
      when Array then spend(room, 2 * value.size, depth + 1) && value.map { |item| plain(item, depth + 1, room) }
      when Hash
        spend(room, 2 * value.size, depth + 1)
        value.each_with_object({}) { |(key, item), copy| copy[plain(key.to_s, 0, room)] = plain(item, depth + 1, room) }
      else text(value).tap { |string| spend(room, string.bytesize, 0) }
      end
    end

    # Valid UTF-8. Binary is read as UTF-8, other encodings are converted, and bad bytes become U+FFFD.
    def text(value)
      string = String.new(value.to_s)
      unless [Encoding::UTF_8, Encoding::BINARY, Encoding::US_ASCII].include?(string.encoding)
        string = string.encode(Encoding::UTF_8, invalid: :replace, undef: :replace)
      end
      string.force_encoding(Encoding::UTF_8).scrub
    rescue Encoding::ConverterNotFoundError
      string.force_encoding(Encoding::UTF_8).scrub
    end

    # The short texts and symbols among a Hash's own values.
    def words_in(hash) = hash.values.grep(String).concat(hash.values.grep(Symbol)).filter_map { text(_1) if _1.size < 16 }

    def thawed(value)
      case value
      when Hash then value.transform_values { |item| thawed(item) }
      when Array then value.map { |item| thawed(item) }
      else value.dup
      end
    end

    # A frozen value with symbol keys, except in what Kward has from a model: arguments, edits and assistant messages.
    def symbolized(value)
      case value
      when Hash
        copy = EventData.new
        value.each { |key, item| copy[key.to_sym] = item.is_a?(String) ? item : field(key, item) }
        copy.freeze
      when Array then value.map { |item| symbolized(item) }.freeze
      else value
      end
    end

    def messages(list) = list.map { |item| message(item) }.freeze

    def message(item) = item.is_a?(Hash) && item["role"] == "assistant" ? as_sent(item) : symbolized(item)

    def as_sent(value) = Kward::DeepCopy.freeze(ReportedKeys.of(value))

    def field(key, item)
      case key
      when "arguments", "edits", "tool_call" then as_sent(item)
      when "messages" then item.is_a?(Array) ? messages(item) : symbolized(item)
      when "message" then message(item)
      else symbolized(item)
      end
    end

    def spend(room, bytes, depth)
      refuse("it is larger than the limit of #{BYTES >> 20} MiB") if (room[0] -= bytes).negative?
      refuse("it has a cycle, or is nested deeper than the limit of #{NESTING}") if depth > NESTING
      true
    end

    def refuse(reason) = raise(ArgumentError, "The value cannot be sent: #{reason}")
  end
end
