# frozen_string_literal: true

module KwardHost
  # Reads a plugin's source on a Ruby older than Kward's, without running it, for what only a newer Ruby can do.
  # A load that succeeds proves little: `it` fails only when its block runs, and some of these never fail aloud.
  class Survey
    # Only names that no older core class and no common gem has, since the receiver's class is not known.
    NEWER_METHODS = {
      append_as_bytes: String, attached_object: Class, bytebegin: MatchData, byteend: MatchData, byteindex: String,
      byteoffset: MatchData, byterindex: String, bytesplice: String, ceildiv: Integer, dedup: String,
      detailed_message: Exception, overlap?: Range, rfind: Array, set_temporary_name: Module,
      undefined_instance_methods: Module
    }.freeze
    # The version that brought each. A keyword follows its method after a space.
    NEWER_USES = {
      "it" => "3.4", "Data.define" => "3.2", "Dir.fchdir" => "3.3", "Enumerator.product" => "3.2",
      "Fiber.[]" => "3.2", "Fiber.[]=" => "3.2", "FileUtils.ln_sr" => "3.2", "Hash.new capacity:" => "3.4",
      "ObjectSpace::WeakKeyMap" => "3.3", "Regexp.linear_time?" => "3.2", "Regexp.new timeout:" => "3.2",
      "Regexp.timeout" => "3.2", "Regexp.timeout=" => "3.2", "Regexp::TimeoutError" => "3.2",
      "SecureRandom.uuid_v4" => "3.3", "SecureRandom.uuid_v7" => "3.3", "Tempfile.create anonymous:" => "3.4",
      "Thread.each_caller_location" => "3.2", "URI.decode_uri_component" => "3.2", "URI.encode_uri_component" => "3.2",
      "alphanumeric chars:" => "3.3", "named_captures symbolize_names:" => "3.3", "pop timeout:" => "3.2",
      "forwarding * or ** without a name" => "3.2", "keywords for a Struct without keyword_init" => "3.2"
    }.freeze
    CALLS_OF_INTEREST = NEWER_USES.transform_keys { |use| use.split.first.split(".").last.to_sym }.merge(NEWER_METHODS)
    FORWARDING = /[(\[{,]\s*\*\*?\s*[,)\]}]/
    Node = RubyVM::AbstractSyntaxTree::Node
    Use = Struct.new(:what, :path, :line)

    # `need` is the first such use, if there is one. `files` and `globals` are what it may share with other plugins.
    def self.of(paths) = new(paths).to_h

    def initialize(paths)
      @files = []
      @globals = []
      @uses = []
      @checks_version = false
      @own_names = []
      @plain_structs = []
      @keyword_constructions = []
      paths.each { |path| read(path) }
    end

    def to_h = Values.plain({ need: need&.to_h, files: @files, globals: @globals.uniq })

    private

    def need
      structs = @keyword_constructions.select { |use| @plain_structs.include?(use.what) }
      uses = @uses + structs.map { |use| Use.new("keywords for a Struct without keyword_init", use.path, use.line) }
      uses.find { |use| lacking?(use.what) && !provided_for?(use.what) }
    end

    def lacking?(what)
      return RUBY_VERSION < NEWER_USES[what] if NEWER_USES.key?(what)

      NEWER_METHODS.key?(what.to_sym) && !NEWER_METHODS[what.to_sym].method_defined?(what)
    end

    # A plugin that defines the name itself, or asks what Ruby has, works without it. Syntax cannot be asked about.
    def provided_for?(what)
      return @own_names.include?(what) if what == "it" || what.count(" ") > 1

      @checks_version || what.split(/[.: ]+/).intersect?(@own_names)
    end

    def read(path)
      real = File.realpath(path)
      return if @files.include?(real) || !File.file?(real)

      @files << real
      visit(RubyVM::AbstractSyntaxTree.parse(File.read(real, encoding: "BOM|UTF-8")), path, false)
    rescue SyntaxError
      index = File.readlines(real).index { |line| line.scrub.match?(FORWARDING) }
      @uses << Use.new("forwarding * or ** without a name", path, index + 1) if index
    rescue SystemCallError, ArgumentError, SystemStackError
      nil # Loading it will say what is wrong.
    end

    def visit(node, path, in_block)
      children = node.children
      note(node, children, path, in_block)
      in_block ||= %i[ITER LAMBDA].include?(node.type)
      children.each { |child| visit(child, path, in_block) if child.is_a?(Node) }
    end

    def note(node, children, path, in_block)
      case node.type
      when :VCALL then add("it", node, path) if in_block && children[0] == :it
      when :CALL, :QCALL, :ATTRASGN then note_call(node, *children, path)
      when :FCALL then note_function(*children, path)
      when :COLON2 then add("#{constant(children[0])}::#{children[1]}", node, path)
      when :DEFN, :DEFS then @own_names << children[-2].to_s
      when :CLASS, :MODULE then @own_names << constant(children[0])
      when :DEFINED then @own_names.concat(symbols_in(node))
      when :CDECL then note_constant(children.first, children.last)
      when :OPCALL then @checks_version ||= symbols_in(node).include?("RUBY_VERSION")
      when :GASGN then @globals << children[0]
      end
      @globals << children[0] if node.type == :GVAR && !global_variables.include?(children[0])
    end

    def note_call(node, receiver, method, arguments, path)
      @own_names.concat(symbols_in(arguments)) if %i[respond_to? method_defined?].include?(method)
      return unless CALLS_OF_INTEREST.key?(method)

      names = [method.to_s, "#{constant(receiver)}.#{method}"]
      keywords = keywords_in(arguments)
      names += names.product(keywords).map { |name, keyword| "#{name} #{keyword}:" }
      names.each { |name| add(name, node, path) }
      return unless method == :new && keywords.any? && arguments.children.compact.one?

      @keyword_constructions << Use.new(constant(receiver), path, node.first_lineno)
    end

    def note_function(method, arguments, path)
      @own_names.concat(symbols_in(arguments)) if method.start_with?("attr_") || method == :define_method
      first = arguments.children[0] if arguments&.type == :LIST
      return unless method == :require_relative && first&.type == :STR

      read(File.expand_path("#{first.children[0].delete_suffix(".rb")}.rb", File.dirname(File.realpath(path))))
    end

    def note_constant(name, value)
      return unless value

      @own_names << name.to_s
      # One with a block may have an `initialize` of its own.
      value = value.children[0] if value.type == :ITER && !symbols_in(value).include?("initialize")
      receiver, method, arguments = value.children if value.type == :CALL
      @plain_structs << name.to_s if constant(receiver) == "Struct" && method == :new && keywords_in(arguments).empty?
    end

    def add(what, node, path) = @uses << Use.new(what, path, node.first_lineno)

    def constant(node) = (node.children.last.to_s if %i[CONST COLON2 COLON3].include?(node&.type))

    def keywords_in(arguments)
      last = arguments.children.compact.last if arguments&.type == :LIST
      pairs = last.children[0]&.children if last&.type == :HASH
      Array(pairs).each_slice(2).filter_map { |key, _value| key.children[0].to_s if key&.type == :LIT }
    end

    def symbols_in(node)
      return node.is_a?(Symbol) ? [node.to_s] : [] unless node.is_a?(Node)

      node.children.flat_map { |child| symbols_in(child) }
    end
  end
end
