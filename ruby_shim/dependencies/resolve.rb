# frozen_string_literal: true

# resolve.rb ANSWER NEW_LOCK [NAME LIMIT]...
# Chooses the gems of one Gemfile, within the limits that other plugins set, and installs none.

require_relative "plugin_bundle"

def origin_of(source)
  case source
  when Bundler::Source::Git then "#{source.uri} at #{source.revision}"
  when Bundler::Source::Path then source.path.expand_path(Bundler.root).to_s
  else source.remotes.join(", ")
  end
end

def resolved(lock, &)
  PluginBundle.definition(lock, &).tap do |definition|
    definition.validate_runtime!
    definition.resolve_remotely!
  end
end

def gems_of(definition)
  definition.specs.reject { |spec| spec.name == "bundler" }
end

# Bundler's frozen mode would also refuse a lock that was made on another platform.
def refuse_departures(lock, gems)
  locked = Bundler::LockfileParser.new(Bundler.read_file(lock)).specs
  held = locked.map { |spec| [spec.name, spec.version, origin_of(spec.source)] }
  loose = gems.reject { |spec| held.include?([spec.name, spec.version, origin_of(spec.source)]) }
  return if loose.empty?

  abort "#{lock} does not lock what the Gemfile asks for: #{loose.map(&:name).join(", ")}. Run `bundle lock` there."
end

# A gem that only another gem needs keeps the source that Bundler found it in.
def limit(dsl, spec, requirement)
  own = dsl.dependencies.find { |gem| gem.name == spec.name && gem.should_include? }
  return own.requirement.concat([requirement]) if own

  dsl.dependencies << Bundler::Dependency.new(spec.name, requirement, "source" => spec.source)
end

answer, new_lock, *limits = ARGV
PluginBundle.run do
  lock = "#{Bundler.default_gemfile}.lock"
  lock = nil unless File.exist?(lock)
  definition = resolved(lock)
  refuse_departures(lock, gems_of(definition)) if lock
  unless limits.empty?
    free = gems_of(definition).to_h { |spec| [spec.name, spec] }
    definition = resolved(nil) do |dsl|
      limits.each_slice(2) { |name, requirement| limit(dsl, free[name], requirement) if free[name] }
    end
  end
  File.write(new_lock, definition.to_lock)
  chosen = gems_of(definition).to_h { |spec| [spec.name, [spec.version.to_s, origin_of(spec.source)]] }
  PluginBundle.answer(answer, chosen)
end
