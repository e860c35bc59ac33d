# frozen_string_literal: true

require_relative "lib/registers"

# A class of the plugin's own file, which is not global.
class Scorer
  def self.limit = 5

  def score(command) = command.size
end

Kward.plugin(id: "rb", version: "1", api: 1) do |plugin|
  plugin.hook("shell_command_before", id: "score") do |event, ctx|
    ctx.ask(plugin.host.config.fetch("question", "Long")) if Scorer.new.score(event[:command]) > Scorer.limit
  end
  plugin.hook("git_commit_before", id: "crash") { raise "no luck" }
  plugin.hook("git_diff_before", id: "hang") { sleep }
  plugin.command("zone") { |_, ctx| ctx.say(ctx.ui.select("Zone", %w[eu us]).inspect) }
  plugin.command("write") { ["~/.kward/a", "b"].each { File.write(File.expand_path(_1), "") } }
  plugin.command("token") { plugin.host.secret("token", env: "A_TOKEN") }
  plugin.command("french") { |_, ctx| ctx.request_turn(system: "In French.") }
  plugin.action("count", description: "Counts") { |_, ctx| ctx.result(data: { "n" => 1 }) }
  plugin.tool("echo", description: "Echoes") { |args| args["text"] }
  plugin.status("name", &:session_name)
  plugin.prompt_context { "Be brief." }
  plugin.on_transcript_event { |event, ctx| ctx.say(event.type) }
  plugin.on_start { plugin.host.background { |cancellation| sleep 0.01 until cancellation.cancelled? } }
end
