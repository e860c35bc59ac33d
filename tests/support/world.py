"""A scratch home and workspace, and ways to use the product in them."""

import asyncio
import json
import os
import subprocess
import sys
import textwrap
import time
from contextlib import asynccontextmanager
from pathlib import Path

from kward_host import Frontend, Host

PROJECT = Path(__file__).parents[2]
MISBEHAVING = Path(__file__).with_name("misbehaving")
CLI = [sys.executable, "-m", "kward_host"]
SHELL = "shell_command_before"
PATIENCE = 30


class Listener(Frontend):
    def __init__(self):
        self.said = []

    async def say(self, text):
        self.said.append(text)


class Approver(Listener):
    def __init__(self, answer):
        super().__init__()
        self.answer = answer
        self.asked = []

    async def approve(self, request):
        self.asked.append(request)
        return self.answer


class World:
    def __init__(self, root):
        self.root = root
        self.home = root / "home"
        self.work = root / "my work"
        self.kward = self.home / ".kward"
        self.plugins = self.kward / "plugins"
        self.diagnostics = []
        self.host = None
        self.home.mkdir()
        self.work.mkdir()

    def write(self, path, text):
        path = self.root / path
        path.parent.mkdir(parents=True, exist_ok=True)
        data = text if isinstance(text, bytes) else textwrap.dedent(text).lstrip("\n").encode()
        path.write_bytes(data)
        if data.startswith(b"#!"):
            path.chmod(0o755)
        return path

    def plugin(self, name, text):
        return self.write(self.plugins / name, text)

    def ruby(self, body, name="a.rb", id=None):
        """The body begins on line 2, with the plugin as `p`."""
        identity = f'id: "{id}", version: "1", api: 1' if id else ""
        return self.plugin(name, f"Kward.plugin({identity}) do |p|\n{textwrap.dedent(body).strip()}\nend\n")

    def python(self, body, name="a.py", id=None):
        """The body begins on line 2, with the plugin as `p`."""
        identity = f'id="{id}", version="1", api=1' if id else ""
        return self.plugin(
            name, f"import kward_host; p = kward_host.Plugin({identity})\n{textwrap.dedent(body).strip()}\n"
        )

    def misbehaving(self, name):
        return self.plugin(name, (MISBEHAVING / name).read_bytes())

    def config(self, **sections):
        return self.write(self.kward / "config.json", json.dumps(sections, indent=2))

    def guard(self, command, **options):
        """One command hook that denies if it fails."""
        return self.config(
            hooks={SHELL: [{"id": "hook", "command": str(command), "failure_policy": "deny", **options}]}
        )

    @asynccontextmanager
    async def session(self, frontend=None, **options):
        async with Host(on_diagnostic=self.diagnostics.append, **options) as self.host:
            session = self.host.session(self.work)
            session.frontend = frontend or Listener()
            yield session

    async def emit(self, event=SHELL, **payload):
        async with self.session() as session:
            return await session.emit(event, payload)

    def cli(self, *words, **options):
        done = subprocess.run(
            [*CLI, *map(str, words)], capture_output=True, text=True, timeout=90, **{"input": ""} | options
        )
        assert "Traceback" not in done.stderr, done.stderr
        return done

    @property
    def reported(self):
        return "\n".join(map(str, self.diagnostics))

    @property
    def audit(self):
        return [json.loads(line) for line in (self.kward / "logs/hooks.jsonl").read_text().splitlines()]


def ran(outcome):
    return [run.id for run in outcome.trace]


async def shell(session, command="ls"):
    return await session.emit(SHELL, {"command": command})


async def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never came true"
        await asyncio.sleep(0.01)
    return value


async def pid_in(path):
    return int(await until(lambda: path.exists() and path.read_text().strip()))


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout.strip()
    return bool(state) and not state.startswith("Z")


def children():
    with subprocess.Popen(["ps", "-A", "-o", "pid=,ppid="], stdout=subprocess.PIPE, text=True) as ps:
        pairs = [tuple(map(int, line.split())) for line in ps.stdout]
    return {pid for pid, parent in pairs if parent == os.getpid() and pid != ps.pid}
