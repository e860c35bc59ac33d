# frozen_string_literal: true

# install.rb ANSWER LOCK
# Installs the gems that resolve.rb chose, and answers with their load paths. The shim then needs no Bundler, which
# would hide the gems of the plugins that have no Gemfile.

require_relative "plugin_bundle"

# Whether the gem moves with its plugin.
def near?(source)
  return false if source.is_a?(Bundler::Source::Git) || !source.is_a?(Bundler::Source::Path)

  Pathname(source.options["path"]).relative? || "#{source.expanded_original_path}/".start_with?("#{Bundler.root}/")
end

def from_root(paths)
  paths.map { |path| Pathname(path).expand_path.relative_path_from(Bundler.root).to_s }
end

answer, lock = ARGV
PluginBundle.run do
  definition = PluginBundle.definition(lock)
  definition.define_singleton_method(:lock) { |*| nil } # Bundler would write it into the plugin's folder.
  Bundler::Installer.install(Bundler.root, definition, {})
  Gem::Specification.reset
  installed = PluginBundle.definition(lock)
  gems = installed.specs.reject { |spec| spec.name == "bundler" }
  near, far = gems.reject(&:default_gem?).partition { |spec| near?(spec.source) }
  PluginBundle.answer(
    answer,
    versions: gems.to_h { |spec| [spec.name, spec.version.to_s] },
    load_paths: far.flat_map(&:full_require_paths),
    near_paths: from_root(near.flat_map(&:full_require_paths)),
    read: from_root(installed.gemfiles + near.map(&:loaded_from).select { |file| File.file?(file.to_s) })
  )
end
