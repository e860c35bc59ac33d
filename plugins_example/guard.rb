# frozen_string_literal: true

# Stops the shell commands that cannot be undone, and keeps count. `kward-host run stopped` shows the count.
Kward.plugin(id: "org.example.guard", version: "1.0.0", api: 1) do |plugin|
  storage = plugin.host.storage
  protected_branches = plugin.host.config.fetch("protected_branches", %w[main master])

  stop = lambda do |ctx, rule, reason|
    storage.put("stopped", (storage.get("stopped") || {}).merge(rule => 1) { |_, before, one| before + one })
    ctx.deny(reason)
  end

  plugin.hook "shell_command_before", id: "no-rm-rf", order: 10, recheck: true,
                                      match: { runs: "rm -r|-R|--recursive -f|--force" },
                                      description: "Refuse recursive forced removal" do |_event, ctx|
    stop.call(ctx, "rm -rf", "Refusing recursive forced removal. Name the files, or ask the user.")
  end

  plugin.hook "shell_command_before", id: "force-push", order: 10, match: { runs: "git push" },
                                      description: "Keep force pushes off protected branches" do |event, ctx|
    pushes = event.effects.commands.filter_map { |c| c.args.drop_while { |arg| arg != "push" } if c.program == "git" }
    forced = pushes.select { |words| words.any?(/\A(--force|-[a-z]*f|\+)/) }
    next if forced.empty?

    refs = forced.map { |words| words.grep_v(/\A-/).drop(2) }.flat_map { |named| named.empty? ? ["HEAD"] : named }
    branches = refs.map { |ref| ref.delete_prefix("+").split(":").last.to_s.delete_prefix("refs/heads/") }
    next stop.call(ctx, "force push", "That branch is protected.") if branches.intersect?(protected_branches)
    next ctx.ask("Force-push a branch that the command does not name?") if branches.any?(/\AHEAD\z|\$/)

    ctx.warn("This rewrites the history of #{branches.join(", ")}.")
  end

  plugin.command "stopped", description: "Show how often each rule has stopped a command",
                            schema: { properties: { reset: { type: "boolean", description: "Start again from 0." } } } do |args, ctx|
    counts = (args["reset"] ? storage.delete("stopped") : storage.get("stopped")) || {}
    lines = counts.map { |rule, count| "#{rule}: #{count}" }
    ctx.result(message: lines.empty? ? "Nothing stopped yet." : lines.join("\n"), data: counts)
  end
end
