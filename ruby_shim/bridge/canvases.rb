# frozen_string_literal: true

require_relative "../lib/kward/canvas"

module KwardHost
  # The open canvases, under the host's keys.
  module Canvases
    OPEN = {}

    module_function

    def perform(handler, channel, call, request, scope)
      key = request["key"]
      case request["op"]
      when "open"
        OPEN[key] = Kward::Canvas.new(*request.values_at("width", "height", "fps"))
        handler.block.call(OPEN[key], Kward::Context.new(channel, scope, call.id, request["args"].dup))
        nil
      when "tick" then OPEN.fetch(key) { raise "the canvas was lost when Ruby restarted" }.tick(request["keys"])
      when "close" then OPEN.delete(key) && nil
      end
    end
  end
end
