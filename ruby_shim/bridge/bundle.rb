# frozen_string_literal: true

# Sets up the bundle that `kward_host.gemfile` names.

require "rubygems"
module KwardHost
  GEMFILE = ENV.fetch("BUNDLE_GEMFILE") # The shim drops the variable, and Bundler would then look in the workspace.
end

# A bundle hides these, which Kward's plugins may count on.
hidden = %w[base64.rb logger.rb webrick.rb].filter_map { |file| Gem.find_latest_files(file).first }
begin
  require "bundler"
  Bundler.setup
rescue StandardError, ScriptError => e
  abort "#{e.message}\nRun: BUNDLE_GEMFILE=#{ENV.fetch("BUNDLE_GEMFILE")} bundle install"
end
$LOAD_PATH.concat(hidden.map { |file| File.dirname(file) })
