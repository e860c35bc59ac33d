# frozen_string_literal: true

# Installs a gem where this Ruby looks for it, which in conda-forge's build is not where `gem install` puts it.
# The arguments are those of `gem install`.
require "rubygems/gem_runner"

File.open(File.join(Gem.default_dir, "install.lock"), "w") do |lock|
  lock.flock(File::LOCK_EX)
  Gem::GemRunner.new.run(["install", "--no-document", "--no-user-install", "--install-dir", Gem.default_dir, *ARGV])
end
