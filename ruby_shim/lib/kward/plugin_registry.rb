# frozen_string_literal: true

module Kward
  # The registry itself is in the host. These are the constants that plugins know from it.
  class PluginRegistry
    extend Internals

    PLUGIN_API_VERSION = "1"
    COMMAND_NAME_PATTERN = /\A[A-Za-z0-9][A-Za-z0-9_-]*\z/
    STATUS_PRIORITIES = { low: 0, normal: 1, high: 2 }.freeze
    STATUS_SEPARATOR = " · "

    DSL = Kward::Plugin
    Context = Kward::Context
    Transcript = Kward::Transcript
    TranscriptEvent = Kward::TranscriptEvent

    singleton_class.undef_method(:new)
  end
end
