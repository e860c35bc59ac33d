# frozen_string_literal: true

require "pty"

module KwardHost
  # In the warm host, gives ENV and child processes the variables of the agent's session that is calling.
  #
  # The host holds the rule (`base/environment.py`). It fixes a variable's value at its first read, so a value that it
  # has given can go into the real ENV, which all threads share.
  module CallerEnvironment
    READS_FIRST_NAME = %i[[] fetch key? has_key? include? member? assoc delete].freeze
    READS_EACH_NAME = %i[values_at slice].freeze
    WRITES_FIRST_NAME = %i[[]= store delete].freeze
    READS_NOTHING = %i[to_s rehash freeze clone dup].freeze
    REAL_STORE = ENV.method(:store)
    REAL_KEYS = ENV.method(:keys)

    class << self
      def install(channel)
        @channel = channel
        @assigned = {}
        @settled = false
        watch_env
        Kernel.prepend(PrivateSpawning)
        Kernel.singleton_class.prepend(Spawning, Shell)
        Process.singleton_class.prepend(Spawning, Forking)
        IO.singleton_class.prepend(Piping)
        PTY.singleton_class.prepend(Terminals)
      end

      # For the thread that is about to work on this request of the host.
      def working_on(call_id) = Thread.current.thread_variable_set(:kward_host_call, call_id)

      def read(name)
        return if @settled || !name.is_a?(String) || @assigned.key?(name)
        return if name.empty? || name.b.include?("=") # No variable has such a name, and ENV would refuse to store it.

        ask("read", name.unpack1("H*")) { |value| REAL_STORE.call(name, value && decode(value)) }
      end

      def assign(name) = @assigned[name] = true

      # After this the real ENV is right for every caller that the host still takes.
      def read_all
        return if @settled

        ask("read_all") do |variables|
          changes_to(variables).each { |name, value| REAL_STORE.call(name, value) }
          @settled = true
        end
      end

      # The arguments of `spawn` or its kin, with the caller's variables beneath any that they give.
      def for_child(arguments, options)
        options = arguments.last.merge(options) if arguments.last.is_a?(Hash)
        return arguments if @settled || options[:unsetenv_others]

        given, *rest = arguments.first.respond_to?(:to_hash) ? arguments : [{}, *arguments]
        ask("for_child") { |variables| [changes_to(variables).merge(given.to_hash), *rest] } || arguments
      end

      private

      def watch_env
        others = ENV.singleton_methods(false) - READS_FIRST_NAME - READS_EACH_NAME - WRITES_FIRST_NAME - READS_NOTHING
        before(WRITES_FIRST_NAME) { |name| assign(name) }
        before(READS_FIRST_NAME) { |name| read(name) }
        before(READS_EACH_NAME) { |*names| names.each { |name| read(name) } }
        before(others) { read_all }
      end

      def before(methods, &first)
        wrapper = Module.new
        methods.each do |method|
          wrapper.define_method(method) do |*arguments, &block|
            first.call(*arguments)
            super(*arguments, &block)
          end
        end
        ENV.singleton_class.prepend(wrapper)
      end

      def ask(question, *arguments)
        yield @channel.request("env.#{question}", Thread.current.thread_variable_get(:kward_host_call), *arguments)
      rescue ThreadError
        nil # A signal handler cannot use the channel, and belongs to no caller.
      end

      def changes_to(encoded)
        variables = encoded.to_h { |name, value| [decode(name), decode(value)] }
        REAL_KEYS.call.to_h { |name| [name, nil] }.merge(variables).except(*@assigned.keys)
      end

      def decode(hex) = [hex].pack("H*").force_encoding(Encoding.default_external)
    end

    # `spawn` and `exec`, which both Kernel and Process have.
    module Spawning
      def spawn(*arguments, **options) = super(*CallerEnvironment.for_child(arguments, options), **options)

      def exec(*arguments, **options) = super(*CallerEnvironment.for_child(arguments, options), **options)
    end

    # What only Kernel has.
    module Shell
      def system(*arguments, **options) = super(*CallerEnvironment.for_child(arguments, options), **options)

      def `(command) = IO.popen(command, &:read)

      def open(path, *arguments, **options, &block)
        CallerEnvironment.read_all if path.is_a?(String) && path.start_with?("|")
        super
      end
    end

    # The same, as the private methods that every object has.
    module PrivateSpawning
      [Spawning, Shell].each do |source|
        source.instance_methods.each { |name| private define_method(name, source.instance_method(name)) }
      end
    end

    # `IO.popen`, whose command may be an array that begins with variables and ends with options.
    module Piping
      def popen(*arguments, **options, &block)
        command = arguments.first
        if command.is_a?(Array)
          arguments[0] = CallerEnvironment.for_child(command, options)
        else
          arguments = CallerEnvironment.for_child(arguments, options)
        end
        super(*arguments, **options, &block)
      end
    end

    # A program on a pseudo-terminal.
    module Terminals
      def spawn(*arguments, **options, &block)
        CallerEnvironment.read_all
        super
      end
    end

    # A forked child cannot ask the host, and may outlive the call.
    module Forking
      def _fork
        CallerEnvironment.read_all
        super
      end
    end
  end
end
