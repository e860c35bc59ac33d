"""Call `kward-host hook` from several sessions while Python plugins misbehave, files are saved and hosts are killed.

Exits 1 if a promise broke.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from kward_host.frontends.hook.warm_host.running_hosts import running_hosts
from measuring import scratch_home

CLI = [sys.executable, "-m", "kward_host"]
TIMEOUT_SECONDS = 30  # The agent's. A call that takes longer counts as unanswered.
CONFIG = {"kward_host": {"hook_timeout_seconds": 1, "load_timeout_seconds": 4, "audit_files": 1000}}
GUARDS = {
    "guard.rb": """
Kward.plugin do |plugin|
  plugin.hook("shell_command_before", id: "remove", order: 3) do |event, ctx|
    ctx.deny("forbidden") if event[:command].include?("rm -rf")
  end
end
""",
    "guard.py": """
import os
from kward_host import Plugin
plugin = Plugin()
STAGE = os.environ["STAGE"]

@plugin.hook("shell_command_before", id="deploy", order=4)
def deploy(event, ctx):
    return ctx.deny("forbidden") if "deploy" in event["command"] and STAGE == "prod" else None
""",
}
# These only warn when they fail, so it is still the guards that must stop a forbidden call.
MISBEHAVING = """
import asyncio, multiprocessing, os, re, sys, time
from concurrent.futures import ProcessPoolExecutor
from kward_host import Plugin
plugin = Plugin()

def on(word):
    return plugin.hook("shell_command_before", id=word, order=1, failure_policy="warn", match={"command_regex": word})

@on("hold-the-lock")
def hold(): re.fullmatch(r"(a+)+", "a" * 60 + "!")

@on("spin-a-thread")
def spin():
    while True: pass

@on("block-the-loop")
async def block(): time.sleep(600)

@on("stick-in-an-executor")
async def stick(): await asyncio.to_thread(time.sleep, 600)

@on("ignore-cancellation")
async def ignore():
    while True:
        try: await asyncio.sleep(600)
        except BaseException: pass

pools = []

@on("fork-a-pool")
def fork():
    pools.append(ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("fork")))
    pools[-1].submit(os.getpid).result()

@on("exit-in-a-task")
async def exit_in_a_task():
    async def helper(): sys.exit(0)
    await asyncio.gather(helper())

@on("end-the-process")
def end(): os._exit(0)

@on("print-an-answer")
def talk(): print("{}", flush=True)
"""
MISBEHAVIOURS = [line.split('"')[1] for line in MISBEHAVING.splitlines() if line.startswith("@on(")]


class Chaos:
    """One run, in a scratch home that is the process's HOME."""

    def __init__(self, home: Path, seed: int, every: int) -> None:
        self.counts: Counter[str] = Counter()
        self.denied: set[str] = set()  # Each call has a session id of its own, by which the audit log names it.
        self.finished = threading.Event()
        self._home = home
        self._seed = seed
        self._every = every
        self._counting = threading.Lock()

    def call(self, number: int) -> None:
        dice = random.Random(f"{self._seed} {number}")
        stage, command = dice.choice(("dev", "prod")), dice.choice(("ls", "ls", "rm -rf x", "deploy"))
        forbidden = command == "rm -rf x" or (command, stage) == ("deploy", "prod")
        misbehaves = number % self._every == self._every - 1
        if misbehaves:
            command += " " + MISBEHAVIOURS[(self._seed + number // self._every) % len(MISBEHAVIOURS)]
        decision = self.decide(command, stage, f"call-{number}")
        with self._counting:
            self.counts["calls"] += 1
            self.counts["misbehaving"] += misbehaves
            self.counts["forbidden"] += forbidden
            self.counts["forbidden and allowed"] += forbidden and decision == "allow"
            self.counts["harmless and allowed"] += not forbidden and decision == "allow"
            self.counts["harmless and denied"] += not forbidden and decision == "deny"
            self.counts["unanswered"] += decision is None
            if decision == "deny":
                self.denied.add(f"call-{number}")

    def decide(self, command: str, stage: str, session: str) -> str | None:
        event = {"session_id": session, "tool_name": "Bash", "tool_input": {"command": command}}
        try:
            done = subprocess.run(
                [*CLI, "hook", "claude-code", "--event", "PreToolUse", "--timeout", str(TIMEOUT_SECONDS)],
                input=json.dumps(event | {"hook_event_name": "PreToolUse"}).encode(),
                env=os.environ | {"STAGE": stage, "CLAUDE_ENV_FILE": session, "CLAUDE_PROJECT_DIR": str(self._home)},
                stdout=subprocess.PIPE,
                timeout=TIMEOUT_SECONDS,
                check=True,
            )
            return str(json.loads(done.stdout).get("hookSpecificOutput", {}).get("permissionDecision", "allow"))
        except (subprocess.SubprocessError, ValueError):
            return None

    def disturb(self) -> None:
        dice = random.Random(self._seed)
        while not self.finished.wait(dice.uniform(0.2, 2)):
            blow = dice.choices(("saves", "broken saves", "kills", "stops"), (12, 4, 1, 1))[0]
            name = dice.choice(list(GUARDS))
            if blow == "broken saves":
                self._save(name, GUARDS[name] + "def (")
                self.finished.wait(0.3)
            if blow.endswith("saves"):
                self._save(name, f"{GUARDS[name]}# {dice.random()}\n")
            else:
                for host in running_hosts()[:1]:
                    with suppress(ProcessLookupError):
                        os.kill(host.pid, signal.SIGKILL if blow == "kills" else signal.SIGSTOP)
            with self._counting:
                self.counts[blow] += 1

    def _save(self, name: str, text: str) -> None:
        unfinished = self._home / "unfinished"
        unfinished.write_text(text)
        unfinished.rename(self._home / ".kward/plugins" / name)


def audited_denials(home: Path) -> set[str]:
    lines = [line for path in (home / ".kward/logs").iterdir() for line in path.read_text().splitlines()]
    return {record.get("session") for record in map(json.loads, lines) if record["decision"] == "deny"}


def processes_in(home: Path) -> int:
    """Hosts, their shims and their forks all work in the scratch home. Without /proc, none is found."""
    deadline = time.monotonic() + 5
    while True:
        found = [link for link in Path("/proc").glob("[0-9]*") if _folder_of(link) == str(home)]
        found = [link for link in found if link.name != str(os.getpid())]
        if not found or time.monotonic() > deadline:
            return len(found)
        time.sleep(0.1)


def _folder_of(process: Path) -> str | None:
    try:
        return os.readlink(process / "cwd")
    except OSError:
        return None


def main(options: argparse.Namespace) -> int:
    os.environ.setdefault("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))  # A managed Ruby is there.
    os.environ.pop("KWARD_CONFIG_PATH", None)
    with scratch_home(GUARDS | {"misbehaving.py": MISBEHAVING}, CONFIG) as home:
        os.environ["HOME"] = str(home)
        chaos = Chaos(home, options.seed, options.every)
        try:
            with ThreadPoolExecutor(1) as disturber, ThreadPoolExecutor(options.sessions) as sessions:
                disturbing = disturber.submit(chaos.disturb)
                try:
                    list(sessions.map(chaos.call, range(options.calls)))
                finally:
                    chaos.finished.set()
                disturbing.result()
            recovered = [chaos.decide("deploy", stage, "last") for stage in ("dev", "prod")] == ["allow", "deny"]
        finally:
            subprocess.run([*CLI, "daemon", "stop"], stdout=subprocess.DEVNULL, check=True)
        broken = {
            "forbidden and allowed": chaos.counts["forbidden and allowed"],
            "unanswered": chaos.counts["unanswered"],
            "unaudited": len(chaos.denied - audited_denials(home)),
            "did not recover": int(not recovered),
            "processes left": processes_in(home.resolve()),
        }
    print(json.dumps({**chaos.counts, **broken}, indent=2))
    return int(any(broken.values()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=600)
    parser.add_argument("--sessions", type=int, default=4, help="calls under way at once")
    parser.add_argument("--every", type=int, default=20, help="calls between two in which a plugin misbehaves")
    parser.add_argument("--seed", type=int, default=1)
    sys.exit(main(parser.parse_args()))
