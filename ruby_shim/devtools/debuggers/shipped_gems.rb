# frozen_string_literal: true

module KwardHost
  # The debuggers and minitest come with Ruby, but as gems, which the bundle of `kward_host.gemfile` would hide.
  module ShippedGems
    LIBRARIES = "{gems/{debug,irb,minitest,rdoc,reline}-[0-9]*/lib,extensions/*/*/debug-*}"

    def self.require_feature(feature)
      require "rubygems"
      if defined?(Bundler)
        folders = [*Gem.default_path, File.join(RbConfig::CONFIG["rubylibprefix"], "gems", "*")]
        $LOAD_PATH.concat(folders.flat_map { |folder| Dir.glob(File.join(folder, LIBRARIES)) } - $LOAD_PATH)
      end
      require feature
    end
  end
end
