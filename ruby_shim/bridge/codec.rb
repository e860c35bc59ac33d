# frozen_string_literal: true

module KwardHost
  autoload :PlainCodec, File.join(__dir__, "plain_codec")
  OLDEST_GEM = [1, 4, 2].freeze

  # The msgpack gem, with one packer and one unpacker. The channel lets one thread at a time use each.
  # Both codecs decode to frozen values.
  class GemCodec
    def initialize
      @packer = MessagePack::Packer.new
      @unpacker = MessagePack::Unpacker.new(freeze: true)
      @unpacker.register_type(1) { |digits| digits.to_i(16) }
    end

    def name = "gem"

    def encode(value)
      @packer.write(value).to_s
    rescue RangeError # The gem has no way to write an integer beyond 64 bits.
      PlainCodec.new.encode(value)
    ensure
      @packer.clear
    end

    def decode(bytes) = @unpacker.feed_reference(bytes).read
  end

  # KWARD_HOST_CODEC insists on "gem" or "plain".
  def self.codec(wanted = ENV.fetch("KWARD_HOST_CODEC", nil))
    return PlainCodec.new if wanted == "plain"

    require "msgpack"
    version = MessagePack::VERSION.split(".").map(&:to_i)
    raise LoadError, "msgpack #{MessagePack::VERSION} is too old" if (version <=> OLDEST_GEM).negative?

    GemCodec.new
  rescue LoadError => e
    abort "KWARD_HOST_CODEC is gem, but: #{e.message}" if wanted == "gem"
    PlainCodec.new
  end
end
