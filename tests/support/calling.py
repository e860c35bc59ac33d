"""Call `kward-host hook` as an agent does."""

import json
import os
import subprocess

from support.world import CLI

CLIENTS = ("claude-code", "codex", "gemini")
SETTINGS = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}
GUARD = 'p.hook("shell_command_before") { |e, ctx| ctx.deny("Not that.") if e.payload[:command].include?("rm -rf") }'


def command_event(client, command, **fields):
    name, tool = ("BeforeTool", "run_shell_command") if client == "gemini" else ("PreToolUse", "Bash")
    return {"session_id": "s", "hook_event_name": name, "tool_name": tool, "tool_input": {"command": command}} | fields


def tool_event(client, tool, **tool_input):
    return command_event(client, "", tool_name=tool, tool_input=tool_input)


def patch(*lines):
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])


def patch_event(*lines):
    return tool_event("codex", "apply_patch", command=patch(*lines))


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
    assert set(answer) <= {"hookSpecificOutput", "systemMessage"}  # Codex runs the tool if a deny has an unknown key.
    return own["permissionDecisionReason"]


def hosts(world):
    return json.loads(world.cli("daemon", "status", "--json").stdout)
