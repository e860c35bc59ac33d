import asyncio
import itertools
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from kward_host import HostError
from kward_host.base.config import Document, Settings
from kward_host.base.home import Home
from kward_host.plugins.services import updating
from kward_host.plugins.services.storage import Storage
from kward_host.plugins.services.stores.address import named_address
from kward_host.plugins.services.stores.choice import HostStores
from support.world import SHELL, shell, until

ALIKE = [None, 1, 1.0, True, "1", 0, -0.0, False, {}, [], {"a": 1, "b": [None]}, {"b": [None], "a": 1}, 10**40, "é\0"]


@pytest.fixture
def pair(world, store):
    """The same storage, as two processes have it."""
    address = named_address(Document("config", {}), Settings(storage=store and store.url))
    hosts = [HostStores(Home.of_user()) for _ in range(2)]
    yield [Storage(host.at(address).open("plugin", "a")) for host in hosts]
    for host in hosts:
        host.close()


@pytest.fixture
def configured(world, store):
    world.config(kward_host={"storage": store and store.url})


def test_a_change_to_a_value_that_looks_alike_is_noticed(pair):
    ours, theirs = pair
    for before, after in itertools.pairwise(ALIKE):
        seen = []

        def change(old, seen=seen, after=after):
            seen.append(old)
            if len(seen) == 1:
                theirs.put("k", after)
            return [old]

        ours.put("k", before)
        assert repr(ours.update("k", change)) == repr(theirs.get("k")) == repr([after])
        assert repr(seen) == repr([before, after])


def test_the_other_calls_are_the_same_in_both_stores(pair):
    ours, theirs = pair
    assert ours.is_empty and ours.delete("k") is None
    assert ours.put("k", {"a": 1e100}) == theirs.get("k") and not theirs.is_empty
    assert (theirs.delete("k"), ours.get("k")) == ({"a": 1e100}, None)
    assert [each.claim(key, 2) for each, key in zip(pair * 3, "zzyxzx", strict=True)] == [1, 0, 1, 1, 1, 0]


def test_a_stuck_update_holds_up_no_other(pair):
    began, go_on = threading.Event(), threading.Event()

    def stuck(old):
        began.set()
        go_on.wait()
        return (old or 0) + 10

    with ThreadPoolExecutor() as pool:
        slow = pool.submit(pair[0].update, "n", stuck)
        began.wait()
        counts = [each.update("n", lambda old: (old or 0) + 1) for each in pair]
        go_on.set()
        assert (counts, slow.result()) == ([1, 2], 12)


def test_a_slow_update_gets_through_a_stream_of_quick_ones(pair):
    done = threading.Event()

    def stream():
        while not done.is_set():
            pair[1].update("n", lambda old: (old or 0) + 1)

    with ThreadPoolExecutor(8) as pool:
        for _ in range(8):
            pool.submit(stream)
        try:
            for _ in range(3):
                pair[0].update("n", lambda old: time.sleep(0.05) or (old or 0) + 10**6)
        finally:
            done.set()
    assert pair[0].get("n") // 10**6 == 3


def test_a_block_that_defeats_itself_gives_up(pair, monkeypatch):
    monkeypatch.setattr(updating, "LOCK_SECONDS", 0.1)
    with pytest.raises(HostError, match=r"gave up on n.*do not write that key inside it"):
        pair[0].update("n", lambda old: pair[0].put("n", (old or 0) + 1))


async def test_concurrent_hooks_count_each_call(world, either, configured):
    either(
        f'p.hook("{SHELL}") {{ |_, ctx| ctx.deny(p.host.storage.update("n") {{ |old| (old || 0) + 1 }}.to_s) }}',
        f'p.hook("{SHELL}")(lambda _, ctx: ctx.deny(str(p.host.storage.update("n", lambda old: (old or 0) + 1))))',
    )
    async with world.session() as session:
        outcomes = await asyncio.gather(*(shell(session) for _ in range(200)))
    assert sorted(int(outcome.message) for outcome in outcomes) == list(range(1, 201))


async def test_an_error_or_a_bad_value_changes_nothing(world, either, configured):
    either(
        """s = p.host.storage
           p.command("go") do |_, ctx|
             s.put("k", [1])
             tries = [-> { s.update("k") { |old| old << 2; raise StopIteration } }, -> { s.update("k") { Float::NAN } },
                      -> { s.update("k") }, -> { s.update("../k") { 1 } }]
             failed = tries.count { |try| try.call && false rescue true }
             ctx.result(data: [failed, s.update("k") { |old| old << 3 }])
           end""",
        """
        s = p.host.storage
        @p.command("go")
        def go(_, ctx):
            s.put("k", [1])
            failed = 0
            for key, change in [("k", lambda old: old.append(2) or 1 / 0), ("k", lambda _: float("nan")), ("k", 1), ("../k", str)]:
                try:
                    s.update(key, change)
                except Exception:
                    failed += 1
            return ctx.result(data=[failed, s.update("k", lambda old: [*old, 3])])
        """,
    )
    async with world.session() as session:
        assert (await session.run_command("go")).data == [4, [1, 3]]


async def test_ruby_updates_a_scope_and_keeps_its_symbols(world, configured):
    world.ruby(
        """s = p.host.storage.scoped("one")
           p.command("go") do
             Array.new(8) { Thread.new { s.update(:k) { |old| { kind: :a, n: old ? old[:n] + 1 : 1 } } } }.each(&:join)
             s.update(:k) { break }
             s.get(:k) == { kind: :a, n: 8 } && p.host.storage.get(:k).nil?
           end""",
        id="a",
    )
    async with world.session() as session:
        assert (await session.run_command("go")).message == "true"
        await until(lambda: not world.host.generation.ruby.process.updates)


async def test_a_shim_that_dies_leaves_no_update_in_line(world):
    world.ruby(
        """p.command("die") { 40.times { Thread.new { p.host.storage.update("n") { sleep } } }; sleep 0.3; exit!(1) }
           p.command("count") { p.host.storage.update("n") { 1 } }""",
        id="a",
    )
    async with world.session() as session:
        with pytest.raises(HostError):
            await session.run_command("die")
        assert (await asyncio.wait_for(session.run_command("count"), 10)).message == "1"


@pytest.mark.parametrize(
    ("code", "is_reported"),
    [
        ('p.host.storage.update("n") { 1 }', True),
        ('p.host.storage.scoped("a").update(k, &b)', True),
        ('s.update("n") do 1 end', True),
        ("counts.update(other) { |_, a, b| a + b }", False),
        ('counts.update("a" => 1) { |_, a, b| a + b }', False),
    ],
)
def test_check_says_that_kward_lacks_it(world, code, is_reported):
    file = world.ruby(f'p.command("go") {{ {code} }}', id="a")
    assert ("Kward has no storage.update" in world.cli("check", file).stdout) == is_reported
