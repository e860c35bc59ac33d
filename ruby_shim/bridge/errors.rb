# frozen_string_literal: true

module KwardHost
  # Describes a plugin's error for the host: what it says, where in the plugin it came from, and what would help.
  module Errors
    MESSAGE_LENGTH = 4000
    PLACE = /\A(.+?):(\d+)(?::in |: |\z)/

    singleton_class.attr_accessor :older_ruby

    module_function

    def describe(error, plugin_path)
      $stderr.write(error.full_message(highlight: false)) if ENV["KWARD_HOST_DEBUG"] == "1"
      message = Values.text(error.is_a?(SystemExit) ? exit_message(error) : error.message)
      place = PLACE.match(message) if error.is_a?(SyntaxError)
      message = place.post_match if place
      place ||= own_place(error, plugin_path)
      Values.plain({ "class" => error.class.name&.sub(/\A#<.*?>::/, ""), "message" => message.rstrip[0, MESSAGE_LENGTH],
                     "hint" => hint(error, plugin_path), "path" => place && place[1], "line" => place && place[2].to_i })
    rescue Exception # The error's own methods are plugin code too.
      { "message" => "an error that cannot be shown" }
    end

    def exit_message(error) = error.message == "exit" ? "it called exit(#{error.status})" : error.message

    def own_place(error, plugin_path)
      return unless plugin_path

      real = File.exist?(plugin_path) ? File.realpath(plugin_path) : plugin_path
      folders = [plugin_path, real].map { |path| "#{File.dirname(path)}/" }
      frames = Array(error.backtrace).map { |frame| Values.text(frame) }
      frames.find { |frame| frame.start_with?(*folders) && !frame.start_with?(Loader::LIBRARIES) }&.match(PLACE)
    end

    def hint(error, plugin_path)
      feature = error.path if error.is_a?(LoadError)
      feature ||= error.name if defined?(Gem) && error.is_a?(Gem::LoadError)
      return if feature.nil? || feature.start_with?("/", ".")
      return Kward.internal(feature) if feature.start_with?("kward/")

      name = feature.split("/").first
      ran = "this is Ruby #{RUBY_VERSION}, #{RbConfig.ruby}"
      ran += "; to use the gems of the older #{Errors.older_ruby}, name it in kward_host.ruby in config.json" if Errors.older_ruby
      if plugin_path && File.file?(File.join(File.dirname(plugin_path), "Gemfile"))
        install = ["kward-host", "deps", "install", plugin_path].shelljoin
        return "#{ran}; make sure that the plugin's Gemfile names the gem #{name}, and run `#{install}`"
      end
      return "#{ran}; add the gem #{name} to #{GEMFILE}" if defined?(GEMFILE)
      return "#{ran}, which was started without RubyGems and so cannot find the gem #{name}" unless defined?(Gem)

      gem = File.join(RbConfig::CONFIG["bindir"], RbConfig::CONFIG["ruby_install_name"].sub("ruby", "gem"))
      "#{ran}; to install the gem, run `#{[gem, "install", "--user-install", name].shelljoin}`"
    end
  end
end
