"""While something that may hold a guard does not load, what it could have stopped is denied."""

import json

import pytest

from kward_host import HostError
from support.calling import CLIENTS, denial, run
from support.world import SHELL, ran, shell

BROKEN = {"g.rb": "Kward.plugin { |p| p.hook(", "g.py": "import no_such_library"}


@pytest.mark.parametrize("name", BROKEN)
async def test_a_broken_plugin_denies_each_event_that_can_stop_and_no_other(world, name):
    path = world.plugin(name, BROKEN[name])
    world.python('p.command("hello")(lambda: "Hello."); p.hook("turn_end", id="other")(lambda: None)')
    async with world.session(events={"deploy_before": {}}) as session:
        for event in (SHELL, "turn_start", "git_commit_before", "deploy_before", "never_declared"):
            outcome = await session.emit(event, {"command": "ls"})
            assert not outcome.allowed and f"{path}:1" in outcome.message and f"disable {path}" in outcome.message
        assert ran(await session.emit("turn_end")) == ["other"]
        assert (await session.run_command("hello")).message == "Hello."
        assert [hook.id for hook in session.hooks] == ["other"]


async def test_a_guard_that_did_load_gives_its_own_reason(world):
    world.plugin("g.py", "def (")
    world.python('p.hook("shell_command_before")(lambda e, ctx: ctx.deny("Mine."))', "z.py")
    assert (await world.emit()).message == "Mine."


async def test_the_way_out_applies_at_once_and_a_mend_at_the_reload(world):
    path = world.plugin("g.py", "def (")
    async with world.session() as session:
        world.cli("hooks", "disable", path)
        assert await shell(session)
        world.cli("hooks", "enable", path)
        assert not await shell(session)
        world.python("p.footer(print)", "g.py")
        await world.host.reload()
        assert await shell(session)


@pytest.mark.parametrize("strict", [None, True])
async def test_a_new_broken_file_denies_from_the_reload_on(world, strict):
    world.config(kward_host={"strict": strict})
    async with world.session() as session:
        world.plugin("new.py", "def (")
        await world.host.reload()
        assert "new.py:1" in (await shell(session)).message


async def test_strict_false_gives_kwards_behaviour(world):
    world.plugin("g.py", "def (")
    world.config(kward_host={"strict": False}, hooks={SHELL: [5]})
    assert await world.emit() and "g.py:1" in world.reported


async def test_a_malformed_entry_denies_only_its_own_event_until_it_is_disabled(world):
    world.config(hooks={"git_commit_before": [{"command": ["a"]}], "turn_end": [5]})
    assert await world.emit() and await world.emit("turn_end")
    assert "entry 1 is skipped" in (await world.emit("git_commit_before")).message
    world.cli("hooks", "disable", "config:git_commit_before:1")
    assert await world.emit("git_commit_before")


@pytest.mark.parametrize(("policy", "decision"), [({}, "deny"), ({"failure_policy": "warn"}, "warn")])
async def test_an_entry_with_an_invalid_pattern_denies_unless_it_has_chosen_a_policy(world, policy, decision):
    world.config(hooks={SHELL: [{"command": "true", "match": {"command_regex": "rm ("}} | policy]})
    assert (await world.emit(command="ls")).decision == decision


async def test_a_link_to_a_plugin_that_is_gone_denies(world):
    world.plugins.mkdir(parents=True)
    (world.plugins / "team").symlink_to(world.root / "gone")
    assert "which is missing" in (await world.emit()).message
    world.cli("hooks", "disable", world.plugins / "team")
    assert await world.emit()


async def test_a_file_that_is_enabled_again_while_a_reload_is_refused_stops_calls(world):
    back, other = world.python("p.footer(print)", "a.py"), world.python("p.footer(print)", "b.py")
    world.cli("hooks", "disable", back)
    async with world.session() as session:
        other.write_text("def (")
        world.cli("hooks", "enable", back)
        with pytest.raises(HostError, match="does not run yet"):
            await shell(session)


def test_emit_and_the_console_deny(world):
    world.plugin("g.py", "def (")
    assert world.cli("emit", SHELL, "command=ls").returncode == 2
    world.cli(input="!touch ran\n")
    assert not (world.work / "ran").exists()


def test_a_warm_host_denies_every_agent_until_a_save(warm):
    warm.plugin("g.py", "def (")
    for client in CLIENTS:
        answer = run("ls", client)
        assert "g.py:1" in denial(client, answer) and "hooks disable" not in denial(client, answer)
        assert "hooks disable" in json.dumps(answer)
    warm.python("p.footer(print)", "g.py")
    assert denial("codex", run("ls", "codex")) is None
