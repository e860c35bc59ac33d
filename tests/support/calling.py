"""Call `kward-host hook` as an agent does."""

import json
import os
import subprocess

from support.world import CLI

CLIENTS = ("claude-code", "codex", "gemini")
GUARD = 'p.hook("shell_command_before") { |e, ctx| ctx.deny("Not that.") if e.payload[:command].include?("rm -rf") }'


def command_event(client, command, **fields):
    name, tool = ("BeforeTool", "run_shell_command") if client == "gemini" else ("PreToolUse", "Bash")
    return {"session_id": "s", "hook_event_name": name, "tool_name": tool, "tool_input": {"command": command}} | fields


def call(client, event, *words, cwd=None, **env):
    data = event if isinstance(event, bytes) else json.dumps(event).encode()
    env = {name: value for name, value in os.environ.items() if not name.endswith("_PROJECT_DIR")} | env
    done = subprocess.run([*CLI, "hook", client, *words], input=data, capture_output=True, timeout=90, cwd=cwd, env=env)
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)


def run(command, client="claude-code", *words, **options):
    return call(client, command_event(client, command), *words, **options)


def denial(client, answer):
    """The reason, if the answer is a deny in the one form that this client obeys."""
    if client == "gemini":
        return answer["reason"] if answer.get("decision") == "deny" else None
    own = answer.get("hookSpecificOutput", {})
    if own.get("permissionDecision") != "deny":
        return None
    assert set(own) == {"hookEventName", "permissionDecision", "permissionDecisionReason"}
    assert own["hookEventName"] == "PreToolUse"
    assert client != "codex" or set(answer) == {"hookSpecificOutput"}
    return own["permissionDecisionReason"]


def hosts(world):
    return json.loads(world.cli("daemon", "status", "--json").stdout)
