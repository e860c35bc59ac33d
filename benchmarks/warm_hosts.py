"""The rows of `kward-host hook` and the warm hosts behind it: a call's time, and what an idle host costs."""

from __future__ import annotations

import json
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anyio
import psutil

import stacks
from measuring import CLI, RUBY, Work, environment, program, scratch_home, side_by_side
from rows import Row, timed

_CALLS = 5  # In each round.
_MIB_FOR_A_WORKSPACE = 547 / 20


class GuardedAgent:
    """A scratch home in which kward-host is installed for Claude Code."""

    def __init__(self, home: Path) -> None:
        self.home = home
        self.env = environment(home)
        self.project = self.new_workspace("project")
        self.run(CLI, "install", "claude-code")
        settings = json.loads((home / ".claude/settings.json").read_text())
        self.installed = ["/bin/sh", "-c", settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"]]

    def new_workspace(self, name: str) -> Path:
        (self.home / name).mkdir()
        return self.home / name

    def run(self, *argv: str) -> bytes:
        return subprocess.run(argv, env=self.env, cwd=self.home, check=True, capture_output=True).stdout

    def call(self, *argv: str, command: str = "git status --short", workspace: Path | None = None) -> Work:
        """Send one shell call to a hook command, by default the installed one."""
        folder = workspace or self.project
        event = stacks.AGENT_EVENT | {"cwd": str(folder), "tool_input": {"command": command}}
        env = self.env | {"CLAUDE_PROJECT_DIR": str(folder)}
        return program(*(argv or self.installed), input=json.dumps(event).encode(), env=env, cwd=folder)

    def calls_decided_by(self, hooks: int) -> int:
        records = map(json.loads, (self.home / ".kward/logs/hooks.jsonl").read_text().splitlines())
        return sum(each.get("handler_count") == hooks and each["decision"] == "allow" for each in records)

    def processes(self) -> list[psutil.Process]:
        """Its warm hosts, and their children."""
        listed = self.run(CLI, "daemon", "status", "--json")
        hosts = [psutil.Process(host["pid"]) for host in json.loads(listed)]
        return [process for host in hosts for process in (host, *host.children())]


@contextmanager
def guarded(plugins: Mapping[str, str], config: Mapping[str, Any] | None = None) -> Iterator[GuardedAgent]:
    with scratch_home(plugins, config or {"kward_host": {"rules": []}}) as home:  # Or `install` would turn them on.
        agent = GuardedAgent(home)
        try:
            yield agent
        finally:
            agent.run(CLI, "daemon", "stop")


async def hook_calls(rounds: int) -> list[Row]:
    with guarded(stacks.TEN_OF_EACH) as plain, guarded(stacks.TEN_OF_EACH, stacks.RULES) as ruled:
        works = [plain.call(CLI, "hook", "codex"), plain.call(RUBY, "-rjson", "-e", stacks.RUBY_COMMAND_HOOK)]
        by_name, ruby = await side_by_side(works, rounds, _CALLS)
        works = [ruled.call(), ruled.call("/bin/sh", "-c", f"{shlex.quote(sys.executable)} -I -S -c pass")]
        installed, python = await side_by_side(works, rounds, _CALLS)
        assert plain.calls_decided_by(20) == ruled.calls_decided_by(25) == _CALLS * (rounds + 1)
    return [
        timed("warm kward-host hook, 20 hooks", by_name, "a Ruby command hook", ruby, 0.5),
        timed("the installed hook command, 20 hooks and five rules", installed, "python -I -S -c pass", python, 1.3),
    ]


async def beside_cc_safety_net(rounds: int) -> list[Row]:
    """cc-safety-net is a guard for the same agents, which starts Node for each call."""
    if not (shutil.which("node") and shutil.which("npm")):
        print("There is no Node with npm, so cc-safety-net is not measured.", file=sys.stderr)
        return []
    with guarded(stacks.TEN_OF_EACH, stacks.RULES) as agent:
        install = ["npm", "install", "--ignore-scripts", "--prefix", str(agent.home), "cc-safety-net"]
        installed = subprocess.run(install, capture_output=True, text=True)
        if installed.returncode:
            print(f"npm could not install cc-safety-net, so it is not measured:\n{installed.stderr}", file=sys.stderr)
            return []
        modules = agent.home / "node_modules"
        version = json.loads((modules / "cc-safety-net/package.json").read_text())["version"]
        rival = str(modules / ".bin/cc-safety-net"), "hook", "--coding-cli"
        for argv in (agent.installed, rival):  # Both must really read the event.
            assert b'"deny"' in (await agent.call(*argv, command="git push --force origin main")()).stdout
        ours, theirs = await side_by_side([agent.call(), agent.call(*rival)], rounds, 1)
    return [timed("the same installed command", ours, f"cc-safety-net {version}", theirs, None)]


async def with_many_files(rounds: int, idle_seconds: float) -> list[Row]:
    with guarded(stacks.TEN_OF_EACH, stacks.RULES) as full, guarded(stacks.TEN_OF_EACH, stacks.RULES) as small:
        _add_a_large_plugin(full.home / ".kward/plugins/large")
        ours, theirs = await side_by_side([full.call(), small.call()], rounds, _CALLS)
        assert full.calls_decided_by(25) == _CALLS * (rounds + 1)
        before, started = _processor_seconds(full), time.monotonic()
        await anyio.sleep(idle_seconds)
        percent = 100 * (_processor_seconds(full) - before) / (time.monotonic() - started)
    return [
        Row("an idle warm host with 10,000 files under plugins", percent, None, "the limit", 1, 1, "% of a core"),
        timed("a warm hook call with those files", ours, "without them", theirs, 1.2),
    ]


def _add_a_large_plugin(folder: Path) -> None:
    """Every file has an ending that is watched, and none is in a folder that is skipped, such as `vendor`."""
    for number in range(10_000):
        file = folder / f"part{number // 20}" / f"file{number}{('.rb', '.py', '.json', '.yml')[number % 4]}"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"{number}\n")
    (folder / "plugin.rb").write_text(stacks.ruby_hooks(1, event='"turn_end"'))


def _processor_seconds(agent: GuardedAgent) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in agent.processes())


async def idle_workspaces(count: int) -> list[Row]:
    """The proportional set size counts a page that several processes share once. Only Linux has it."""
    if not psutil.LINUX:
        print("This is not Linux, so the memory of idle workspaces is not measured.", file=sys.stderr)
        return []
    with guarded({"one.rb": stacks.ruby_hooks(1)}) as agent:
        small = await _idle_memory(agent, count, hooks=1)
    with guarded(stacks.TEN_OF_EACH, stacks.RULES) as agent:
        full = await _idle_memory(agent, count, hooks=25)
    limit = count * _MIB_FOR_A_WORKSPACE
    return [
        Row(f"memory of {count} idle workspaces, one Ruby guard", small, None, "the limit", limit, 1, "MiB"),
        Row("the same with 20 hooks and five rules", full, None, "the limit", limit, 1, "MiB"),
    ]


async def _idle_memory(agent: GuardedAgent, count: int, hooks: int) -> float:
    for number in range(count):
        await agent.call(workspace=agent.new_workspace(f"workspace{number}"))()
    assert agent.calls_decided_by(hooks) == count
    await anyio.sleep(count / 10)
    return sum(process.memory_full_info().pss for process in agent.processes()) / 2**20
