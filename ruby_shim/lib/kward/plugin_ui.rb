# frozen_string_literal: true

module Kward
  # `ctx.ui`. The host checks each request and reads each answer.
  class PluginUI
    FEATURES = %i[question select confirm input progress notify].freeze
    NOTIFICATION_LEVELS = %i[info success warning error].freeze
    MAX_TEXT_BYTES = 16_384
    MAX_OPTIONS = 100
    MAX_ID_BYTES = 128

    def initialize(ask, cancellation = nil)
      @ask = ask
      @cancellation = cancellation
    end

    def with_cancellation(cancellation) = PluginUI.new(@ask, cancellation)

    def capabilities = KwardHost::Values.symbolized(@ask.call("capabilities"))

    def supported?(feature) = capabilities.fetch(feature.to_sym, false)

    def question(questions) = KwardHost::Values.symbolized(wait_for("question", questions))

    def select(title, options, message: nil) = wait_for("select", title, options, message)

    def confirm(title, message = nil, default: false) = wait_for("confirm", title, message, default)

    def input(title, placeholder = nil, default: nil) = wait_for("input", title, placeholder, default).dup

    def notify(message, named_level = :info, level: named_level, **) = @ask.call("notify", message, level)

    def progress(given_id = nil, given_message = nil, id: given_id, message: given_message, percent: nil, done: false, **)
      @ask.call("progress", id, message, (percent.is_a?(Numeric) ? percent.to_f : percent)&.to_s, done)
    end

    def inspect = "#<#{self.class}>"

    private

    # Cancelling withdraws the prompt. The host knows it by a key of its own, since a call may have several.
    def wait_for(kind, *arguments)
      return @ask.call(kind, *arguments) unless @cancellation && supported?(kind)

      @cancellation.raise_if_cancelled!
      key = @ask.call("new_prompt")
      waiting = true
      @cancellation.on_cancel { @ask.call("withdraw", key) if waiting }
      @ask.call("prompt", key, kind, *arguments).tap { @cancellation.raise_if_cancelled! }
    ensure
      waiting = false
    end
  end
end
