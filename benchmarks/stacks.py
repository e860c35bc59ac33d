"""The plugins and events that are measured. Each hook looks at the command, and allows."""

from __future__ import annotations

from typing import Any

from kward_host.rule_settings import built_in_rules

EVENT = "shell_command_before"
SMALL = {"tool_name": "run_shell_command", "command": "bundle exec rake test", "timeout_seconds": 30, "cwd": "/work"}


def large(messages: int) -> dict[str, Any]:
    roles = ("user", "assistant")
    return SMALL | {"messages": [{"role": roles[n % 2], "content": f"{n:04} " * 200} for n in range(messages)]}


def envelope(payload: dict[str, Any]) -> dict[str, Any]:
    """The event as the bare round trip sends it."""
    head = {"id": "hookevt_" + "0" * 24, "name": EVENT, "phase": "before", "timestamp": "2026-01-01T00:00:00Z"}
    parts = {"session": {}, "turn": {}, "workspace": {"root": "/work"}, "frontend": {}, "agent": {}}
    return {**head, **parts, "payload": payload}


def ruby_hooks(count: int, event: str = f'"{EVENT}"', options: str = "", identity: str = "") -> str:
    return f"""
Kward.plugin({identity}) do |plugin|
  {count}.times do |n|
    plugin.hook({event}{options}) {{ |event, ctx| ctx.deny("no") if event.payload[:command].include?("rm -rf") }}
  end
end
"""


def python_hooks(count: int, keyword: str) -> str:
    return f"""
from kward_host import Plugin
plugin = Plugin()
for _ in range({count}):
    @plugin.hook("{EVENT}")
    {keyword} hook(event, ctx):
        if "rm -rf" in event.payload["command"]:
            return ctx.deny("no")
"""


AGENT_EVENT = {"session_id": "s", "hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
RUBY_COMMAND_HOOK = 'exit 2 if JSON.parse($stdin.read)["tool_input"]["command"].include?("rm -rf")'
TEN = {"ten.rb": ruby_hooks(10)}
REGEXPS = {"regexps.rb": ruby_hooks(50, options=r', match: { command_regex: "\\btool#{n}\\s+push\\b" }')}
OTHERS = {"others.rb": ruby_hooks(1000, event="%w[turn_start turn_end tool_call_before git_commit_before][n % 4]")}
TWENTY = {f"p{n}.rb": ruby_hooks(1, identity=f'id: "p{n}", version: "1", api: 1') for n in range(20)}
TEN_OF_EACH = TEN | {"ten.py": python_hooks(10, "def")}
RULES = {"kward_host": {"rules": ["git", "delete", "secrets", "publish", "self"]}}
ALL_RULES = {"kward_host": {"rules": list(built_in_rules())}}
COUNTER = {
    "counter.rb": """
Kward.plugin(id: "counter", version: "1", api: 1) do |plugin|
  count = 0
  plugin.command("count") { plugin.host.storage.put("count", count += 1) }
end
"""
}
