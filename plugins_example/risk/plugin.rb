# frozen_string_literal: true

# Less is allowed while nobody is likely to be watching.
module OfficeHours
  def self.now? = (1..5).cover?(Time.now.wday) && (9...18).cover?(Time.now.hour)
end

# Decides on the score that plugin.py has left in the event's metadata.
Kward.plugin(id: "org.example.decide", version: "1.0.0", api: 1) do |plugin|
  ask_from = plugin.host.config.fetch("ask_from", 40)
  deny_from = plugin.host.config.fetch("deny_from", 70)

  plugin.hook "shell_command_before", id: "risk-decide", order: 50 do |event, ctx|
    risk = event.metadata[:risk]
    next ctx.ask("This command has no risk score. Run it anyway?") unless risk
    next if risk[:score] < ask_from

    reason = "Risk #{risk[:score]}: #{risk[:reasons].join(", and ")}."
    risk[:score] < deny_from && OfficeHours.now? ? ctx.ask(reason) : ctx.deny(reason)
  end
end
