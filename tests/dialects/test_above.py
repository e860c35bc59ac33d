"""Started in a subfolder, the trusted hook files above it still run."""

import json
import subprocess

import pytest

from kward_host import Host, HostError
from kward_host.generations.sources import ATTENDED
from support.calling import call, command_event, denial
from support.hook_files import cli, lxz, run_shell, says
from support.world import SHELL, ran, until

DENY = "echo '\"deny\"'"


@pytest.fixture
def below(world):
    """A folder two levels inside the repository `world.work`."""
    subprocess.run(["git", "init", "--quiet"], cwd=world.work, check=True)
    (world.work / "apps/api").mkdir(parents=True)
    return world.work / "apps/api"


@pytest.fixture
async def session(world, below):
    """Opens a session in the subfolder, as our own commands do."""
    async with Host(on_diagnostic=world.diagnostics.append, mode=ATTENDED, watch=True) as host:
        yield lambda: host.session(below)


def hook_file(world, folder, entry, event=SHELL, trusted=True):
    path = world.write(folder / ".kward/hooks.json", json.dumps({"hooks": {event: [entry]}}))
    if trusted:
        cli("hooks", "trust", path)
    return path


def test_an_agent_in_a_subfolder_is_guarded(warm, below):
    hook_file(warm, warm.work, DENY)
    assert denial("codex", call("codex", command_event("codex", "ls"), cwd=below))


def test_so_is_the_command_line(world, below):
    hook_file(world, world.work, DENY)
    assert world.cli("emit", SHELL, "command=ls", cwd=below).returncode == 2


async def test_an_embedders_workspace_stays_as_it_is(world, below):
    hook_file(world, world.work, DENY)
    async with world.session():
        assert await run_shell(world.host.session(below))


async def test_nothing_above_the_repository_is_read(world, session):
    hook_file(world, world.root, DENY)
    assert await run_shell(session())


async def test_a_file_above_needs_its_own_trust(world, session):
    path = hook_file(world, world.work, DENY, trusted=False)
    assert await run_shell(session()) and f"hooks trust '{path}'" in world.reported


def test_trust_in_a_subfolder_names_the_file_above(world, below, monkeypatch):
    path = hook_file(world, world.work, DENY, trusted=False)
    monkeypatch.chdir(below)
    with pytest.raises(HostError, match=f"hooks trust '{path}'"):
        cli("hooks", "trust")


async def test_the_nearest_file_keeps_its_ids(world, below, session):
    for folder in (world.work, below.parent, below):
        hook_file(world, folder, "true")
    hooks = {hook.id: hook.path for hook in session().hooks}
    assert hooks == {
        f"config:{SHELL}:{n}": f"{folder}/.kward/hooks.json"
        for n, folder in enumerate((below, below.parent, world.work), 1)
    }


async def test_lxz_files_of_one_name_have_ids_of_their_own(world, below, session):
    above = lxz(world, says({"action": "continue"}))
    cli("hooks", "trust", world.write(below / ".lxz/hooks/a.json", above.read_bytes()))
    nearest, other = ran(await run_shell(session()))
    assert nearest == "lxz:a.json" != other


async def test_it_runs_in_its_own_folder_and_sees_paths_from_there(world, session):
    world.write(world.work / "keep", "#!/bin/sh\ncat >seen")
    hook_file(world, world.work, "./keep", "file_change_before")
    await session().check_tool("write_file", {"path": "a.txt", "content": ""})
    seen = json.loads((world.work / "seen").read_text())
    assert (seen["workspace"]["root"], seen["payload"]["path"]) == (str(world.work), "apps/api/a.txt")


@pytest.mark.parametrize("match", [{"path": "api/*.env"}, {"writes": "api/*.env"}])
async def test_its_globs_start_from_its_own_folder(world, below, session, match):
    hook_file(world, below.parent, {"command": DENY, "match": match}, "file_change_before")
    outcomes = [await session().check_tool("write_file", {"path": path, "content": ""}) for path in ("a.env", "a.txt")]
    assert [outcome.allowed for outcome in outcomes] == [False, True]


async def test_a_path_that_it_changes_is_relative_to_its_own_folder(world, session):
    reply = {"decision": "modify", "payload": {"arguments": {"path": "apps/api/b.txt"}}}
    hook_file(world, world.work, says(reply), "tool_call_before")
    outcome = await session().check_tool("write_file", {"path": "a.txt", "content": ""})
    assert outcome.payload["arguments"]["path"] == "b.txt"


async def test_a_worktree_inside_the_repository_gets_its_hooks(world, below, session):
    world.write(below / ".git", "gitdir: elsewhere")
    hook_file(world, world.work, DENY)
    assert not await run_shell(session())


async def test_a_watching_host_follows_a_file_above(world, session):
    opened = session()
    hook_file(world, world.work, DENY)
    await until(lambda: opened.hooks)
