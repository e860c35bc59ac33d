"""The entries that a release's `install` wrote."""

import json
import os
import subprocess

import pytest

from release.stored_files import CLIENT_FILES, USERS_OWN

pytestmark = pytest.mark.stored("installed_program", "installed_module")


@pytest.fixture(autouse=True)
def outside_any_agent(world, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"):
        monkeypatch.delenv(name, raising=False)


def settings(world, client):
    shared = world.work / CLIENT_FILES[client]
    return json.loads((shared if shared.exists() else world.home / CLIENT_FILES[client]).read_text())


def run_entry(world, client, event, **fields):
    """Run our entry in a shell, as the client does, and return its answer."""
    command = settings(world, client)["hooks"][event][-1]["hooks"][0]["command"]
    data = json.dumps({"session_id": "s", "cwd": str(world.work), "hook_event_name": event} | fields)
    done = subprocess.run(command, shell=True, input=data, capture_output=True, text=True, timeout=90)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.mark.stored("installed_program", "installed_module", "installed_for_a_project")
def test_each_clients_entry_denies_with_the_guards_own_words(warm, monkeypatch):
    """An entry that cannot run blocks too, so only the guard's message shows that it ran."""
    monkeypatch.setenv("PATH", os.defpath)  # A project's entry must find its launcher.
    tool_input = {"command": "rm -rf build"}
    denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": "Not that."}
    for client in ("claude-code", "codex"):
        answer = run_entry(warm, client, "PreToolUse", tool_name="Bash", tool_input=tool_input)
        assert answer == {"hookSpecificOutput": denial}, client
    answer = run_entry(warm, "gemini", "BeforeTool", tool_name="run_shell_command", tool_input=tool_input)
    assert answer == {"decision": "deny", "reason": "Not that."}


def test_an_entry_that_guards_no_tool_still_reaches_the_hooks(warm):
    warm.python('p.hook("turn_start")(lambda event, ctx: ctx.deny("Not now."))')
    answer = run_entry(warm, "claude-code", "UserPromptSubmit", prompt="Hi")
    assert answer == {"decision": "block", "reason": "Not now."}


def test_installing_again_adds_no_second_entry(world):
    assert world.cli("install", "claude-code").returncode == 0
    groups = settings(world, "claude-code")["hooks"]["PreToolUse"]
    assert [len(group["hooks"]) for group in groups] == [1]


def test_doctor_finds_each_clients_entries(world, warm, monkeypatch):
    monkeypatch.setenv("PATH", str(world.root / "empty"))  # Or it would ask a real Codex about its trust.
    done = world.cli("hooks", "doctor")
    for title in ("Claude Code", "Codex", "Gemini CLI"):
        assert f"installed for {title}" in done.stdout


@pytest.mark.parametrize("client", CLIENT_FILES)
def test_uninstall_leaves_only_the_users_own_settings(world, client):
    assert world.cli("uninstall", client).returncode == 0
    assert settings(world, client) == USERS_OWN
