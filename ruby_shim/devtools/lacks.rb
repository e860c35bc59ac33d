# frozen_string_literal: true

require "ripper"

module KwardHost
  # Finds what a loaded plugin's source names and the shim lacks, so that `check` can say so before that line runs.
  class Lacks
    # Kward builds these for a plugin. Here their state is in the host, so a plugin cannot build its own.
    HANDED_ONLY = %w[PluginChatCapabilities PluginDisposable PluginHost PluginRegistry PluginResources PluginStore
                     PluginTabHost PluginTask PluginUI Context DSL Host Store Transcript].freeze
    # Inside `module Kward` a plugin names these without a prefix.
    INTERNALS = %w[Agent ANSI CLI Client Compactor Conversation Memory ModelInfo PathGuard PromptCommands
                   PromptInterface RPC SessionStore Skills ToolRegistry Tools Workspace].freeze
    CHAIN = /(?<![\w.:@$])(?:::)?([A-Z]\w*(?:::[A-Z]\w*)*)(?:\.(\w+[?!]?))?/
    CALL = /(?<![\w.:$])@?((?:\w+\.)?(?:ctx|host)(?:\.(?:ui|storage))?)&?\.(\w+[?!]?)/
    REQUIRE = %r{(?<![\w.])require[ (]*["']([\w.\-/]+)["']}

    # `paths` are those of one plugin. Returns a message, a path and a line for each.
    def self.in(paths) = Values.plain(new(paths).to_a)

    def initialize(paths)
      @sources = paths.select { |path| File.file?(path) }.to_h { |path| [path, code_of(path)] }
      @all = @sources.values.join("\n")
    end

    def to_a
      @sources.flat_map do |path, code|
        code.each_line.with_index(1).flat_map do |line, number|
          messages = [*missing_names(line, code), *missing_calls(line), *missing_libraries(line, code)]
          messages.compact.uniq.map { |message| [message, path, number] }
        end
      end
    end

    private

    # The source with its comments and texts left blank, except what `require` names.
    def code_of(path)
      tokens = Ripper.lex(File.read(path, encoding: "BOM|UTF-8").scrub)
      tokens.each_with_object([]) do |((line, _), kind, token), lines|
        so_far = lines[line - 1] ||= +""
        is_prose = %i[on_comment on_embdoc on_tstring_content].include?(kind) && !so_far.match?(/require[ (]*.\z/)
        so_far << (is_prose ? " " : token.delete("\r\n"))
      end.join("\n")
    end

    def missing_names(line, code)
      line.scan(CHAIN).map do |chain, method|
        names = chain.split("::")
        names.unshift("Kward") if code.match?(/\bmodule Kward\b/) && kwards?(names.first)
        missing = first_missing(names.drop(1), method) if names.first == "Kward"
        "#{missing} is a Kward internal, which kward-host lacks." if missing
      end
    end

    def kwards?(name)
      !Object.const_defined?(name) && !own?(name) && (INTERNALS.include?(name) || Kward.const_defined?(name, false))
    end

    def first_missing(names, method)
      found = Kward
      names.each_with_index do |name, index|
        return nil unless found.is_a?(Module)
        next found = found.const_get(name) if found.const_defined?(name, found != Kward)

        return own?(name) ? nil : ["Kward", *names[..index]].join("::")
      end
      ["Kward", *names].join("::") + ".#{method}" if method && !callable?(found, names.last, method)
    rescue LoadError => e
      "#{e.path}, which Kward::#{names.first} needs,"
    end

    def callable?(receiver, name, method)
      return false if method == "new" && HANDED_ONLY.include?(name) && !own?(name)

      receiver.respond_to?(method) || own?(method)
    end

    def missing_calls(line)
      line.scan(CALL).map do |receiver, method|
        classes = classes_for(receiver)
        next if classes.empty? || own?(method) || classes.any? { |each| each.method_defined?(method) }

        "#{receiver}.#{method} is not in Kward's plugin API. If it is a Kward internal, kward-host lacks it."
      end
    end

    # By the names that Kward's manual uses. A variable that the plugin fills itself may hold anything.
    def classes_for(receiver)
      case receiver
      when "ctx" then @all.match?(/\bctx\s*=[^=]/) ? [] : [Kward::Context]
      when "ctx.ui" then [Kward::PluginUI]
      when "host.storage", "plugin.host.storage", "p.host.storage" then [Kward::PluginStore]
      when "plugin.host", "p.host" then [Kward::PluginHost]
      when "host" then host_classes
      else []
      end
    end

    def host_classes
      return [] if @all.match?(/\bhost\s*=(?![=~>])(?!\s*(?:\w+\.)?host\b)/)

      [Kward::PluginTabHost, Kward::Transport::Host, String]
    end

    def missing_libraries(line, code)
      line.scan(REQUIRE).flatten.reject { |feature| found?(feature) }.map do |feature|
        next "#{feature} is a Kward internal, which kward-host lacks." if feature.start_with?("kward/")

        "Ruby #{RUBY_VERSION} at #{RbConfig.ruby} cannot find #{feature}." unless code.include?("LoadError")
      end
    end

    def found?(feature)
      file = "#{feature.delete_suffix(".rb")}.rb"
      feature.start_with?(".", "/") || $LOADED_FEATURES.include?(file) || $LOADED_FEATURES.include?("#{feature}.so") ||
        $LOAD_PATH.resolve_feature_path(feature) || (defined?(Gem) && Gem::Specification.find_by_path(feature))
    end

    def own?(name)
      name = Regexp.escape(name)
      @all.match?(/\b(?:module|class|def)\s+(?:\w+(?:::|\.))*#{name}(?!\w)|\b#{name}\s*=[^=~>]|\battr_\w+.*:#{name}\b/)
    end
  end
end
