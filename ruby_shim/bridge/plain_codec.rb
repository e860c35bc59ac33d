# frozen_string_literal: true

module KwardHost
  # The part of msgpack that JSON's types need, for a Ruby without the gem.
  class PlainCodec
    # A tag, and the format and size of the number that follows it.
    NUMBERS = { 0xca => ["g", 4], 0xcb => ["G", 8], 0xcc => ["C", 1], 0xcd => ["n", 2], 0xce => ["N", 4],
                0xcf => ["Q>", 8], 0xd0 => ["c", 1], 0xd1 => ["s>", 2], 0xd2 => ["l>", 4], 0xd3 => ["q>", 8] }.freeze
    BIG_INTEGER = 1

    def name = "plain"

    def encode(value) = write(value, "".b)

    def decode(bytes)
      @bytes = bytes.force_encoding(Encoding::UTF_8) # So that each slice is text already.
      @at = 0
      read
    ensure
      @bytes = nil
    end

    private

    def write(value, out)
      case value
      when Float then [0xcb, value].pack("CG", buffer: out)
      when Integer then write_integer(value, out)
      when String then write_size(value.bytesize, 0xa0, 32, 0xdb, out) << value.b
      when nil then out << 0xc0
      when true, false then out << (value ? 0xc3 : 0xc2)
      when Array
        write_size(value.size, 0x90, 16, 0xdd, out)
        value.each { |item| write(item, out) }
      when Hash
        write_size(value.size, 0x80, 16, 0xdf, out)
        value.each { |key, item| write(item, write(key, out)) }
      else raise ArgumentError, "cannot encode #{value.class}"
      end
      out
    end

    def write_integer(value, out)
      return out << (value & 0xff) if value >= -32 && value < 128
      return write_big_integer(value.to_s(16), out) if value.bit_length > (value.negative? ? 63 : 64)

      value.negative? ? [0xd3, value].pack("Cq>", buffer: out) : [0xcf, value].pack("CQ>", buffer: out)
    end

    def write_big_integer(digits, out) = [0xc9, digits.size, BIG_INTEGER, digits].pack("CNCa*", buffer: out)

    def write_size(size, short_tag, short_limit, long_tag, out)
      size < short_limit ? out << (short_tag | size) : [long_tag, size].pack("CN", buffer: out)
    end

    def read
      tag = @bytes.getbyte(@at)
      @at += 1
      if tag < 0x80 then tag
      elsif tag < 0x90 then read_map(tag - 0x80)
      elsif tag < 0xa0 then read_array(tag - 0x90)
      elsif tag < 0xc0 then read_text(tag - 0xa0)
      elsif tag >= 0xe0 then tag - 0x100
      else read_long(tag)
      end
    end

    def read_long(tag)
      case tag
      when 0xc0 then nil
      when 0xc2 then false
      when 0xc3 then true
      when 0xc7 then read_big_integer(read_number("C", 1))
      when 0xc8 then read_big_integer(read_number("n", 2))
      when 0xc9 then read_big_integer(read_number("N", 4))
      when 0xd9 then read_text(read_number("C", 1))
      when 0xda then read_text(read_number("n", 2))
      when 0xdb then read_text(read_number("N", 4))
      when 0xdc then read_array(read_number("n", 2))
      when 0xdd then read_array(read_number("N", 4))
      when 0xde then read_map(read_number("n", 2))
      when 0xdf then read_map(read_number("N", 4))
      else read_number(*NUMBERS.fetch(tag))
      end
    end

    def read_number(format, size) = @bytes.unpack1(format, offset: (@at += size) - size)

    def read_big_integer(size)
      @at += 1 # Its type, of which there is only one.
      read_text(size).to_i(16)
    end

    def read_text(size) = @bytes.byteslice((@at += size) - size, size).freeze

    def read_array(size)
      items = []
      items << read while items.size < size
      items.freeze
    end

    def read_map(size)
      map = {}
      map[read] = read while (size -= 1) >= 0
      map.freeze
    end
  end
end
