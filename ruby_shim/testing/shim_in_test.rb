# frozen_string_literal: true

require "set"
require_relative "../bridge/server"

module KwardHost
  module Testing
    # The real shim, on threads of the test process. It lives as long as its stand-in, and never ends the process.
    class ShimInTest < Server
      attr_reader :loader

      def initialize(stand_in)
        @stand_in = stand_in
        @threads = ThreadGroup.new
        @pipes = Array.new(2) { stand_in.recv_io.binmode }
        $LOAD_PATH.unshift(*(stand_in.gets("\0", chomp: true).split(File::PATH_SEPARATOR) - $LOAD_PATH))
        Helpers.forget
        super(*@pipes)
        finish = method(:finish)
        @channel.define_singleton_method(:read) { super() || finish.call }
      end

      def run
        Thread.new do
          @threads.add(Thread.current) # The plugins' own threads join it too.
          super()
        end
      end

      def open? = !@stand_in.closed?

      private

      def start(progress_fd, *rest)
        @stand_in.puts(progress_fd)
        progress = @stand_in.recv_io
        progress.autoclose = false
        super(progress.fileno, *rest)
      end

      # The kit moves the home itself, and moves it back.
      def take_variables(_pairs) = nil

      def close(_seconds) = finish

      def finish
        (@threads.list - [Thread.current]).each(&:kill)
        @stand_in.close
        @pipes.last.close
        Thread.exit
      end
    end

    # The files that plugins have required. Each new shim runs them again, as a new process would.
    module Helpers
      @paths = Set.new

      class << self
        def forget = @paths.each { |path| $LOADED_FEATURES.delete(path) }

        # Its constants go only now, since a plugin that the test loaded earlier may still use them.
        def about_to_run(path)
          return if !path.start_with?("/") || path.start_with?(Loader::LIBRARIES) || @paths.add?(path)

          defined = Object.constants.reject { Object.autoload?(_1) }
          defined.each { Object.send(:remove_const, _1) if Object.const_source_location(_1)[0] == path }
        end
      end

      TracePoint.trace(:script_compiled) do |point|
        about_to_run(point.instruction_sequence.path) unless point.eval_script || Thread.current == Thread.main
      end
    end

    # The test's own thread has no shim to register with.
    module OnlyThroughTheKit
      def plugin(...)
        raise 'A test cannot require a plugin. Write load_plugin("plugin.rb")' if Thread.current == Thread.main

        super
      end

      Kward.singleton_class.prepend(self)
    end
  end
end
