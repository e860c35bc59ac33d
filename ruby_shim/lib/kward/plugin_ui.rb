# frozen_string_literal: true

module Kward
  # `ctx.ui`. The host checks each request and reads each answer.
  class PluginUI
    def initialize(ask) = @ask = ask

    def capabilities = KwardHost::Values.symbolized(@ask.call("capabilities"))

    def supported?(feature) = capabilities.fetch(feature.to_sym, false)

    def question(questions) = KwardHost::Values.symbolized(@ask.call("question", questions))

    def select(title, options, message: nil) = @ask.call("select", title, options, message)

    def confirm(title, message = nil, default: false) = @ask.call("confirm", title, message, default)

    def input(title, placeholder = nil, default: nil) = @ask.call("input", title, placeholder, default).dup

    def notify(message, named_level = :info, level: named_level) = @ask.call("notify", message, level)

    def progress(given_id = nil, given_message = nil, id: given_id, message: given_message, percent: nil, done: false)
      @ask.call("progress", id, message, (percent.is_a?(Numeric) ? percent.to_f : percent)&.to_s, done)
    end

    def inspect = "#<#{self.class}>"
  end
end
