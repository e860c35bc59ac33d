# frozen_string_literal: true

# Stops the shell commands that cannot be undone, and keeps count. `kward-host run stopped` shows the count.
Kward.plugin(id: "org.example.guard", version: "1.0.0", api: 1) do |plugin|
  storage = plugin.host.storage
  protected_branches = plugin.host.config.fetch("protected_branches", %w[main master])

  stop = lambda do |ctx, rule, reason|
    storage.put("stopped", (storage.get("stopped") || {}).merge(rule => 1) { |_, before, one| before + one })
    ctx.deny(reason)
  end

  # The words that follow `program` in each simple command of a shell line.
  arguments_of = lambda do |program, line|
    line.gsub("\\\n", " ").split(/[;&|\n()`]/).filter_map do |part|
      words = part.delete("\"'\\\\").split
      at = words.index { |word| word.split("/").last == program }
      words.drop(at + 1) if at
    end
  end

  plugin.hook "shell_command_before", id: "no-rm-rf", order: 10, recheck: true, match: { command_regex: "rm" },
                                      description: "Refuse recursive forced removal" do |event, ctx|
    reckless = arguments_of.call("rm", event[:command]).any? do |words|
      words.any?(/\A(-[a-zA-Z]*[rR]|--recursive)/) && words.any?(/\A(-[a-zA-Z]*f|--force)/)
    end
    stop.call(ctx, "rm -rf", "Refusing recursive forced removal. Name the files, or ask the user.") if reckless
  end

  plugin.hook "shell_command_before", id: "force-push", order: 10, match: { command_regex: /\bpush\b/ },
                                      description: "Keep force pushes off protected branches" do |event, ctx|
    forced = arguments_of.call("git", event[:command]).find do |words|
      words.include?("push") && words.any?(/\A(--force|-[a-z]*f|\+)/)
    end
    next unless forced

    _remote, *refs = forced.drop(forced.index("push") + 1).grep_v(/\A-/)
    branches = refs.map { |ref| ref.delete_prefix("+").split(":").last.to_s.delete_prefix("refs/heads/") }
    next stop.call(ctx, "force push", "That branch is protected.") if branches.intersect?(protected_branches)
    next ctx.ask("Force-push a branch that the command does not name?") if branches.empty? || branches.include?("HEAD")

    ctx.warn("This rewrites the history of #{branches.join(", ")}.")
  end

  plugin.command "stopped", description: "Show how often each rule has stopped a command",
                            schema: { properties: { reset: { type: "boolean", description: "Start again from 0." } } } do |args, ctx|
    counts = (args["reset"] ? storage.delete("stopped") : storage.get("stopped")) || {}
    lines = counts.map { |rule, count| "#{rule}: #{count}" }
    ctx.result(message: lines.empty? ? "Nothing stopped yet." : lines.join("\n"), data: counts)
  end
end
