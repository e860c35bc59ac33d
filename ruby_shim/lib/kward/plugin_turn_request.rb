# frozen_string_literal: true

module Kward
  # What `ctx.requested_turn` shows. The host has checked it, and starts the turn.
  class PluginTurnRequest
    MAX_SYSTEM_BYTES = 65_536

    attr_reader :system, :command, :plugin_id, :id

    def initialize(system:, command:, plugin_id: nil, id: SecureRandom.uuid)
      @system, @command, @plugin_id, @id = DeepCopy.frozen_copy([system, command.to_s, plugin_id, id])
      freeze
    end

    def to_s = "/#{command} #{system}"
  end
end
