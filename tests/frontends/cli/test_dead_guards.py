"""`doctor` and `check` find a guard that can never run."""

import json

import pytest

from kward_host.frontends.shared.doctor.findings import find_problems
from support.calling import CLIENTS, SETTINGS, hosts
from support.claude_files import settings
from support.world import SHELL


async def found(world):
    async with world.session() as session:
        findings = [*world.diagnostics, *find_problems(session)[1]]
    return "\n".join(each.message for each in findings if each.level in ("warning", "error"))


@pytest.mark.parametrize(
    ("event", "match", "words"),
    [
        ("tool_call_before", {"tool": "run_shell_comand"}, "mean run_shell_command?"),
        ("tool_call_before", {"tool": ["read_file", "deploi"]}, "mean deploy?"),
        ("file_change_before", {"tool": "read_file"}, "has only: write_file, edit_file"),
        ("file_change_before", {"operation": "remove"}, "has only: write, edit, delete"),
        (SHELL, {"frontend": "claude_code"}, "mean claude-code?"),
        ("file_change_before", {"tool": "write_file|edit_file"}, "| stands only for itself"),
        ("mcp_tool_before", {"mcp_tool": "delete_*"}, "* stands only for itself"),
        (SHELL, {"runs": "rails db:drop*"}, "* stands only for itself"),
        (SHELL, {"command": "rm -rf *"}, "* stands only for itself"),
        ("file_change_before", {"path": "a.yml|b.yml"}, "| stands only for itself"),
        ("tool_call_before", {"tool": ["read_file", "deploy", "WebFetch", "my_own_tool"]}, ""),
        (SHELL, {"runs": "git push -f|--force", "writes": "**/*.rb", "command_regex": "a|b*"}, ""),
    ],
)
async def test_a_selector(world, event, match, words):
    world.python(f'p.hook("{event}", match={match})(lambda: "deny"); p.tool("deploy", description="d")(print)')
    problems = await found(world)
    assert words in problems if words else not problems


@pytest.mark.parametrize("is_there", [False, True])
@pytest.mark.parametrize(
    ("dialect", "command"),
    [
        *(("kward", each) for each in ("bash gone.sh", "env A=1 python3 ./gone.sh", "sh -c './gone.sh --x'")),
        *(("claude", each) for each in ('"$CLAUDE_PROJECT_DIR"/gone.sh', "A=1 ruby gone.sh | cat")),
    ],
)
async def test_a_script(world, dialect, command, is_there):
    if is_there:
        world.write(world.work / "gone.sh", "#!/bin/sh\n")
    if dialect == "kward":
        world.config(hooks={SHELL: [command]})
    else:
        settings(world, {"type": "command", "command": command})
    problems = await found(world)
    assert not problems if is_there else "gone.sh does not exist" in problems


def test_check_finds_them_too(world):
    done = world.cli("check", world.python('p.hook("tool_call_before", match={"tool": "read_fle"})(lambda: "deny")'))
    assert done.returncode == 1 and "mean read_file?" in done.stdout


@pytest.fixture
def doctor(warm, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")  # Without the real agents, which it would ask.
    return lambda: warm.cli("hooks", "doctor")


@pytest.mark.parametrize("client", CLIENTS)
def test_doctor_sends_a_call_through_the_installed_entry(warm, doctor, client):
    warm.cli("install", client)
    assert "harmless" not in doctor().stdout
    warm.python('p.hook("shell_command_before")(lambda: 1 / 0)')
    done = doctor()
    assert done.returncode == 1 and "harmless command `true`: Hook a.py" in done.stdout
    assert hosts(warm) == []


def test_doctor_runs_no_strangers_command(warm, doctor):
    entry = {"type": "command", "command": "touch ran; kward-host hook claude-code"}
    warm.write(warm.work / SETTINGS["claude-code"], json.dumps({"hooks": {"PreToolUse": [{"hooks": [entry]}]}}))
    assert "was not tried" in doctor().stdout and not (warm.work / "ran").exists()
