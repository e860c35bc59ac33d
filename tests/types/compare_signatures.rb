# frozen_string_literal: true

# Prints each difference between the RBS in ARGV[0]/sig and the shim's real classes.

require "rbs"

# Only names are compared, so the HTTP server needs no real WEBrick.
module WEBrick
  module HTTPServlet
    ProcHandler = Class.new
  end
end
$LOADED_FEATURES << "webrick.rb"

shim = ARGV.fetch(0)
require "#{shim}/lib/kward/testing"
%w[canvas plugin_client tab_host].each { |name| require "#{shim}/lib/kward/#{name}" }

def keywords_of(method)
  return if method.parameters.any? { |kind, _| kind == :keyrest }

  method.parameters.filter_map { |kind, name| name if %i[key keyreq].include?(kind) }.sort
end

def declared_keywords(member)
  types = member.respond_to?(:overloads) ? member.overloads.map(&:method_type) : member.types
  types.flat_map { |each| [*each.type.required_keywords.keys, *each.type.optional_keywords.keys] }.uniq.sort
end

loader = RBS::EnvironmentLoader.new.tap { |each| each.add(path: Pathname("#{shim}/sig")) }
environment = RBS::Environment.from_loader(loader).resolve_type_names
builder = RBS::DefinitionBuilder.new(env: environment)
environment.class_decls.each_key.select { |name| name.to_s.start_with?("::Kward") }.each do |type_name|
  real = Object.const_get(type_name.to_s)
  { "#" => real, "." => real.singleton_class }.each do |mark, owner|
    declared = (mark == "#" ? builder.build_instance(type_name) : builder.build_singleton(type_name)).methods
    declared.each do |name, definition|
      next if name == :new || !definition.defined_in.to_s.start_with?("::Kward")
      next puts("not real: #{real}#{mark}#{name}") unless owner.method_defined?(name) || name == :initialize

      member = definition.defs.first.member
      keywords = keywords_of(owner.instance_method(name))
      is_method = member.is_a?(RBS::AST::Members::MethodDefinition)
      puts "other keywords: #{real}#{mark}#{name}" if is_method && keywords && keywords != declared_keywords(member)
    end
    undeclared = mark == "#" ? real.public_instance_methods(false) - declared.keys : []
    undeclared.grep_v(/=\z/).each { |name| puts "not declared: #{real}##{name}" }
  end
end
