# frozen_string_literal: true

# The rest of what plugins can count on in Kward's process, at no cost until it is used.

# Without RubyGems, Ruby does not find the libraries that it ships as gems.
unless defined?(Gem)
  require "rbconfig"
  $LOAD_PATH.concat(Dir.glob("#{RbConfig::CONFIG["rubylibprefix"]}/gems/*/gems/{base64,logger,webrick}-[0-9]*/lib"))
end

# tmpdir adds these to a class that is loaded already, so `autoload` cannot stand in for it.
module KwardHost
  # Found only while `Dir` lacks the methods.
  module LazyTmpdir
    def tmpdir = with_tmpdir.tmpdir

    def mktmpdir(...) = with_tmpdir.mktmpdir(...)

    private

    def with_tmpdir = tap { require "tmpdir" }
  end
end
Dir.extend(KwardHost::LazyTmpdir)

# Kward's require paths that have no file of that name here. What they define is loaded, or loads when it is named.
$LOADED_FEATURES.concat(%w[
  hooks/catalog hooks/decision hooks/event plugins/actions plugins/chat_contract plugins/codex_responses plugins/host
  plugins/http_server plugins/registry plugins/resources plugins/turn_request plugins/ui tab_driver tabs/driver
  tools/tool_call transport/contracts transport/host transport/store version
].map { |feature| "kward/#{feature}.rb" })
