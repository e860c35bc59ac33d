"""`install` and `uninstall`, with each agent's name and with none."""

import json
import os
import shutil
import subprocess

import pytest

from kward_host.foreign.known import AGENTS, WITH_ENTRIES
from kward_host.foreign.settings import our_entries
from kward_host.frontends.hook.install.entries import command_of
from kward_host.frontends.hook.install.settings_files import read_settings
from support.calling import GUARD

each_agent = pytest.mark.parametrize("agent", WITH_ENTRIES, ids=lambda agent: agent.name)


@pytest.fixture(autouse=True)
def no_agent_on_path(warm, monkeypatch):
    (programs := warm.root / "bin").mkdir()
    for name in ("git", "ruby", "uv"):
        if found := shutil.which(name):
            (programs / name).symlink_to(found)
    monkeypatch.setenv("PATH", str(programs))


def installed():
    return [
        each.name for each in WITH_ENTRIES if our_entries(read_settings(each.user_settings(), each.layout), each.layout)
    ]


@each_agent
def test_the_users_and_a_projects_entry_guard_together_with_one_run_of_the_hooks(warm, agent):
    warm.config(kward_host={"rules": []})
    warm.ruby(GUARD)
    warm.cli("install", agent.name)
    warm.cli("install", agent.name, "--project")
    event = json.dumps(agent.command_event("rm -rf x", str(warm.work))).replace(
        '"doctor"', '"s", "tool_use_id": "t", "callID": "t"' if agent.name != "copilot" else '"s", "timestamp": 1'
    )
    event = event.replace('"toolName"', '"toolCallId": "t", "toolName"')
    for path in (agent.user_settings(), agent.project_file(warm.work)):
        entries = {name: entry for name, _, entry in our_entries(read_settings(path, agent.layout), agent.layout)}
        command = command_of(agent, entries[agent.event_for("before_tool")])
        done = subprocess.run(command, shell=True, input=event, capture_output=True, text=True)
        assert agent.denial_in(json.loads(done.stdout)) == "Not that."
    assert [record["kind"] for record in warm.audit] == ["handler", "result"]
    doctor = warm.cli("hooks", "doctor")
    assert doctor.returncode == 0, doctor.stdout


def test_with_no_name_it_installs_for_those_that_are_here_and_ends_with_doctor(warm):
    for folder in (".gemini", ".pi/agent", ".vscode"):
        (warm.home / folder).mkdir(parents=True)
    warm.write("bin/opencode", "#!/bin/sh\n")
    assert "VS Code" in warm.cli("install", "--dry-run").stdout and installed() == []
    done = warm.cli("install")
    assert installed() == ["gemini", "copilot", "opencode", "pi"]
    assert done.returncode == 0 and done.stdout.endswith("Problems: 0.\n") and done.stdout.count("Turned on") == 1
    assert warm.cli("uninstall").returncode == 0 and installed() == []
    assert list(warm.home.rglob("kward-host.js*")) == []


def test_one_agents_broken_file_does_not_keep_the_others_unguarded(warm):
    broken = warm.write(warm.home / ".gemini/settings.json", "{")
    (warm.home / ".cursor").mkdir()
    done = warm.cli("install")
    assert done.returncode == 1 and "Gemini CLI is left as it was" in done.stderr and broken.read_text() == "{"
    assert "preToolUse" in (warm.home / ".cursor/hooks.json").read_text()
    assert warm.cli("uninstall").returncode == 0


def test_with_no_agent_it_names_those_that_it_knows(warm):
    done = warm.cli("install")
    assert done.returncode == 1 and all(name in done.stderr for name in AGENTS)


def test_cursors_other_hooks_stay(warm):
    theirs = {"version": 1, "hooks": {"preToolUse": [{"command": "mine"}]}}
    path = warm.write(warm.home / ".cursor/hooks.json", json.dumps(theirs))
    warm.cli("install", "cursor")
    assert [entry.get("failClosed") for entry in json.loads(path.read_text())["hooks"]["preToolUse"]] == [None, True]
    warm.cli("uninstall", "cursor")
    assert json.loads(path.read_text()) == theirs


def test_a_cut_script_is_reported_and_mended_but_one_with_crlf_is_whole(warm):
    warm.cli("install", "opencode")
    path = AGENTS["opencode"].user_settings()
    whole = path.read_bytes()
    path.write_bytes(b"\xef\xbb\xbf" + whole.replace(b"\n", b"\r\n"))
    assert warm.cli("hooks", "doctor").returncode == 0
    path.write_bytes(whole[:-50])
    assert "its code is not what this kward-host writes" in warm.cli("hooks", "doctor").stdout
    assert "Backup" in warm.cli("install", "opencode").stdout and path.read_bytes() == whole


def test_somebody_elses_script_of_that_name_is_left_alone(warm):
    path = warm.write(AGENTS["pi"].user_settings(), "export default () => {}")
    assert "Move it away" in warm.cli("install", "pi").stderr and path.read_text() == "export default () => {}"


@pytest.mark.parametrize(
    ("name", "file", "text"),
    [
        ("copilot", ".github/copilot/settings.json", '{"disableAllHooks": true}'),
        ("vscode", ".vscode/settings.json", '{\n  // Off for now.\n  "chat.useHooks": false\n}'),
        ("pi", "../home/.pi/agent/settings.json", '{"extensions": ["-extensions/kward-host.js"]}'),
    ],
)
def test_doctor_names_a_file_that_switches_us_off(warm, name, file, text):
    warm.cli("install", name)
    warm.write(warm.work / file, text)
    doctor = warm.cli("hooks", "doctor")
    assert doctor.returncode == 1 and os.path.basename(file) in doctor.stdout


def test_vs_code_gets_the_folder_that_it_reads_when_copilots_is_moved(warm, monkeypatch):
    monkeypatch.setenv("COPILOT_HOME", str(warm.home / "moved"))
    for folder in ("moved", ".vscode"):
        (warm.home / folder).mkdir()
    assert warm.cli("install", "--timeout", "20").returncode == 0
    assert sorted(path.parts[-3] for path in warm.home.rglob("kward-host.json")) == [".copilot", "moved"]
    warm.cli("uninstall")
    assert list(warm.home.rglob("kward-host.json")) == []
