# frozen_string_literal: true

module KwardHost
  # One request from the host, while a thread works on it.
  class Call
    LOCK = Mutex.new

    attr_reader :id
    attr_accessor :path, :position

    def initialize(id)
      @id = id
      @thread = @cancellation = @path = @position = nil
      @cancelled = false
    end

    def cancelled? = @cancelled

    def cancellation = LOCK.synchronize { @cancellation ||= Kward::Cancellation.new }

    def start = @thread = Thread.current

    def finish = LOCK.synchronize { @thread = nil }

    def cancel = @cancelled = true

    # Killing the thread, unlike raising in it, cannot be rescued. A batch that has moved on is spared.
    def abort(position) = LOCK.synchronize { @thread&.kill if @position == position }
  end
end
