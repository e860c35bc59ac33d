# frozen_string_literal: true

module KwardHost
  # Tells the host which files plugins read and write, so that it can follow what a load depended on.
  module FileUse
    MOST_NOTICES = 4000
    WRITING = File::WRONLY | File::RDWR

    # The class methods that open a file without making a File.
    module WholeFiles
      %i[read binread readlines foreach write binwrite].each do |name|
        writes = name.end_with?("write")
        define_method(name) do |*arguments, &block|
          FileUse.note(arguments.first, writes:)
          super(*arguments, &block)
        end
        ruby2_keywords name
      end
    end

    # A file that is written under another name and then moved into place.
    module Renaming
      def rename(from, to)
        FileUse.note(to, writes: true)
        super
      end
    end

    # File.new and File.open, and so YAML.load_file and most libraries.
    module Opening
      ruby2_keywords def initialize(*arguments)
        mode = arguments[1].is_a?(Hash) ? arguments[1][:mode] : arguments[1]
        FileUse.note(arguments.first,
                     writes: mode.is_a?(Integer) ? mode.anybits?(WRITING) : mode.to_s.match?(/\A[wa]|\+/))
        super
      end
    end

    class << self
      def report_to(channel)
        @channel = channel
        @pid = Process.pid
        @noted = {}
        IO.singleton_class.prepend(WholeFiles)
        File.singleton_class.prepend(Renaming)
        File.prepend(Opening)
      end

      # Notes the Ruby files that the block requires or loads, also one that is missing or cannot be parsed.
      def while_loading(&)
        trace = TracePoint.new(:script_compiled) do |point|
          note(point.instruction_sequence.path) unless point.eval_script
        end
        trace.enable(&)
      rescue LoadError => e
        note(e.path.end_with?(".rb") ? e.path : "#{e.path}.rb") if e.path&.start_with?("/", ".")
        raise
      rescue SyntaxError => e
        note(Errors::PLACE.match(e.message.scrub)&.[](1))
        raise
      end

      def note(name, writes: false)
        return unless name.is_a?(String) || name.respond_to?(:to_path)

        key = [File.absolute_path(name), writes]
        return if @noted.key?(key) || @noted.size >= MOST_NOTICES || Process.pid != @pid

        @noted[key] = true
        @channel.notify("files.note", *key) unless key.first.start_with?(Loader::LIBRARIES)
      rescue StandardError
        nil # The plugin's own call must go ahead, or fail in its own words.
      end
    end
  end
end
