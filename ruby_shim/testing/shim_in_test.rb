# frozen_string_literal: true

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
        RegisteringFiles.forget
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

      # The kit moves the home itself, and moves it back.
      def start(progress_fd, folder, _variables, *rest)
        @stand_in.puts(progress_fd)
        progress = @stand_in.recv_io
        progress.autoclose = false
        super(progress.fileno, folder, {}, *rest)
      end

      def close(_seconds) = finish

      def finish
        (@threads.list - [Thread.current]).each(&:kill)
        @stand_in.close
        @pipes.last.close
        Thread.exit
      end
    end

    # Remembers the required files that call `Kward.plugin`. Each new shim must run them again, or their hooks would be
    # missing from every test but the first. Other files are required once, so that stubs and constants stay.
    module RegisteringFiles
      @paths = []

      class << self
        def note(frames) = @paths |= frames.select { _1.label == "<top (required)>" }.map(&:path)

        def forget = @paths.each { |path| $LOADED_FEATURES.delete(path) }
      end

      def plugin(...)
        raise 'A test cannot require a plugin. Write load_plugin("plugin.rb")' if Thread.current == Thread.main

        RegisteringFiles.note(caller_locations)
        super
      end

      Kward.singleton_class.prepend(self)
    end
  end
end
