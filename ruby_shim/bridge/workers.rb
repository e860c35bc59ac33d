# frozen_string_literal: true

module KwardHost
  # Threads for requests. There is always one free, so a handler that waits holds up no other.
  class Workers
    IDLE = 64

    def initialize
      @jobs = Queue.new
    end

    def run(&job)
      Thread.new { work } if @jobs.num_waiting <= @jobs.size
      @jobs << job
    end

    private

    def work
      @jobs.pop.call
      @jobs.pop.call while @jobs.num_waiting < IDLE
    end
  end
end
