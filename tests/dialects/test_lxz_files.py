import asyncio
import json

import pytest

from kward_host import HostError
from kward_host.base.home import Home
from kward_host.dialects.lxz.files import list_hooks, save, toggle
from support.hook_files import all_files

HOOK = {"name": "a", "event": "BeforeToolCall", "command": "false", "args": [], "enabled": True, "timeout_secs": 5}


@pytest.fixture
def place(world):
    return Home.at(world.home), world.work


def test_a_saved_hook_is_trusted_and_stays_so(world, place):
    assert save(*place, HOOK) == HOOK | {"file": "a.json", "trusted": True}
    assert toggle(*place, "a", False) == HOOK | {"enabled": False, "file": "a.json", "trusted": True}
    [listed] = list_hooks(*place)
    assert save(*place, listed | {"command": "true"})["trusted"]
    assert json.loads((world.work / ".lxz/hooks/a.json").read_text()) == HOOK | {"enabled": False, "command": "true"}


def test_no_change_makes_a_foreign_file_trusted(world, place):
    save(*place, HOOK)
    world.write(world.work / ".lxz/hooks/a.json", json.dumps(HOOK | {"command": "foreign"}))
    world.write(world.work / ".lxz/hooks/other.json", json.dumps(HOOK | {"name": "b", "enabled": False}))
    for hook in list_hooks(*place):
        assert not toggle(*place, hook["name"], not hook["enabled"])["trusted"]
        assert not save(*place, hook)["trusted"]
    assert [hook["file"] for hook in list_hooks(*place)] == ["a.json", "other.json"]


def test_a_broken_file_is_listed_with_its_fault(world, place):
    world.write(world.work / ".lxz/hooks/a.json", "{")
    assert "a.json:1: invalid JSON" in list_hooks(*place)[0]["error"]


@pytest.mark.parametrize(
    ("change", "arguments", "words"),
    [
        (save, [HOOK | {"name": "../../b"}], '"name" must make'),
        (save, [HOOK | {"name": "b"}, "../b.json"], '"file" must make'),
        (save, [HOOK | {"name": "b"}, ".b.json"], '"file" must make'),
        (save, [HOOK | {"name": "b"}, 7], '"file" must make'),
        (save, [HOOK | {"name": "b"}, "a.json"], "holds the hook a"),
        (save, [HOOK, "b.json"], "in a.json already"),
        (save, [HOOK | {"name": "linked"}], "out of its folder"),
        (save, [HOOK | {"name": "stuck"}], "stuck.json cannot be written"),
        (save, [HOOK | {"timeout_secs": "5"}], '"timeout_secs"'),
        (save, [HOOK | {"handler": {"Agent": {}}}], "LXZ does not allow"),
        (save, [{"name": "a"}], 'lacks "event", "command"'),
        (save, [None], '"hook" cannot be used'),
        (toggle, ["agent", True], "LXZ does not allow"),
        (toggle, ["linked", False], "out of its folder"),
        (toggle, ["nobody", True], "no hook nobody"),
        (toggle, ["a", "false"], '"enabled"'),
    ],
)
def test_a_refused_change_names_its_cause_and_changes_nothing(world, place, change, arguments, words):
    save(*place, HOOK)
    save(*place, HOOK | {"name": "agent", "enabled": False, "handler": {"Agent": {}}})
    folder = world.work / ".lxz/hooks"
    (folder / "linked.json").symlink_to(world.write("outside.json", json.dumps(HOOK | {"name": "linked"})))
    (folder / ".stuck.json.draft").mkdir()
    before = all_files(world)
    with pytest.raises(HostError, match=words):
        change(*place, *arguments)
    assert all_files(world) == before


async def test_a_guard_never_lapses_while_it_is_saved(world, place):
    save(*place, HOOK)
    async with world.session():
        saving = asyncio.create_task(
            asyncio.to_thread(lambda: [save(*place, HOOK | {"args": [str(n)]}) for n in range(40)])
        )
        while not saving.done():
            assert world.host.session(world.work).hooks
            await asyncio.sleep(0)
        await saving
    assert not world.reported
