# frozen_string_literal: true

module KwardHost
  # Tells the host which files plugins use, so that it can follow what a load depended on.
  module UsedFiles
    WILDCARD = /[*?\[{]/
    WRITING = File::WRONLY | File::RDWR

    # The class methods whose first argument is a path, by what they do with it.
    USES = {
      [IO] => { "read" => %i[read binread readlines foreach], "written" => %i[write binwrite] },
      [File, FileTest] => { "tested" => %i[exist? file? directory? readable? executable? symlink?],
                            "read" => %i[size? zero? empty?] },
      [Dir] => { "tested" => %i[exist?], "listed" => %i[children each_child entries foreach empty? open new],
                 "written" => %i[mkdir] }
    }.freeze

    # Dir.glob and Dir[], and so Pathname#glob.
    module Globbing
      %i[glob []].each do |name|
        define_method(name) do |*patterns, **options, &block|
          patterns.flatten.each { UsedFiles.note_glob(_1, options[:base]) }
          super(*patterns, **options, &block)
        end
      end
    end

    # A file that is written under another name and then moved into place.
    module Renaming
      def rename(from, to)
        UsedFiles.note(to, "written")
        super
      end
    end

    # File.new and File.open, and so YAML.load_file and most libraries.
    module Opening
      ruby2_keywords def initialize(*arguments)
        mode = arguments[1].is_a?(Hash) ? arguments[1][:mode] : arguments[1]
        writes = mode.is_a?(Integer) ? mode.anybits?(WRITING) : mode.to_s.match?(/\A[wa]|\+/)
        UsedFiles.note(arguments.first, writes ? "written" : "read")
        super
      end
    end

    class << self
      # Whether plugin code has required a file of the user's since this was last reset.
      attr_accessor :required

      def report_to(channel)
        install unless @channel
        @channel = channel
        @pid = Process.pid
        @real_folders = {}
      end

      # Also notes a file that the block requires, and that is missing or cannot be parsed.
      def while_loading(&)
        @loading = true
        TracePoint.new(:raise) { note_missing(_1.raised_exception) }.enable(&)
      rescue SyntaxError => e
        note(Errors::PLACE.match(e.message.scrub)&.[](1), "required")
        raise
      ensure
        @loading = false
      end

      def note(name, use)
        return unless @loading || !%w[tested listed].include?(use)
        return unless (name.is_a?(String) || name.respond_to?(:to_path)) && Process.pid == @pid

        path = File.absolute_path(name)
        @channel.notify("files.note", path, use) unless "#{path}/".start_with?(Loader::LIBRARIES)
      rescue StandardError
        nil # The plugin's own call must go ahead, or fail in its own words.
      end

      # A pattern lists each folder that the part before one of its wildcards matches.
      def note_glob(pattern, base)
        return unless @loading

        parts = File.path(pattern).split("/", -1)
        return note(File.absolute_path(pattern, base), "tested") if parts.none?(WILDCARD)

        (parts.index { _1.match?(WILDCARD) }...parts.size).each do |count|
          folders_matching(parts.first(count), base).each { note(File.absolute_path(_1, base), "listed") }
        end
      rescue StandardError
        nil # As for `note`.
      end

      private

      def install
        @glob = Dir.method(:glob)
        USES.each { |owners, uses| owners.each { _1.singleton_class.prepend(noting(uses)) } }
        Dir.singleton_class.prepend(Globbing)
        File.singleton_class.prepend(Renaming)
        File.prepend(Opening)
        TracePoint.trace(:script_compiled) { note_compiled(_1.instruction_sequence.path) unless _1.eval_script }
      end

      def noting(uses)
        Module.new do
          uses.flat_map { |use, names| names.product([use]) }.each do |name, use|
            define_method(name) do |*arguments, &block|
              UsedFiles.note(arguments.first, use)
              super(*arguments, &block)
            end
            ruby2_keywords name
          end
        end
      end

      def folders_matching(parts, base)
        folder = parts.map { "#{_1}/" }.join
        parts.any?(WILDCARD) ? @glob.call(folder, base:) : [folder]
      end

      # Ruby names a required file by its real place. A folder on the load path may be a link that is moved later.
      def note_compiled(path)
        return if path.start_with?(Loader::LIBRARIES)

        self.required = true
        note(path, "required")
        own_load_path.each do |folder|
          real = @real_folders[folder] ||= File.join(File.realpath(folder), "")
          note(File.join(folder, path.delete_prefix(real)), "required") if path.start_with?(real)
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
        folders.each { |folder| note(File.absolute_path(file, folder), "required") }
      rescue StandardError
        nil # The plugin must get its own error.
      end

      def own_load_path = $LOAD_PATH.map(&:to_s).reject { |folder| "#{folder}/".start_with?(Loader::LIBRARIES) }
    end
  end
end
