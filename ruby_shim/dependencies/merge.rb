# frozen_string_literal: true

# Merges the given Gemfiles into BUNDLE_GEMFILE, and prints which of them asks for what.
# Bundler's own `eval_gemfile` refuses a gem that two of them name, even where one version would suit both.

require "bundler"

# Reads one plugin's Gemfile.
class PluginGemfile < Bundler::Dsl
  Need = Struct.new(:name, :versions, :origin, :remote, :gemfile)

  attr_reader :remote

  def initialize(path)
    super()
    @path = path
    Dir.chdir(File.dirname(path)) { eval_gemfile(path, File.read(path, encoding: "bom|utf-8")) }
  end

  def source(url, *, &block)
    @remote ||= url.to_s unless block
    super
  end

  def needs
    wanted = dependencies.select { |gem| gem.should_include? && gem.groups != [:development] }
    wanted.map { |gem| Need.new(gem.name, gem.requirement.as_list, origin_of(gem.source), remote, @path) }
  end

  private

  def origin_of(source)
    case source
    when Bundler::Source::Git then source.options.slice("git", "branch", "ref", "tag", "glob", "submodules")
    when Bundler::Source::Path then { "path" => source.expanded_original_path.to_s }
    when Bundler::Source::Rubygems then { "source" => source.remotes.first.to_s }
    end
  end
end

def line_for(name, needs, remote)
  origins = needs.filter_map(&:origin).uniq
  abort "The gem #{name} is to come from two places. See #{needs.map(&:gemfile).join(" and ")}." if origins.size > 1
  own_remote = needs.filter_map(&:remote).first
  origin = origins.first || (own_remote && own_remote != remote ? { "source" => own_remote } : {})
  options = origin.map { |key, value| "#{key}: #{value.inspect}" }
  "gem #{[name.inspect, *needs.flat_map(&:versions).uniq.map(&:inspect), *options].join(", ")}\n"
end

begin
  needs = ARGV.flat_map { |path| PluginGemfile.new(path).needs }
rescue Bundler::BundlerError => e
  abort e.message.strip
end
remote = needs.filter_map(&:remote).first
lines = needs.group_by(&:name).map { |name, same| line_for(name, same, remote) }
File.write(ENV.fetch("BUNDLE_GEMFILE"), [*("source #{remote.inspect}\n" if remote), *lines].join)
needs.group_by(&:gemfile).each do |path, own|
  puts "#{path} asks for #{own.map { |need| "#{need.name} (#{need.versions.join(", ")})" }.join(", ")}"
end
