"""The life cycle of a Kairo Code plugin."""

import asyncio
import json
import os
import shutil
import sys

import pytest

from kward_host import HostError
from kward_host.agent.conversation import Conversation
from kward_host.agent.prompt import Prompt, TurnOptions
from support.hook_files import activate, all_files, check, cli, plugin, run_shell, says, sh
from support.scripted_model import call
from support.world import until


def saying(world, word, **manifest):
    world.write("p/judge", f"#!/bin/sh\n{says({'decision': 'block', 'reason': word})}")
    return plugin(world, {"type": "command", "command": "${KAIRO_PLUGIN_ROOT}/judge"}, **manifest)


def copy_of(world):
    [folder] = (world.kward / "host/bundles/p").glob("*/hooks")
    return folder.parent


async def running(world):
    return (await check(world)).message


async def test_a_revision_cannot_be_activated_before_its_review(world):
    assert "Next: kward-host bundle review p" in cli("bundle", "install", saying(world, "one"))
    with pytest.raises(HostError, match="not been reviewed"):
        cli("bundle", "activate", "p")


async def test_a_review_shows_the_actions_and_runs_none(world):
    cli("bundle", "install", saying(world, "one"))
    assert "${KAIRO_PLUGIN_ROOT}/judge" in cli("bundle", "review", "p") and await running(world) is None


async def test_the_reviewed_copy_runs_and_not_the_folder(world):
    activate(saying(world, "one"))
    saying(world, "two")
    assert await running(world) == "one"


async def test_a_new_revision_waits_for_its_own_review(world):
    activate(saying(world, "one"))
    cli("bundle", "install", saying(world, "two"))
    with pytest.raises(HostError, match="not been reviewed"):
        cli("bundle", "activate", "p")
    [listed] = json.loads(cli("bundle", "list", "--json"))
    assert not listed["reviewed"] and listed["active"] != listed["installed"] and await running(world) == "one"


def test_a_review_names_the_files_that_changed(world):
    activate(saying(world, "one"))
    assert "judge program changed" in " ".join(activate(saying(world, "two"))[1].split())


async def test_a_rollback_returns_to_what_ran_before_an_activation_or_a_disable(world):
    activate(saying(world, "one"))
    activate(saying(world, "two"))
    for step, expected in (("rollback", "one"), ("disable", None), ("rollback", "one")):
        cli("bundle", step, "p")
        assert await running(world) == expected
    with pytest.raises(HostError, match="No earlier revision"):
        cli("bundle", "rollback", "p")


async def test_a_removed_bundle_leaves_nothing(world):
    activate(saying(world, "one"))
    cli("bundle", "remove", "p")
    assert await running(world) is None and not os.listdir(world.kward / "host/bundles")
    assert "No bundles" in cli("bundle", "list")


def test_each_switch_is_audited(world):
    activate(saying(world, "one"))
    for step in ("disable", "rollback", "remove"):
        cli("bundle", step, "p")
    assert [r["kind"] for r in world.audit if r.get("hook_id") == "kairo:p"] == ["enable", "disable"] * 2


@pytest.mark.parametrize("how", ["changed", "added", "removed", "hooks", "gone"])
async def test_a_change_to_the_installed_copy_fails_closed_and_loudly(world, how):
    world.write("p/lib", "")
    activate(plugin(world, sh("touch ran")))
    copy = copy_of(world)
    async with world.session() as session:
        assert await run_shell(session)
        (world.work / "ran").unlink()
        name = {"added": "new", "hooks": "hooks/hooks.json"}.get(how, "lib")
        (copy / name).unlink(missing_ok=True)
        if how == "gone":
            shutil.rmtree(copy)
        elif how != "removed":
            (copy / name).write_text("{}")
        assert "Install the bundle again" in (await run_shell(session)).message
    assert not await check(world) and "every hook of p fails" in world.reported and not (world.work / "ran").exists()
    assert "damaged" in cli("bundle", "list")
    cli("bundle", "disable", "p")
    for step in ("review", "activate", "rollback"):
        before = all_files(world)
        with pytest.raises(HostError, match=str(copy if how == "gone" else copy / name)):
            cli("bundle", step, "p")
        assert all_files(world) == before
    activate(world.root / "p")
    assert await check(world) and (world.work / "ran").exists()


async def test_a_python_hook_does_not_change_its_bundle_by_importing(world):
    world.write("p/main.py", "import sibling")
    world.write("p/sibling.py", "")
    activate(
        plugin(world, *[{"type": "command", "command": sys.executable, "args": ["${KAIRO_PLUGIN_ROOT}/main.py"]}] * 2)
    )
    assert await check(world)


async def test_damaged_state_stops_the_host(world):
    activate(saying(world, "one"))
    copy_of(world).with_suffix(".json").write_text("{}")
    with pytest.raises(HostError, match="bundle disable p"):
        await check(world)
    cli("bundle", "disable", "p")
    assert await check(world)
    state = world.kward / "host/bundles.json"
    sound = json.loads(state.read_text())
    for damaged in (
        {},
        sound | {"version": 2},
        sound | {"bundles": {"../p": sound["bundles"]["p"]}},
        sound | {"bundles": {"p": 1}},
    ):
        state.write_text(json.dumps(damaged))
        with pytest.raises(HostError, match="damaged, or from a later version"):
            await check(world)


async def test_a_watching_host_follows_and_a_turn_keeps_its_snapshot(world):
    async def becomes(description):
        await until(lambda: [hook.path for hook in other.hooks] != before)
        assert (await run_shell(other)).message == description

    async with world.session(watch=True) as session:
        other, running = world.host.session(world.work), None
        for change, expected in (
            (lambda: activate(saying(world, "one")), "one"),
            (lambda: activate(saying(world, "two")), "two"),
            (lambda: cli("bundle", "rollback", "p"), "one"),
            (lambda: cli("bundle", "disable", "p"), None),
        ):
            before = [hook.path for hook in other.hooks]
            with session.one_turn():
                with session.one_turn():
                    change()
                    await becomes(expected)
                assert (await run_shell(session)).message == running
            assert (await run_shell(session)).message == (running := expected)


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("hooks/hooks.json", "{", r"p/hooks/hooks.json:1: invalid JSON"),
        ("hooks/hooks.json", '{"PreToolUse": []}', 'it needs {"hooks"'),
        ("hooks/hooks.json", '{"hooks": {"Stop": [{"matcher": "*", "command": "x"}]}}', "write it as"),
        ("hooks/hooks.json", '{"hooks": {"pretooluse": [{"hooks": [{}]}]}}', "Did you mean PreToolUse"),
        ("hooks/hooks.json", '{"hooks": {"Stop": [{"hooks": [\n{"type": "http"}]}]}}', "json:2: .*valid url"),
        ("hooks/hooks.json", json.dumps({"hooks": {"Stop": {"hooks": sh("x", timeout="5")}}}), '"timeout"'),
        (
            "hooks/hooks.json",
            json.dumps({"hooks": {"Stop": {"matcher": "a" * 1025, "hooks": sh("x")}}}),
            "at most 1024",
        ),
        (".kairo-plugin/plugin.json", '{"name": "../p"}', '"name" must be'),
        (".kairo-plugin/plugin.json", '{"name": "P"}', "cannot tell"),
        (".claude-plugin/plugin.json", '{"version": "^1.2"}', '"version" must be exact'),
        ("link", "../outside", "link out of the bundle"),
        ("link", "/nowhere", "link out of the bundle"),
        ("pipe", "", "no file, folder or link"),
        ("large", "", "over the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_refused_install_names_its_cause_and_changes_nothing(world, file, text, words):
    activate(source := saying(world, "one"))
    if file == "link":
        (source / file).symlink_to(text)
    elif file == "pipe":
        os.mkfifo(source / file)
    else:
        world.write(source / file, text)
    before = all_files(world)
    if file == "large":
        os.truncate(source / file, 101 * 2**20)
    with pytest.raises(HostError, match=words):
        cli("bundle", "install", source)
    if file == "large":
        os.truncate(source / file, 0)
    assert all_files(world) == before


@pytest.mark.parametrize("step", ["review", "activate", "disable", "rollback", "remove"])
def test_a_name_cannot_leave_the_folder(world, step):
    activate(saying(world, "one"))
    with pytest.raises(HostError, match="No bundle is named"):
        cli("bundle", step, "..")
    assert copy_of(world).exists()


async def test_files_as_people_save_them_and_a_review_that_shows_them_as_text(world):
    source = plugin(world, sh("exit 2 # \x1b[2K\u202e"))
    hooks = source / "hooks/hooks.json"
    hooks.write_bytes(b"\xef\xbb\xbf" + hooks.read_bytes().replace(b", ", b",\r\n"))
    world.write("p/.git/HEAD", "")
    (source / "\x1b[2K").symlink_to("hooks")
    review = activate(source)[1]
    assert review.replace("\n", "").isprintable() and "exit 2" in review and ".git" not in review
    assert not await check(world)
    hooks.write_text(hooks.read_text("utf-8-sig").replace("{", '{"disableAllHooks": true, ', 1))
    activate(source)
    assert await check(world)


async def test_a_real_turn_stays_guarded_by_a_bundle_that_is_disabled_meanwhile(world, model):
    def disable(_request):
        cli("bundle", "disable", "p")
        asyncio.run_coroutine_threadsafe(world.host.reload(), loop).result()
        return call("list_directory", path=".")

    loop = asyncio.get_running_loop()
    activate(saying(world, "Guarded."))
    model.script(disable, "done", call("list_directory", path="."), "done")
    async with world.session() as session:
        conversation = Conversation(session)
        for _ in range(2):
            await conversation.turn(Prompt("go"), lambda *_: None, TurnOptions())
    assert ["Guarded." in result for result in model.results] == [True, False]
