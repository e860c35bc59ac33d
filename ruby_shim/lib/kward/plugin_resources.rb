# frozen_string_literal: true

require_relative "cancellation"

module Kward
  # What `host.background` returns.
  class PluginTask
    attr_reader :name, :cancellation, :error

    def initialize(name, cancellation, work, &finished)
      @name = name.freeze
      @cancellation = cancellation
      @thread = Thread.new do
        cancellation.raise_if_cancelled!
        @result = work.arity.zero? ? work.call : work.call(cancellation)
      rescue Cancellation::CancelledError
        nil
      rescue Exception => e
        @error = e
      ensure
        finished.call(self)
      end
    end

    def cancel! = tap { cancellation.cancel! }
    def cancelled? = cancellation.cancelled?
    def alive? = @thread.alive?
    def complete? = !alive?
    def join(timeout = nil) = tap { @thread.join(timeout) }
    def result = join && @result
  end

  # What `host.on_cleanup` returns.
  class PluginDisposable
    def initialize(&cleanup) = @pending = [cleanup]

    def disposed? = @pending.empty?

    def dispose
      return false unless (cleanup = @pending.pop)

      cleanup.call
      true
    end
  end

  # The threads and cleanups that one plugin owns. The block hears of what goes wrong with them.
  class PluginResources
    STOP_SECONDS = 1
    DEFAULT_SHUTDOWN_TIMEOUT = STOP_SECONDS.to_f

    def initialize(owner, &report)
      @owner = owner
      @report = report
      @lock = Mutex.new
      @state = :loaded
      @count = 0
      @tasks = Set.new
      @disposables = Set.new
    end

    def activate = @state = :active

    def background(name: nil, cancellation: nil, &work)
      raise ArgumentError, "plugin background task requires a block" unless work

      own = Cancellation.new
      cancellation&.on_cancel { own.cancel! }
      @lock.synchronize do
        raise "#{@owner} background work cannot start before plugin activation" unless @state == :active

        @count += 1
        task = PluginTask.new(name.to_s.empty? ? "task-#{@count}" : name.to_s.dup, own, work) { finish(_1) }
        @tasks << task
        task
      end
    end

    def on_cleanup(resource = nil, &block)
      raise ArgumentError, "plugin cleanup requires a block or closeable resource" unless block || resource.respond_to?(:close)

      disposable = PluginDisposable.new do
        @lock.synchronize { @disposables.delete(disposable) }
        next resource.close unless block

        block.arity.zero? ? block.call : block.call(resource)
      end
      @lock.synchronize do
        raise "#{@owner} resources have already been stopped" if @state == :stopped

        @disposables << disposable
      end
      disposable
    end

    def stop
      tasks, disposables = @lock.synchronize do
        @state = :stopped
        [@tasks.to_a, @disposables.to_a]
      end
      tasks.each(&:cancel!)
      disposables.reverse_each { |disposable| dispose(disposable) }
      wait_for(tasks)
      nil
    end

    private

    def finish(task)
      @report.call("background task #{task.name.inspect} failed", task.error) if task.error
      @lock.synchronize { @tasks.delete(task) }
    end

    def dispose(disposable)
      disposable.dispose
    rescue Exception => e
      @report.call("cleanup failed", e)
    end

    def wait_for(tasks)
      deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + STOP_SECONDS
      tasks.each do |task|
        task.join([deadline - Process.clock_gettime(Process::CLOCK_MONOTONIC), 0].max)
        @report.call("background task #{task.name.inspect} did not stop before shutdown", nil) if task.alive?
      end
    end
  end
end
