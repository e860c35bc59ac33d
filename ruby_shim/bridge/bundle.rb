# frozen_string_literal: true

# Sets up the bundle that `kward_host.gemfile` names.

# From Ruby 4.0 on a bundle hides `logger`, which Kward's plugins may count on.
logger = Gem.find_latest_files("logger.rb").first
begin
  require "bundler"
  Bundler.setup
rescue StandardError, ScriptError => e
  abort "#{e.message}\nRun: BUNDLE_GEMFILE=#{ENV.fetch("BUNDLE_GEMFILE")} bundle install"
end
ENV.replace(Bundler.unbundled_env)
$LOAD_PATH.push(File.dirname(logger)) if logger
