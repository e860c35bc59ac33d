"""Plugin folders that are too large to search on every call."""

from contextlib import asynccontextmanager

import pytest
import watchfiles

from kward_host.base.limits import FILES_SEARCHED_OFTEN
from kward_host.generations.inputs.scanner import Scanner
from kward_host.generations.watching import spot_check
from kward_host.generations.watching.file_events import FileEvents
from support.world import SHELL, shell, until


def guard(word, order=100):
    return f'Kward.plugin {{ |p| p.hook("{SHELL}", order: {order}) {{ |_, ctx| ctx.deny({word}) }} }}'


@pytest.fixture
def watched(monkeypatch):
    """Grows each time that the watcher has found nothing to do, and waits for events."""
    waits, wait = [], FileEvents.wait
    monkeypatch.setattr(FileEvents, "wait", lambda *given: waits.append(1) or wait(*given))
    return waits


@pytest.fixture
def large(world, watched):
    for number in range(FILES_SEARCHED_OFTEN):
        world.plugin(f"big/data/{number}.json", "1")
    world.plugin("big/deep/word.rb", "WORD = 'old'")
    world.plugin("big/deep/by_child.json", "")
    world.plugin("big/words/a.yml", "")
    world.plugin("small/deep/by_child.json", "")
    world.plugin("vendor/notes.txt", "")
    world.plugin("later/notes.txt", "")
    world.write("elsewhere/notes.txt", "")
    (world.plugins / "linked").symlink_to(world.root / "elsewhere")
    source = """
        require_relative "deep/word"
        BY_CHILD = `cat #{__dir__}/deep/by_child.json #{__dir__}/new/*.json 2>/dev/null`
        SMALL = `cat #{__dir__}/../small/deep/by_child.json`
        LISTED = Dir["#{__dir__}/words/*.yml"].map { File.read(_1) }.join
        OUTSIDE = (File.read("outside.txt") rescue "")
    """
    world.plugin("big/plugin.rb", source + guard("WORD + BY_CHILD + SMALL + LISTED + OUTSIDE"))

    @asynccontextmanager
    async def opened():
        async with world.session(watch=True) as session:
            await until(lambda: len(watched) > 1)  # The first wait for events is followed by one more scan.
            yield session

    return opened


@pytest.fixture
def no_events(monkeypatch):
    def silent(*_folders, stop_event, **_options):
        while not stop_event.wait(0.05):
            yield set()

    monkeypatch.setattr(watchfiles, "watch", silent)


def save_config(world):
    world.guard("""echo '{"decision": "deny", "message": "new"}'""", order=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda world: world.plugin("big/plugin.rb", guard("'new'")), "new"),
        (lambda world: world.plugin("big/deep/word.rb", "WORD = 'new'"), "new"),
        (lambda world: world.plugin("first.rb", guard("'new'", 1)), "new"),
        (lambda world: world.plugin("later/plugin.rb", guard("'new'", 1)), "new"),
        (lambda world: world.plugin("fresh/plugin.rb", guard("'new'", 1)), "new"),
        (lambda world: world.write("elsewhere/plugin.rb", guard("'new'", 1)), "new"),
        (lambda world: world.write(world.work / "outside.txt", "er"), "older"),
        (save_config, "new"),
        (lambda world: world.plugin("big/words/b.yml", "er"), "older"),
        (lambda world: world.plugin("small/deep/by_child.json", "er"), "older"),
        (lambda world: world.plugin("vendor/plugin.rb", guard("'new'", 1)), "new"),
    ],
    ids=[
        *("plugin", "helper", "new file", "new entry", "new folder", "behind a link", "looked for", "config"),
        *("in a listed folder", "unread in a small plugin", "named vendor"),
    ],
)
async def test_a_guard_counts_from_its_save_with_no_event(world, large, no_events, change, message):
    async with large() as session:
        assert (await shell(session)).message == "old"
        change(world)
        await session.catch_up()
        assert (await shell(session)).message == message


async def test_a_call_searches_nothing_while_nothing_changes(world, large, no_events, monkeypatch):
    async with large() as session:
        sizes, scan = [], Scanner.scan
        monkeypatch.setattr(Scanner, "scan", lambda *given: sizes.append((found := scan(*given)).search.size) or found)
        await session.catch_up()
        assert not any(sizes)
        world.plugin("first.rb", guard("'new'", 1))
        await session.catch_up()
        assert max(sizes) > FILES_SEARCHED_OFTEN


@pytest.mark.parametrize("name", ["big/deep/by_child.json", "big/new/a.json"])
async def test_a_source_that_only_a_child_reads_counts_from_its_event(world, large, name):
    async with large() as session:
        world.plugin(name, "er")
        await until(lambda: "Reloaded" in world.reported)
        assert (await shell(session)).message == "older"


async def test_with_no_events_it_counts_from_the_next_whole_search(world, large, no_events, monkeypatch):
    monkeypatch.setattr(spot_check, "WHOLE_SEARCH_SECONDS", 0.5)
    async with large() as session:
        world.plugin("big/deep/by_child.json", "er")
        await until(lambda: "Reloaded" in world.reported)
        assert (await shell(session)).message == "older"
