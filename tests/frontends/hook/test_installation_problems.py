import json
import sys

import pytest

from kward_host.foreign.known import AGENTS
from kward_host.frontends.hook.install import settings_files
from kward_host.frontends.hook.install.problems import installation_problems
from support.calling import SETTINGS


@pytest.fixture
def install(world, monkeypatch):
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(world.root / "bin"))

    def install(client, shared=False, folder=None):
        path, settings = (folder or (world.work if shared else world.home)) / SETTINGS[client], {}
        settings_files.add_entries(settings, path, AGENTS[client], shared=shared, seconds=None)
        return world.write(path, json.dumps(settings))

    return install


def problems(workspace, level="warning"):
    return "\n".join(each.message for each in installation_problems(workspace) if each.level == level)


@pytest.mark.parametrize("client", SETTINGS)
def test_a_fresh_install_has_no_problem(world, install, client):
    install(client)
    assert problems(world.work) == ""


@pytest.mark.parametrize(
    ("client", "old", "new", "problem"),
    [
        ("gemini", "60000", "60", "may time out"),
        ("gemini", "BeforeTool ||", "BeforeTool --timeout 400 ||", "may time out"),
        ("gemini", "exit 2", "exit 1", "lets a tool run if kward-host crashes"),
        ("gemini", "hook gemini", "hook codex", "another agent's words"),
        ("claude-code", '"onFailure"', '"if": "Bash(ls)", "onFailure"', "does not stop every tool"),
        ("codex", "--event PreToolUse", "--event PostToolUse", "the PreToolUse entry names another event"),
        ("codex", '"Stop":', ',"Stop":', "Codex's hooks cannot be checked"),
        ("claude-code", '"Stop":', '"Halt":', "no entry for Stop"),
    ],
)
def test_an_edited_entry_is_reported(world, install, client, old, new, problem):
    path = install(client)
    path.write_text(path.read_text().replace(old, new))
    assert problem in problems(world.work)


@pytest.mark.parametrize(
    ("client", "settings", "problem"),
    [
        ("claude-code", {"disableAllHooks": True}, "switches off all of Claude Code's hooks"),
        ("claude-code", {"allowManagedHooksOnly": True}, "only managed hooks"),
        ("claude-code", {"env": {"CLAUDE_CODE_SIMPLE": "1"}}, "switches off all of Claude Code's hooks"),
        ("gemini", {"hooksConfig": {"enabled": False}}, "switches off all of Gemini CLI's hooks"),
        ("codex", {"hooks": {"Stop": [{"hooks": [{"type": "http"}]}]}}, "ignore this whole file"),
    ],
)
def test_a_switch_in_another_file_is_reported(world, install, client, settings, problem):
    install(client)
    world.write(world.work / SETTINGS[client], json.dumps(settings))
    assert problem in problems(world.work)


@pytest.mark.parametrize("known_by", ["command", "name"])
def test_a_hook_that_gemini_has_disabled_is_reported(world, install, known_by):
    path = install("gemini")
    settings = json.loads(path.read_text())
    ours = settings["hooks"]["BeforeTool"][0]["hooks"][0]
    disabled = ours.setdefault(known_by, "guard")
    path.write_text(json.dumps(settings))
    world.write(world.work / SETTINGS["gemini"], json.dumps({"hooksConfig": {"disabled": [disabled]}}))
    assert "hooksConfig.disabled names our hook" in problems(world.work)


@pytest.mark.parametrize(("nearer", "reported"), [({}, True), ({"": "TRUST_FOLDER"}, False)])
def test_a_folder_that_gemini_does_not_trust_is_reported(world, install, nearer, reported):
    install("gemini")
    levels = {str(world.root): "DO_NOT_TRUST"} | {str(world.work / name): level for name, level in nearer.items()}
    world.write(world.home / ".gemini/trustedFolders.json", json.dumps(levels))
    assert ("does not trust this folder" in problems(world.work)) == reported


@pytest.mark.parametrize(
    ("listed", "problem"),
    [
        ([], "does not load the hook at all"),
        ([{"trustStatus": "modified", "enabled": True}], "does not trust the hook"),
        ([{"trustStatus": "trusted", "enabled": False, "eventName": "preToolUse"}], "disabled for preToolUse"),
    ],
)
def test_what_codex_says_of_the_hook_is_reported(world, install, listed, problem):
    """A stand-in gives the real one's reply. `real_clients/run.py` asks the real one."""
    install("codex")
    hooks = [hook | {"command": "kward-host hook codex"} for hook in listed]
    reply = json.dumps({"id": 2, "result": {"data": [{"hooks": hooks}]}})
    world.write("bin/codex", f"#!{sys.executable}\ninput(); print({reply!r}, flush=True); open(0).read()").chmod(0o700)
    assert problem in problems(world.work)


def test_codexs_entries_at_the_top_of_the_repository_count_in_a_subfolder(world, install):
    world.write(world.work / ".git/HEAD", "")
    install("codex", folder=world.work)
    assert "installed for Codex" in problems(world.work / "apps/api", "notice")


@pytest.mark.parametrize("client", ["claude-code", "gemini"])
def test_a_projects_entries_that_a_subfolder_does_not_get_are_reported(world, install, client):
    world.write(world.work / ".git/HEAD", "")
    install(client, shared=True)
    assert "so no hook runs" in problems(world.work / "apps/api")


@pytest.mark.parametrize(
    ("said", "reported"),
    [("model: Expected string, but received number", True), ("hooks.Stop.0: Unknown type; entry ignored.", False)],
)
def test_a_setting_for_which_claude_drops_the_file_is_reported(world, install, said, reported):
    """A stand-in gives the real one's words. `real_clients/switches.py` asks the real one."""
    path = install("claude-code")
    world.write("bin/claude", f"#!/bin/sh\necho 'Invalid settings\n- {path} \u203a {said}'")
    assert ("ignores this file" in problems(world.work)) == reported


def test_a_projects_entries_that_find_no_program_are_reported(world, install):
    install("gemini", shared=True)
    assert problems(world.work).endswith("every tool is denied. Run: kward-host install gemini --project")


def test_a_projects_entries_that_name_this_machine_are_pointed_out(world, install):
    install("gemini", folder=world.work)
    assert "do not commit them" in problems(world.work, "notice")


def test_doctor_names_a_hook_that_outlasts_the_entry_and_its_advice_works(warm):
    slow = {"id": "slow", "command": "true", "timeout_seconds": 300}
    warm.config(hooks={"shell_command_before": [slow], "turn_end": [slow | {"id": "later", "async": True}]})
    warm.cli("install", "gemini")
    done = warm.cli("hooks", "doctor")
    assert done.returncode == 1 and "later" not in done.stdout
    assert "hook slow may take 300s, and all of BeforeTool's hooks together have 55s" in done.stdout
    assert "run: kward-host install gemini --timeout 305" in done.stdout
    warm.cli("install", "gemini", "--timeout", "305")
    assert warm.cli("hooks", "doctor").returncode == 0


def test_doctor_names_a_tool_that_is_mapped_to_nothing_known(warm):
    warm.config(kward_host={"tools": {"Terminal": "shell"}})
    assert "In kward_host.tools, Terminal is mapped to shell" in warm.cli("hooks", "doctor").stdout
