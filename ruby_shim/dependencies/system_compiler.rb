# frozen_string_literal: true

# The managed Ruby names conda's compilers, which it does not bring. Gems with C extensions get the system's instead.

require "rbconfig"

CONDA_TOOL = %r{(?:/\S*/)?\w+-(?:conda-linux-gnu|apple-darwin[\d.]*)-(?=\w)}

compiler = RbConfig::CONFIG["CC"].split.first
folders = ENV.fetch("PATH", "").split(File::PATH_SEPARATOR)
unless folders.any? { |folder| File.executable?(File.expand_path(compiler, folder)) }
  [RbConfig::CONFIG, RbConfig::MAKEFILE_CONFIG].each do |config|
    config.each_key { |name| config[name] = config[name].sub(/\A#{CONDA_TOOL}/o, "") }
  end
end
