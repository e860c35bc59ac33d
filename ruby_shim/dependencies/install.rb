# frozen_string_literal: true

# `bundle install`, with this Ruby's own Bundler. The program on PATH may be another Ruby's, or have another name.

require "bundler"
require "bundler/friendly_errors"

Bundler.with_friendly_errors do
  require "bundler/cli"
  Bundler::CLI.start(["install"], debug: true)
end
