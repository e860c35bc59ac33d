# frozen_string_literal: true

require "bundler"
require "bundler/friendly_errors"

# The Gemfile that BUNDLE_GEMFILE names, as Bundler reads it. Nothing is written beside it.
module PluginBundle
  module_function

  def run(&)
    Bundler.ui = Bundler::UI::Shell.new
    Bundler.with_friendly_errors do
      Bundler.configure
      Dir.chdir(Bundler.root, &)
    end
  end

  # The block may add to what the Gemfile asks for.
  def definition(lock)
    gemfile = Bundler.default_gemfile
    dsl = Bundler::Dsl.new
    dsl.eval_gemfile(gemfile, File.read(gemfile, encoding: "bom|utf-8"))
    dsl.dependencies.reject! { |gem| gem.groups == [:development] } # Or their sources would have to be in reach.
    yield dsl if block_given?
    dsl.to_definition(lock && Pathname(lock), {})
  end

  # JSON is loaded last, since the bundle may hold another version of it.
  def answer(file, value)
    require "json"
    File.write(file, JSON.generate(value))
  end
end
