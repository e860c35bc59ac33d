"""Measure each row beside its baseline. `docs/speed.md` has the method and the figures."""

from __future__ import annotations

import argparse
import asyncio
import json
import os
import subprocess
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import editing
import stacks
import warm_hosts
from kward_host import Host
from measuring import CLI, RUBY, Work, bare_round_trip, environment, program, scratch_home, side_by_side
from rows import Row, print_table, timed


class Bench:
    """Each of GROUPS is a method, which measures that group's rows."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.rounds = options.rounds
        self.events = options.events

    @asynccontextmanager
    async def host(self, plugins: Mapping[str, str], config: Any = None, codec: str = "gem") -> AsyncIterator[Host]:
        with (
            scratch_home(plugins, config) as home,
            patch.dict(os.environ, KWARD_HOST_CODEC=codec, KWARD_HOST_RUBY=RUBY),
        ):
            async with Host(home=home, on_diagnostic=lambda diagnostic: sys.exit(str(diagnostic))) as host:
                yield host

    async def emitter(self, host: Host, hooks: int, payload: Any = stacks.SMALL) -> Work:
        session = host.session()
        outcome = await session.emit(stacks.EVENT, payload)
        assert [run.decision for run in outcome.trace] == ["allow"] * hooks, outcome.trace
        return lambda: session.emit(stacks.EVENT, payload)

    async def in_round_trips(self, work: str, plugins: Any, hooks: int, target: float, codec: str = "gem") -> Row:
        async with self.host(plugins, codec=codec) as host, bare_round_trip(stacks.envelope(stacks.SMALL)) as trip:
            ours, theirs = await side_by_side([await self.emitter(host, hooks), trip], self.rounds, 200)
        return timed(work, ours, "RT", theirs, target)

    async def ruby(self) -> list[Row]:
        return [
            await self.in_round_trips("10 Ruby hooks, msgpack gem", stacks.TEN, 10, 3.5),
            await self.in_round_trips("10 Ruby hooks, no gem", stacks.TEN, 10, 6.5, "plain"),
            await self.in_round_trips("1 Ruby hook", {"one.rb": stacks.ruby_hooks(1)}, 1, 2.5),
        ]

    async def python(self) -> list[Row]:
        return [
            await self.in_round_trips("10 async Python hooks", {"a.py": stacks.python_hooks(10, "async def")}, 10, 3),
            await self.in_round_trips("10 plain Python hooks", {"a.py": stacks.python_hooks(10, "def")}, 10, 4.5),
        ]

    async def selectors(self) -> list[Row]:
        async with self.host(stacks.TEN) as few, self.host(stacks.TEN | stacks.OTHERS) as many:
            works = [await self.emitter(many, 10), await self.emitter(few, 10)]
            ours, theirs = await side_by_side(works, self.rounds, 200)
        return [
            await self.in_round_trips("50 command_regex hooks, none matching", stacks.REGEXPS, 0, 1.5),
            timed("1,000 more hooks on other events", ours, "without them", theirs, 1.1),
        ]

    async def large(self) -> list[Row]:
        small, big = stacks.large(200), stacks.large(2000)
        async with self.host(stacks.TEN) as host, bare_round_trip(stacks.envelope(small)) as trip:
            works = [await self.emitter(host, 10, small), trip, await self.emitter(host, 10, big)]
            ours, theirs, tenfold = await side_by_side(works, self.rounds, 20)
        return [
            timed("200 KB event, 10 Ruby hooks", ours, "RT of that event", theirs, 2),
            timed("2 MB event, 10 Ruby hooks", tenfold, "the 200 KB event", ours, 12),
        ]

    async def command(self) -> list[Row]:
        spawn = program("sh", "-c", "cat >/dev/null", input=json.dumps(stacks.envelope(stacks.SMALL)).encode())
        async with self.host({}, {"hooks": {stacks.EVENT: ["sh -c 'cat >/dev/null'"]}}) as host:
            ours, theirs = await side_by_side([await self.emitter(host, 1), spawn], self.rounds, 20)
        return [timed("a command hook", ours, "subprocess.run", theirs, 1.3)]

    async def sessions(self) -> list[Row]:
        events = 640

        async def repeat(emit: Work, times: int) -> None:
            for _ in range(times):
                await emit()

        async with self.host(stacks.TEN) as host:
            emitters = [await self.emitter(host, 10) for _ in range(32)]
            works: list[Work] = [
                lambda: asyncio.gather(*(repeat(emit, events // 32) for emit in emitters)),
                lambda: repeat(emitters[0], events),
            ]
            ours, theirs = await side_by_side(works, self.rounds, 1)
        rates = events / ours.median, events / theirs.median
        return [Row("32 sessions at once", rates[0], None, "one session", rates[1], 2, "events/s", at_least=True)]

    async def storage(self) -> list[Row]:
        state = {"values": {f"key{n}": {"count": n, "name": f"item {n}", "tags": ["a", "b"]} for n in range(10_000)}}
        with scratch_home(stacks.COUNTER) as home, patch.dict(os.environ, KWARD_HOST_RUBY=RUBY):
            file, plain_file = home / ".kward/plugin_state/counter/state.json", home / "plain.json"
            file.parent.mkdir(parents=True)
            file.write_text(json.dumps(state))

            async def dump_and_write() -> None:
                with open(home / "draft", "w") as draft:
                    draft.write(json.dumps(state, indent=2))
                    draft.flush()
                    os.fsync(draft.fileno())
                os.replace(home / "draft", plain_file)

            async with Host(home=home) as host:
                works = [partial(host.session().run_command, "count"), dump_and_write]
                ours, theirs = await side_by_side(works, self.rounds, 1)
            assert json.loads(file.read_text())["values"] == state["values"] | {"count": self.rounds + 1}
        return [timed("a storage write with 10,000 keys", ours, "dump and write that JSON", theirs, 1.5)]

    async def reload(self) -> list[Row]:
        return await editing.reloads(self.rounds)

    async def save(self) -> list[Row]:
        return await editing.saves(self.rounds)

    async def cold(self) -> list[Row]:
        with scratch_home({"one.rb": stacks.ruby_hooks(1)}) as home:
            works = [
                program(CLI, "emit", stacks.EVENT, "command=ls", env=environment(home)),
                program(sys.executable, "-c", "import pydantic, anyio, structlog, msgpack"),
                program(CLI, "--version"),
                program(sys.executable, "-c", "pass"),
            ]
            emit, imports, version, bare = await side_by_side(works, self.rounds, 1)
        return [
            timed("kward-host emit from cold", emit, "Python with 4 imports", imports, 1.5),
            timed("kward-host --version", version, "bare Python", bare, 5),
        ]

    async def agent(self) -> list[Row]:
        return await warm_hosts.hook_calls(self.rounds)

    async def rival(self) -> list[Row]:
        return await warm_hosts.beside_cc_safety_net(self.rounds)

    async def files(self) -> list[Row]:
        return await warm_hosts.with_many_files(self.rounds, self.options.idle_seconds)

    async def workspaces(self) -> list[Row]:
        return await warm_hosts.idle_workspaces(self.options.workspaces)

    async def memory(self) -> list[Row]:
        argv = [sys.executable, str(Path(__file__).with_name("memory.py")), str(self.events)]
        early, late = json.loads(subprocess.run(argv, check=True, stdout=subprocess.PIPE).stdout)
        return [
            Row("memory, host and shim, 20 plugins", late, None, "the limit", 100, 1, "MB"),
            Row(f"memory after {self.events:,} events", late, None, "after a tenth of them", early, 1.05, "MB"),
        ]


GROUPS = (
    *("ruby", "python", "selectors", "large", "command", "sessions", "storage", "reload", "save", "cold"),
    *("agent", "rival", "files", "memory", "workspaces"),
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS, help="measure these groups of rows")
    parser.add_argument("--rounds", type=int, default=30, help="turns that a row and its baseline take (30)")
    parser.add_argument("--events", type=int, default=1_000_000, help="events for the memory rows (a million)")
    parser.add_argument("--idle-seconds", type=float, default=60, help="how long an idle host is timed (60)")
    parser.add_argument("--workspaces", type=int, default=20, help="idle workspaces for their memory row (20)")
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")
    options = parser.parse_args()
    bench = Bench(options)
    groups: list[Callable[[], Awaitable[list[Row]]]] = [getattr(bench, name) for name in options.only]

    async def measure() -> list[Row]:
        return [row for group in groups for row in await group()]

    rows = asyncio.run(measure())
    if options.json:
        print(json.dumps([asdict(row) | {"ratio": row.ratio, "met": row.met} for row in rows], indent=2))
    else:
        print_table(rows)


if __name__ == "__main__":
    main()
