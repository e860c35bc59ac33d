# frozen_string_literal: true

module KwardHost
  # Keeps exactly one thread reading the channel.
  #
  # Waking a second thread costs more than ten quick hooks, so the reader may run a job itself. The main thread
  # stands by, and has a new thread take over the reading if that job lingers.
  class Reader
    TICK_SECONDS = 0.004
    TICKS_BEFORE_SLEEP = 25
    WARY_SECONDS = 0.05

    def initialize(workers, &read_one)
      @workers = workers
      @read_one = read_one
      @lock = Mutex.new
      @alarm = Queue.new
      @reading = @job = nil
      @asleep = false
      @jobs = 0
      @wary_until = 0
    end

    # For the main thread. It never returns.
    def stand_by
      @workers.run { read }
      quiet = 0
      loop do
        jobs = @jobs
        sleep(TICK_SECONDS)
        relieve(jobs) if @job == jobs
        quiet = @jobs == jobs ? quiet + 1 : 0
        sleep_until_next_job if quiet >= TICKS_BEFORE_SLEEP
      end
    end

    # For the reader: run the job here, unless jobs have been slow of late.
    def run(&job)
      return @workers.run(&job) if now < @wary_until

      number = @job = @jobs += 1
      wake if @asleep
      yield
      @lock.synchronize { @job = nil if @job == number }
    end

    # A job that waits for the host's reply cannot be the one to read it.
    def step_aside
      relieve(@job) if @reading == Thread.current
    end

    def be_wary = @wary_until = now + WARY_SECONDS

    private

    def read
      @reading = Thread.current
      @read_one.call while @reading == Thread.current
    rescue Exception => e
      $stderr.write(e.full_message)
      exit!(1) # With nobody reading, the host would have to wait for its deadline.
    end

    def relieve(number)
      @lock.synchronize do
        return unless number && @job == number

        @reading = @job = nil
        be_wary
        @workers.run { read }
      end
    end

    def sleep_until_next_job
      @asleep = true
      @alarm.pop unless @job
      @asleep = false
    end

    def wake
      @asleep = false
      @alarm << true
    end

    def now = Process.clock_gettime(Process::CLOCK_MONOTONIC)
  end
end
