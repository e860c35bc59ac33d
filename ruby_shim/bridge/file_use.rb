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
        @real_folders = {}
        IO.singleton_class.prepend(WholeFiles)
        File.singleton_class.prepend(Renaming)
        File.prepend(Opening)
      end

      # Notes the Ruby files that the block requires or loads, also one that is missing or cannot be parsed.
      def while_loading(&)
        trace = TracePoint.new(:script_compiled, :raise) do |point|
          if point.event == :raise
            note_missing(point.raised_exception)
          elsif !point.eval_script
            note_compiled(point.instruction_sequence.path)
          end
        end
        trace.enable(&)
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

      private

      # Ruby names a required file by its real place. A folder on the load path may be a link that is moved later.
      def note_compiled(path)
        note(path)
        return if path.start_with?(Loader::LIBRARIES)

        own_load_path.each do |folder|
          real = @real_folders[folder] ||= File.join(File.realpath(folder), "")
          note(File.join(folder, path.delete_prefix(real))) if path.start_with?(real)
        rescue SystemCallError
          next # Ruby passes over a folder that is missing, too.
        end
      rescue StandardError
        nil # The load must go ahead, even if a name is not UTF-8.
      end

      # Also for an error that the plugin rescues, since the file may come later.
      def note_missing(error)
        return unless error.is_a?(LoadError) && error.path

        file = error.path.end_with?(".rb") ? error.path : "#{error.path}.rb"
        folders = file.start_with?("/", ".") ? ["."] : own_load_path
        folders.each { |folder| note(File.absolute_path(file, folder)) }
      rescue StandardError
        nil # The plugin must get its own error.
      end

      def own_load_path = $LOAD_PATH.map(&:to_s).reject { |folder| "#{folder}/".start_with?(Loader::LIBRARIES) }
    end
  end
end
