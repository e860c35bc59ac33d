# frozen_string_literal: true

# Writes the installed bundle's versions and load paths to the given file. The shim then needs no Bundler, which would
# hide the gems of the plugins that have no Gemfile.

require "bundler"

specs = Bundler.load.specs.reject { |spec| spec.name == "bundler" }
versions = specs.to_h { |spec| [spec.name, spec.version.to_s] }
load_paths = specs.reject(&:default_gem?).flat_map(&:full_require_paths)

require "json"
File.write(ARGV.fetch(0), JSON.generate({ versions:, load_paths: }))
