"""Send events from many tasks while the shim is killed, stopped and reloaded at random. Exits 1 if a promise broke."""

from __future__ import annotations

import argparse
import asyncio
import gc
import json
import os
import random
import signal
import sys
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import TextIO

from kward_host import Host, HostError, Session
from measuring import resident_megabytes, scratch_home, shim_pids

PLUGINS = {
    "guard.rb": """
Kward.plugin(id: "guard", version: "1", api: 1) do |plugin|
  started = false
  plugin.on_start { started = true }
  plugin.hook("shell_command_before", id: "log", order: 1, failure_policy: "warn") { nil }
  plugin.hook("shell_command_before", id: "guard", order: 3) do |event, ctx|
    ctx.deny("forbidden") if started && event[:command].include?("rm -rf")
  end
  plugin.hook("shell_command_before", id: "last", order: 4, failure_policy: "warn") { nil }
end
""",
    "between.py": """
from kward_host import Plugin
plugin = Plugin()
plugin.hook("shell_command_before", id="between", order=2, match={"command_regex": "7$"})(lambda: None)
""",
}
CONFIG = {"kward_host": {"hook_timeout_seconds": 0.5, "audit_files": 1000}}
HANG_SECONDS = 30
GROWTH = 1.1


class Chaos:
    def __init__(self, host: Host, seed: int, every: int, ids: TextIO) -> None:
        self.host = host
        self.random = random.Random(seed)
        self.every = every
        self.ids = ids  # In a file, or remembering them would look like a leak.
        self.counts: Counter[str] = Counter()
        self.reloads: set[asyncio.Task[None]] = set()

    async def send(self, session: Session, events: int) -> None:
        for number in range(events):
            if self.random.randrange(self.every) == 0:
                self.strike()
            forbidden = self.random.random() < 0.3
            command = f"{'rm -rf' if forbidden else 'ls'} {number}"
            try:
                async with asyncio.timeout(HANG_SECONDS):
                    outcome = await session.emit("shell_command_before", {"command": command})
            except TimeoutError:
                self.counts["hung"] += 1
                continue
            self.ids.write(outcome.event_id + "\n")
            self.counts["events"] += 1
            self.counts["forbidden"] += forbidden
            self.counts["forbidden and allowed"] += forbidden and outcome.allowed
            self.counts["harmless and denied"] += not forbidden and not outcome.allowed

    def strike(self) -> None:
        blow = self.random.choice(("kills", "stops", "reloads"))
        self.counts[blow] += 1
        if blow == "reloads":
            self.reloads.add(task := asyncio.create_task(self.reload()))
            task.add_done_callback(self.reloads.discard)
            return
        for pid in shim_pids():
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL if blow == "kills" else signal.SIGSTOP)

    async def reload(self) -> None:
        try:
            await self.host.reload()
        except HostError:
            self.counts["reloads refused"] += 1

    async def phase(self, tasks: int, events: int) -> tuple[float, int]:
        """Megabytes and open descriptors afterwards, with one fresh shim."""
        await asyncio.gather(*(self.send(self.host.session(), -(-events // tasks)) for _ in range(tasks)))
        await asyncio.gather(*self.reloads)
        await self.host.reload()
        gc.collect()
        return resident_megabytes(), len(os.listdir("/dev/fd"))


def unaudited(home: Path) -> int:
    missing = set((home / "ids").read_text().split())
    for path in (home / ".kward" / "logs").iterdir():
        with path.open() as log:
            missing -= {record["event_id"] for record in map(json.loads, log) if record["kind"] == "result"}
    return len(missing)


async def main(options: argparse.Namespace) -> int:
    with scratch_home(PLUGINS, CONFIG) as home:
        with (home / "ids").open("w") as ids:
            async with Host(home=home, on_diagnostic=lambda _: None) as host:
                chaos = Chaos(host, options.seed, options.every, ids)
                early = await chaos.phase(options.tasks, options.events // 5)
                late = await chaos.phase(options.tasks, options.events - options.events // 5)
        broken = {
            "forbidden and allowed": chaos.counts["forbidden and allowed"],
            "hung": chaos.counts["hung"],
            "unaudited": unaudited(home),
            "descriptors gained": max(late[1] - early[1], 0),
            "memory grew": int(late[0] > early[0] * GROWTH),
            "shims left": len(shim_pids()),
        }
    print(json.dumps({**chaos.counts, "megabytes": [round(early[0]), round(late[0])], **broken}, indent=2))
    return int(any(broken.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=int, default=100_000)
    parser.add_argument("--tasks", type=int, default=32)
    parser.add_argument("--every", type=int, default=1000, help="events between two blows, on average")
    parser.add_argument("--seed", type=int, default=1)
    sys.exit(asyncio.run(main(parser.parse_args())))
