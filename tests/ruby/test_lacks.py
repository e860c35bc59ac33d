"""What `check` finds in a plugin's source before it runs."""

import json

LACKING = {
    "Kward::Agent.new": "Kward::Agent",
    "Kward::Hooks::Manager.new": "Kward::Hooks::Manager",
    "::Kward::Transport::Host::SessionHandle": "Kward::Transport::Host::SessionHandle",
    "Kward::ConfigFiles.write_config({})": "Kward::ConfigFiles.write_config",
    'Kward::PluginStore.new("a")': "Kward::PluginStore.new",
    '"#{Kward.client}"': "Kward.client",
    'require "kward/agent"': "kward/agent",
    'require("no/such_gem")': "no/such_gem",
    "ctx.for_tool(conversation: 1)": "ctx.for_tool",
    "ctx.ui.editor": "ctx.ui.editor",
    "@host.gateway": "host.gateway",
    "p.host.storage.keys": "host.storage.keys",
}
PRESENT = [
    "Kward::Hooks::Catalog.known?(1) || Kward::Transport::Host::PolicyDenied || Kward::VERSION.split",
    "Kward::PluginRegistry::PLUGIN_API_VERSION || Kward::PluginCodexResponses::RequestError.new(1)",
    'require "kward/plugins/host"; require "csv"; require "json"; require "thread"; require "io/console"',
    "p.host.codex_responses.stream || @host.sessions || ctx.ui.with_cancellation(1) || p.host.storage.scoped(1)",
    'URI("http://a").host.end_with?("a") || [].map { |host| host.downcase }',
    '"Kward::Agent and ctx.nothing" # Kward::Agent',
    "Kward::Mine::Thing.build",
]


def findings(world, path):
    return json.loads(world.cli("check", "--json", path).stdout)["findings"]


def test_each_name_that_we_lack_is_found_at_its_line_and_no_other(world):
    world.plugin(
        "a/mine.rb",
        "module Kward\n  module Mine\n    class Thing\n      def self.build = Workspace.new(Cancellation.new)\n    end\n  end\nend",
    )
    lines = "\n".join([*LACKING, *PRESENT])
    path = world.ruby(f'require_relative "mine"\np.command("x") do |_, ctx|\n{lines}\nend', "a/plugin.rb", id="a")
    *own, in_sibling = findings(world, path.parent)
    assert [each["line"] for each in own] == list(range(4, 4 + len(LACKING)))
    assert all(name in each["message"] for name, each in zip(LACKING.values(), own, strict=True))
    assert in_sibling["path"].endswith("mine.rb") and "Kward::Workspace" in in_sibling["message"]


def test_both_halves_of_a_folder_are_read(world):
    world.ruby('p.command("x") { Kward::Agent }', "a/plugin.rb")
    world.python("raise KeyError", "a/plugin.py")
    assert {each["path"][-3:] for each in findings(world, world.plugins / "a") if each["level"] != "notice"} == {
        ".rb",
        ".py",
    }
