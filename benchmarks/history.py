"""Search a full audit log, beside the time that jq takes to read it, and time decisions meanwhile."""

from __future__ import annotations

import asyncio
import json
import random
import re
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import cycle
from pathlib import Path
from statistics import median, quantiles

import httpx

import stacks
from kward_host import Host
from kward_host.base.clock import timestamp
from kward_host.base.limits import AUDIT_FILE_BYTES, MIB
from measuring import CLI, environment, scratch_home
from serve import HEADERS, serving

FILES = 20
ROUNDS = 5
QUERY_TARGET, DECISION_TARGET = 0.1, 1.5
_START = datetime(2026, 1, 1, tzinfo=UTC)
_COMMANDS = {"ls": 80, "git push -f origin main": 2, "rm -rf /work": 2, "npm publish": 1}
_DAY = {"since": "2026-01-03T07:13:21Z", "until": "2026-01-04T09:00:00Z"}
# A filter that nothing fits is the slowest, since the search cannot end early.
_FILTERS: list[dict[str, str]] = [
    {},
    {"decision": "deny"},
    {"decision": "cancelled"},
    {"hook": "git"},
    {"hook": "git", "decision": "ask"},
    {"id": "ffffffffff"},
    {"session": "nobody"},
    {"workspace": "/nowhere"},
    {"text": "not in any message"},
    {"session": "session-7", "decision": "ask", **_DAY},
    {"session": "session-", "decision": "cancelled"},
]


async def real_calls(home: Path) -> list[str]:
    """The lines that a real host writes for each command, with all rules and two Ruby hooks."""
    log, calls = home / ".kward/logs/hooks.jsonl", []
    async with Host(home=home) as host:
        session = host.session(home)
        for command in _COMMANDS:
            session.id = "SESSION"
            await session.check_tool("run_shell_command", {"command": command})
            calls.append(log.read_text())
            log.unlink()
    return calls


def fill_log(home: Path) -> int:
    """Those calls again and again, with new ids, times and sessions. Returns their number."""
    calls, chance, count = asyncio.run(real_calls(home)), random.Random(1), 0
    for number in range(FILES):
        with (home / f".kward/logs/hooks-{number + 1}.jsonl").open("w") as file:
            while file.tell() < AUDIT_FILE_BYTES - MIB // 100:
                [call], count = chance.choices(calls, list(_COMMANDS.values())), count + 1
                for old in set(re.findall(r"hookevt_\w+", call)):
                    call = call.replace(old, f"hookevt_{chance.getrandbits(96):024x}")
                moment = timestamp(_START + timedelta(seconds=5 * count))
                call = re.sub(r'(?<="timestamp":")[^"]+', moment, call)
                file.write(call.replace("SESSION", f"session-{count // 300}"))
    return count


def seconds_of(work: Callable[[], object], rounds: int = ROUNDS) -> float:
    times = []
    for _ in range(rounds):
        started = time.perf_counter()
        work()
        times.append(time.perf_counter() - started)
    return median(times)


def query_rows(home: Path, client: httpx.Client) -> Iterator[tuple[str, float]]:
    def command(*words: str) -> None:
        subprocess.run([CLI, "hooks", *words], env=environment(home), stdout=subprocess.DEVNULL, check=True)

    def options(wanted: dict[str, str]) -> list[str]:
        return [f"--{name}={value}" for name, value in wanted.items()]

    for name, words in (("hooks logs", ["logs"]), ("hooks logs --json", ["logs", "--json"])):
        yield name, max(seconds_of(partial(command, *words, *options(wanted))) for wanted in _FILTERS)
    yield "hooks stats", max(seconds_of(partial(command, "stats", *options(wanted))) for wanted in ({}, _DAY))
    yield "the page's rows", max(seconds_of(partial(ask, client, "history", wanted)) for wanted in _FILTERS)
    yield "the page's figures", max(seconds_of(partial(ask, client, "figures", wanted)) for wanted in ({}, _DAY))


def ask(client: httpx.Client, route: str, wanted: dict[str, str]) -> None:
    """Each question differs in its end, so that the server cannot answer from memory."""
    client.get(f"page/{route}", params={"until": timestamp(), **wanted} | _moved(wanted)).raise_for_status()


def _moved(wanted: dict[str, str]) -> dict[str, str]:
    later = timedelta(microseconds=random.randrange(10**6))
    return {"until": (datetime.fromisoformat(wanted["until"]) + later).isoformat()} if "until" in wanted else {}


def decision_times(client: httpx.Client, seconds: float) -> list[float]:
    event, end, times = stacks.envelope(stacks.SMALL), time.monotonic() + seconds, []
    while time.monotonic() < end:
        times.append(seconds_of(lambda: client.post("hooks/kward", json=event).raise_for_status(), 1))
        time.sleep(0.005)  # Or these calls would soon push the log that is searched out of its folder.
    return times


@contextmanager
def searching(url: str) -> Iterator[None]:
    """One query after another, for the length of the block."""
    done = threading.Event()

    def search() -> None:
        with httpx.Client(base_url=url, headers=HEADERS, trust_env=False, timeout=60) as client:
            for wanted in cycle(_FILTERS):
                if done.is_set():
                    return
                ask(client, "history", wanted)

    searcher = threading.Thread(target=search)
    searcher.start()
    try:
        yield
    finally:
        done.set()
        searcher.join()


def slowdown(url: str, client: httpx.Client) -> dict[str, float]:
    alone, beside = [], []
    for _ in range(ROUNDS):
        alone += decision_times(client, 2)
        with searching(url):
            beside += decision_times(client, 2)
    at_99 = quantiles(beside, n=100)[-1] / quantiles(alone, n=100)[-1]
    return {"median": round(median(beside) / median(alone), 2), "p99": round(at_99, 2)}


def main() -> None:
    if not shutil.which("jq"):
        sys.exit("This needs jq. Run: apt-get install jq, or brew install jq")
    config = {"kward_host": stacks.ALL_RULES["kward_host"] | {"audit_files": FILES + 2}}
    with scratch_home({"two.rb": stacks.ruby_hooks(2)}, config) as home:
        figures: dict[str, object] = {"calls": fill_log(home)}
        files = sorted((home / ".kward/logs").iterdir())
        jq = seconds_of(lambda: subprocess.run(["jq", "empty", *files], check=True), 3)
        build = partial(subprocess.run, [CLI, "hooks", "stats"], env=environment(home), stdout=subprocess.DEVNULL)
        figures |= {"log, MiB": round(sum(file.stat().st_size for file in files) / MIB), "jq empty, s": round(jq, 2)}
        figures["building the index, s"] = round(seconds_of(build, 1), 1)
        figures["index, MiB"] = round((home / ".kward/host/log-index.sqlite").stat().st_size / MIB)
        with serving(home) as url, httpx.Client(base_url=url, headers=HEADERS, trust_env=False, timeout=60) as client:
            ratios = {name: round(seconds / jq, 3) for name, seconds in query_rows(home, client)}
            slower = slowdown(url, client)
    met = max(ratios.values()) < QUERY_TARGET and slower["median"] <= DECISION_TARGET
    figures |= {"slowest filter, as a share of jq's time": ratios, "decisions beside queries": slower, "met": met}
    print(json.dumps(figures, indent=2))


if __name__ == "__main__":
    main()
