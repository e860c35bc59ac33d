"""Load `kward-host serve` with wrk beside its empty route, and compare two replicas."""

from __future__ import annotations

import argparse
import json
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from operator import truediv
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import httpx

import stacks
from measuring import environment, scratch_home

CONNECTIONS = 64
HOOKS = 10
TARGET = 0.5
TOKEN = "a-token-for-the-benchmark"
HEADERS = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
_COMPARED = 1000


@contextmanager
def replica() -> Iterator[str]:
    """Each has a home of its own, so they share only the plugins and the token."""
    with scratch_home(stacks.TEN) as home, serving(home) as url:
        yield url


@contextmanager
def serving(home: Path) -> Iterator[str]:
    argv = [sys.executable, "-m", "kward_host", "serve", "--port", "0"]
    env = environment(home) | {"KWARD_HOST_TOKEN": TOKEN}
    with subprocess.Popen(argv, env=env, cwd=home, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().split()[-1]
        finally:
            server.terminate()


def load(url: str, seconds: int, *options: str) -> Counter[str]:
    argv = ["wrk", "-t1", f"-c{CONNECTIONS}", f"-d{seconds}s", *options, url]
    printed = subprocess.run(argv, check=True, capture_output=True, text=True).stdout
    faults = " ".join(re.findall(r"(?:Socket errors|3xx responses):(.*)", printed))
    [requests], [rate] = re.findall(r"(\d+) requests in", printed), re.findall(r"Requests/sec: +(\d+)", printed)
    return Counter(requests=int(requests), rate=int(rate), errors=sum(map(int, re.findall(r"\d+", faults))))


def wrong_answers(url: str, requests: int) -> int:
    """A safe deny has the status 200 too, so the server's own counts must show every hook allowing every event."""
    metrics = httpx.get(url + "metrics", headers=HEADERS, trust_env=False).text
    allowed = re.findall(r'^kward_host_hook_decisions_total\{decision="allow".* (\S+)$', metrics, re.MULTILINE)
    [undecided] = re.findall(r"^kward_host_undecided_total (\S+)$", metrics, re.MULTILINE)
    fewest = min(map(float, allowed)) if len(allowed) == HOOKS else 0
    return int(float(undecided) + max(requests - fewest, 0))


def rates(url: str, rounds: int, seconds: int) -> dict[str, Any]:
    with TemporaryDirectory() as folder:
        lines = [f"wrk.headers[{json.dumps(name)}] = {json.dumps(value)}" for name, value in HEADERS.items()]
        lines.append(f"wrk.body = [==[{json.dumps(stacks.envelope(stacks.SMALL))}]==]")
        for method in ("POST", "GET"):
            Path(folder, method).write_text("\n".join([f'wrk.method = "{method}"', *lines]))
        loads = [("hooks/kward", "-s", f"{folder}/POST"), ("health",), ("health", "-s", f"{folder}/GET")]
        turns = [[load(url + path, seconds, *options) for path, *options in loads] for _ in range(rounds + 1)]
    ours, empty, given = ([each["rate"] for each in taken] for taken in zip(*turns[1:], strict=True))  # One warms up.
    errors = sum(each["errors"] for turn in turns for each in turn)
    return {
        "10 Ruby hooks, requests/s": round(median(ours)),
        "empty route, requests/s": round(median(empty)),
        "ratio": round(median(map(truediv, ours, empty)), 3),
        "empty route sent the same headers and body, requests/s": round(median(given)),
        "ratio to that": round(median(map(truediv, ours, given)), 3),
        "errors": errors + wrong_answers(url, sum(turn[0]["requests"] for turn in turns)),
    }


def compare(urls: list[str], events: int) -> dict[str, Any]:
    differences = denied = 0
    with httpx.Client(headers=HEADERS, trust_env=False) as client:
        for number in range(events):
            event = stacks.envelope(stacks.SMALL | {"command": f"{('ls', 'rm -rf', 'make')[number % 3]} {number}"})
            first, second = (client.post(url + "hooks/kward", json=event).raise_for_status().json() for url in urls)
            differences += first != second
            denied += first["decision"] == "deny"
    return {"events sent to both replicas": events, "of them denied": denied, "decided differently": differences}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=10, help="turns that each load takes (10)")
    parser.add_argument("--seconds", type=int, default=2, help="the length of a turn (2)")
    options = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("This needs wrk. Run: apt-get install wrk, or brew install wrk")
    with replica() as first, replica() as second:
        figures = rates(first, options.rounds, options.seconds) | compare([first, second], _COMPARED)
    met = figures["ratio"] >= TARGET and not figures["errors"] and not figures["decided differently"]
    print(json.dumps(figures | {"met": met}, indent=2))


if __name__ == "__main__":
    main()
