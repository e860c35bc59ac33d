import json
import subprocess

import pytest

from support.calling import CLIENTS, GUARD, command_event, denial

FILES = dict(zip(CLIENTS, (".claude/settings.json", ".codex/hooks.json", ".gemini/settings.json"), strict=True))
THEIRS = {"theme": "é", "hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "mine"}]}]}}


@pytest.mark.parametrize("client", CLIENTS)
def test_install_keeps_the_rest_and_its_command_guards(warm, client):
    warm.ruby(GUARD)
    path = warm.write(warm.home / FILES[client], original := b"\xef\xbb\xbf" + json.dumps(THEIRS).encode())
    assert "+" in warm.cli("install", client, "--dry-run").stdout and path.read_bytes() == original
    warm.cli("install", client)
    installed = path.read_bytes()
    assert "Nothing to change" in warm.cli("install", client).stdout and path.read_bytes() == installed
    assert [each.read_bytes() for each in path.parent.glob("*.bak*")] == [original]

    event = command_event(client, "rm -rf x")
    command = json.loads(installed)["hooks"][event["hook_event_name"]][0]["hooks"][0]["command"]
    done = subprocess.run(command, shell=True, input=json.dumps(event), capture_output=True, text=True)
    assert command.lstrip("'").startswith("/") and denial(client, json.loads(done.stdout)) == "Not that."
    missing = subprocess.run(f"/missing{command}", shell=True, capture_output=True)
    assert missing.returncode == 2 and missing.stderr

    warm.cli("uninstall", client)
    assert json.loads(path.read_bytes()) == THEIRS


@pytest.mark.parametrize("text", ['{"a": ', '{"a": 1, "a": 2}', '{"hooks": []}', '{"hooks": {"Stop": 1}}'])
def test_settings_that_cannot_be_kept_whole_are_left_alone(warm, text):
    path = warm.write(warm.work / FILES["claude-code"], text)
    assert warm.cli("install", "claude-code", "--project").returncode == 1
    assert path.read_text() == text


def test_linked_settings_stay_linked(warm):
    real = warm.write("dotfiles/settings.json", "{}")
    (warm.home / ".claude").mkdir()
    (warm.home / FILES["claude-code"]).symlink_to(real)
    warm.cli("install", "claude-code")
    assert "PreToolUse" in real.read_text()


def test_doctor_finds_the_traps(warm):
    for client in ("claude-code", "gemini"):
        warm.cli("install", client)
    assert warm.cli("hooks", "doctor").returncode == 0
    warm.write(warm.work / FILES["claude-code"], '{"disableAllHooks": true}')
    gemini = warm.home / FILES["gemini"]
    gemini.write_text(gemini.read_text().replace("60000", "60").replace("exit 2", "exit 1"))
    done = warm.cli("hooks", "doctor")
    for words in ("switches off all of Claude Code's hooks", "may time out", "lets a tool run if kward-host crashes"):
        assert words in done.stdout
    assert done.returncode == 1
