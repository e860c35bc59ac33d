# frozen_string_literal: true

module KwardHost
  # Lets a Hash answer to a String and a Symbol alike. The Hash keeps the keys that it has in Kward, and its class, so
  # it compares, prints and converts as it does there. A default proc would keep Marshal from dumping it.
  module EitherKeys
    # For what Kward hands to a transport or its chat as it was written. In JSON its keys lost their kind.
    def self.of(value)
      case value
      when Hash then value.to_h { |key, item| [key.to_sym, of(item)] }.extend(self)
      when Array then value.map { |item| of(item) }
      else value.dup
      end
    end

    def [](key) = super(own_key(key))

    %i[fetch dig key? has_key? include? member? assoc delete].each do |name|
      define_method(name) { |key, *rest, &block| super(own_key(key), *rest, &block) }
    end

    %i[values_at fetch_values].each do |name|
      define_method(name) { |*keys, &block| super(*keys.map { own_key(_1) }, &block) }
    end

    %i[slice except].each do |name|
      define_method(name) { |*keys| like_this(super(*keys.map { own_key(_1) })) }
    end

    %i[dup select filter reject compact transform_values].each do |name|
      define_method(name) { |*arguments, &block| like_this(super(*arguments, &block)) }
    end

    # A write goes to the key that a read would find, or the old value would stay beside the new one.
    def store(key, value) = super(present_key(key), value)

    def []=(key, value)
      super(present_key(key), value)
    end

    def update(*others, &) = super(*others.map { |other| other.to_hash.transform_keys { present_key(_1) } }, &)

    def merge!(...) = update(...)

    def merge(...) = dup.update(...)

    # A pattern can only name symbols.
    def deconstruct_keys(names)
      names&.each { own_key(_1) }
      return self if keys.none?(String)

      transform_keys { _1.is_a?(String) && !EXACT_KEY.bind_call(self, _1.to_sym) ? _1.to_sym : _1 }
    end

    private

    def own_key(key)
      return key if EXACT_KEY.bind_call(self, key) || !(other = other_kind(key))

      is_there = EXACT_KEY.bind_call(self, other)
      note_miss(key, is_there && other)
      is_there ? other : key
    end

    def present_key(key)
      other = other_kind(key)
      other && !EXACT_KEY.bind_call(self, key) && EXACT_KEY.bind_call(self, other) ? other : key
    end

    def other_kind(key)
      return key.name if key.is_a?(Symbol)

      key.to_sym if key.is_a?(String) && key.valid_encoding?
    end

    def note_miss(_key, _other) = nil

    def like_this(copy) = copy.is_a?(Hash) ? copy.extend(key_rule) : copy

    def key_rule = EitherKeys
  end

  EXACT_KEY = Hash.instance_method(:key?)

  # For an event's data and stored values, where Kward gives nil for the other kind of key. The author hears of that.
  module ReportedKeys
    include EitherKeys

    # A copy that may be changed, with the keys that it has.
    def self.of(value)
      case value
      when Hash then value.transform_values { |item| of(item) }.extend(self)
      when Array then value.map { |item| of(item) }
      else value
      end
    end

    private

    def key_rule = ReportedKeys

    def note_miss(key, other)
      if other
        Slips.report("other_kind_of_key", key.inspect, other.inspect)
      elsif (event = Thread.current[:kward_event])&.payload?(self)
        Slips.report("missing_field", event.name, key.to_s)
      end
    end
  end

  # A Hash with ReportedKeys. Extending each one instead would make a class for it, which doubles a hook's cost.
  class EventData < Hash
    alias exact_value []
    include ReportedKeys

    def [](key) = exact_value(key) || super

    def class = Hash

    def instance_of?(kind) = kind == Hash

    def to_h(&) = block_given? ? super : self
  end

  # Tells the host of a slip in a plugin's code, which reports each place once.
  module Slips
    def self.report(kind, *about)
      place = caller_locations(1, 12).find { _1.path != __FILE__ && !_1.path.end_with?("/kward/hooks.rb") }
      return if place.nil? || place.path.start_with?(Loader::LIBRARIES)

      Kward.loader.channel.notify("slip.#{kind}", place.path, place.lineno, *about)
    end
  end
end
