# -*- encoding: utf-8 -*-
# stub: kwscore 1.5 ruby lib

Gem::Specification.new do |s|
  s.name = "kwscore".freeze
  s.version = "1.5"

  s.required_rubygems_version = Gem::Requirement.new(">= 0".freeze) if s.respond_to? :required_rubygems_version=
  s.require_paths = ["lib".freeze]
  s.authors = ["kwscore".freeze]
  s.date = "2026-12-30"
  s.rubygems_version = "3.3.15".freeze
  s.summary = "kwscore".freeze

  s.installed_by_version = "3.3.15" if s.respond_to? :installed_by_version
end
