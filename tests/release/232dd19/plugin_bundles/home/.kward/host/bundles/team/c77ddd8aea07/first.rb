Kward.plugin { |p| p.hook("shell_command_before", match: { command: "ruby" }) { |_, c| c.deny("Ruby 2.") } }
