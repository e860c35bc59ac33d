"""Scratch homes, timing, and the bare round trip that is the unit of most rows."""

from __future__ import annotations

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
import msgpack

Work = Callable[[], Awaitable[object]]

CLI = str(Path(sys.executable).with_name("kward-host"))
RUBY = os.environ.get("KWARD_HOST_RUBY") or shutil.which("ruby") or "ruby"
_ECHO = """
require "msgpack"
$stdout.sync = true
MessagePack::Unpacker.new($stdin.binmode).each { |_event| $stdout.write([1, nil].to_msgpack) }
"""


@dataclass(frozen=True)
class Sample:
    median: float
    p99: float

    @classmethod
    def of(cls, values: list[float]) -> Sample:
        return cls(statistics.median(values), sorted(values)[int(len(values) * 0.99)])


async def side_by_side(works: list[Work], rounds: int, each: int, rest_seconds: float = 0) -> list[Sample]:
    """Seconds for one run of each work. They take turns, so that a machine's drift touches all alike.

    The rest before each run lets what the last one left running end, so that it does not slow the next.
    """
    times: list[list[float]] = [[] for _ in works]
    for number in range(rounds + 1):
        for work, taken in zip(works, times, strict=True):
            for _ in range(each):
                if rest_seconds:
                    await anyio.sleep(rest_seconds)
                started = time.perf_counter()
                await work()
                if number:  # The first round only warms up.
                    taken.append(time.perf_counter() - started)
    return [Sample.of(taken) for taken in times]


@asynccontextmanager
async def bare_round_trip(event: Mapping[str, Any]) -> AsyncIterator[Work]:
    if subprocess.run([RUBY, "-e", "require 'msgpack'"], capture_output=True).returncode:
        sys.exit(f"The baseline needs the msgpack gem in {RUBY}. Run: gem install msgpack")
    async with await anyio.open_process([RUBY, "-e", _ECHO], stderr=None) as ruby:
        stdin, stdout = ruby.stdin, ruby.stdout
        assert stdin and stdout

        async def trip() -> object:
            await stdin.send(msgpack.packb(event))
            return msgpack.unpackb(await stdout.receive())

        yield trip


@contextmanager
def scratch_home(plugins: Mapping[str, str], config: Mapping[str, Any] | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="kward-bench-") as folder:
        kward = Path(folder, ".kward")
        (kward / "plugins").mkdir(parents=True)
        (kward / "config.json").write_text(json.dumps(config or {}))
        for name, source in plugins.items():
            (kward / "plugins" / name).write_text(source)
        yield Path(folder)


def environment(home: Path) -> dict[str, str]:
    left_out = ("KWARD_CONFIG_PATH", "CODEX_HOME", "CLAUDE_CONFIG_DIR", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if name not in left_out}
    return inherited | {"HOME": str(home), "KWARD_HOST_RUBY": RUBY}


def program(*argv: str, **options: Any) -> Work:
    async def run() -> object:
        return subprocess.run(argv, check=True, capture_output=True, **options)

    return run


def shim_pids() -> list[int]:
    listing = subprocess.run(["ps", "-A", "-ww", "-o", "pid=,ppid=,args="], capture_output=True, text=True).stdout
    rows = (line.split(maxsplit=2) for line in listing.splitlines())
    return [int(row[0]) for row in rows if int(row[1]) == os.getpid() and row[-1].endswith("main.rb")]


def resident_megabytes() -> float:
    """Of this process and its shim."""
    pids = ",".join(map(str, (os.getpid(), *shim_pids())))
    listing = subprocess.run(["ps", "-o", "rss=", "-p", pids], capture_output=True, text=True).stdout
    return sum(map(int, listing.split())) * 1024 / 1e6
