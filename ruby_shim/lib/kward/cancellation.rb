# frozen_string_literal: true

module Kward
  # A token by which work learns that it should stop.
  class Cancellation
    class CancelledError < StandardError; end

    def initialize
      @lock = Mutex.new
      @listeners = []
    end

    def cancelled? = @listeners.nil?
    alias canceled? cancelled?

    def cancel!
      listeners = @lock.synchronize { @listeners.tap { @listeners = nil } }
      listeners&.each do |listener|
        listener.call
      rescue StandardError
        nil # One listener must not keep the others from hearing.
      end
      self
    end

    def raise_if_cancelled!
      raise CancelledError, "cancelled" if cancelled?
    end

    def on_cancel(&listener)
      listener.call unless @lock.synchronize { @listeners&.push(listener) }
      nil
    end
  end
end
