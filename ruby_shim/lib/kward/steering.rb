# frozen_string_literal: true

module Kward
  # How a driver hears what the user types while it works. It lives for one turn.
  class Steering
    Event = Events::Steering

    def initialize(on_submit: nil)
      @listeners = [*on_submit]
      @events = []
      @polled = false
      @lock = Mutex.new
      @arrival = ConditionVariable.new
    end

    # Returns a lambda that ends the subscription.
    def on_submit(&listener)
      return unless listener

      @listeners << listener
      -> { @listeners.delete(listener) }
    end

    def submit(input)
      event = Event.new(input:, created_at: Time.now.utc.iso8601(3))
      @lock.synchronize { @events << event }
      @arrival.broadcast
      @listeners.dup.each { |listener| listener.call(event) }
      event
    end

    # The event that follows the first `after`, or nil if it does not come in time.
    def wait(after: 0, timeout: nil)
      @polled = true
      deadline = timeout && (now + timeout)
      @lock.synchronize do
        @arrival.wait(@lock, deadline && [deadline - now, 0].max) until @events[after] || (deadline && now >= deadline)
        @events[after]
      end
    end

    # For the shim. A line that the driver would not hear is kept for the next turn.
    def heard? = @polled || @listeners.any?

    private

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  end
end
