# frozen_string_literal: true

# The plugin that each client is checked against. The checks send the calls that these hooks look for.
Kward.plugin(id: "org.example.real-clients", version: "1.0.0", api: 1) do |plugin|
  plugin.hook "shell_command_before", id: "no-command", match: { command_regex: "forbidden" } do |_event, ctx|
    ctx.deny("Ruby refuses this command.")
  end

  plugin.hook "file_change_before", id: "no-write" do |event, ctx|
    ctx.deny("Ruby refuses this write.") if event[:path].include?("forbidden")
  end

  plugin.hook "file_change_before", id: "locked", match: { paths: ["locked/*", "apps/api/sealed/*"] } do |_event, ctx|
    ctx.deny("Ruby keeps this folder locked.")
  end

  plugin.hook "file_change_before", id: "note-path", order: 1 do |event, _ctx|
    File.write(File.join(Dir.home, "paths.txt"), "#{event[:path]}\0", mode: "a")
    nil
  end

  plugin.hook "shell_command_before", id: "crash", failure_policy: "deny", match: { command_regex: "crash" } do
    raise "Ruby trips"
  end

  %w[shell_command_before file_change_before].each do |name|
    plugin.hook name, id: "ask" do |event, ctx|
      text = name == "shell_command_before" ? event[:command].lines.first : event[:path]
      ctx.ask("Ruby is not sure.") if text.include?("doubtful")
    end
  end

  plugin.hook "shell_command_before", id: "rewrite", match: { command_regex: "original" } do |event, ctx|
    ctx.modify(command: event[:command].gsub("original", "rewritten"))
  end

  # This one denies nothing, so only the host's death can stop the command. It kills no pid but the one it was given.
  plugin.hook "shell_command_before", id: "kill-host", match: { command_regex: "fatal" } do |_event, _ctx|
    host = Integer(File.read(File.join(Dir.home, "host.pid")))
    Process.kill("KILL", host) if host == Process.ppid
    nil
  end
end
