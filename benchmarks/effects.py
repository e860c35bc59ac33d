"""What effects and the built-in rules cost. `docs/speed.md` has the figures."""

from __future__ import annotations

import argparse
import asyncio
import json
import subprocess
import sys
import threading
from itertools import cycle
from pathlib import Path

import stacks
from kward_host import Host, Session
from measuring import Work, bare_round_trip, environment, scratch_home, side_by_side
from warm_hosts import GuardedAgent, guarded

EVERYDAY = [
    "bundle exec rake test",
    "git status --short",
    "npm test -- --watch=false 2>&1 | tail -20",
    "grep -rn 'def main' src | head",
    "git add -A && git commit -m 'Fix the parser'",
    "sed -n 1,80p README.md",
    "rm -rf build && make > build.log",
]
WORST = {
    "braces": "rm -rf " + " ".join(f"x{n}/{{1..999}}" for n in range(48)),
    "refspecs": "git push -f origin " + " ".join(f"topic{n}" for n in range(5000)),
    "loops": "for a in {1..999}; do for b in {1..999}; do cp $a $b; done; done",
    "a pipeline": "a | " * 20_000 + "a",
    "inline code": "python -c '" + "open(a);" * 39_000 + "'",
    "a text past the limit": "echo " + "a " * 1_000_000,
}
_IMPORTS = """
import sys, kward_host
with kward_host.BlockingHost() as host:
    assert host.session().check_tool("run_shell_command", {"command": "ls"}).trace
print(sum(name.startswith(("tree_sitter", "kward_host.effects")) for name in sys.modules))
"""


def emitting(session: Session, *commands: str) -> Work:
    """Nothing is kept between events, so each one parses its command."""
    turns = cycle(commands)
    return lambda: session.emit(stacks.EVENT, {"command": next(turns)})


def checking(session: Session, *commands: str) -> Work:
    turns = cycle(commands)
    return lambda: session.check_tool("run_shell_command", {"command": next(turns)})


def heredoc(kilobytes: int) -> str:
    line = '    return f"it\'s $HOME, {rm} -rf \\n"  # `git`'.ljust(99) + "\n"
    return f"cat > notes.py <<'EOF'\n{line * 10 * kilobytes}EOF"


def report(work: str, seconds: float, baseline: str, baseline_seconds: float, target: float | None) -> bool:
    ratio = seconds / baseline_seconds
    verdict = "| | |" if target is None else f"| ≤ {target} | {'yes' if ratio <= target else 'no'} |"
    print(f"| {work} | {seconds * 1e6:,.0f} µs | {baseline}: {baseline_seconds * 1e6:,.0f} µs | {ratio:.2f} {verdict}")
    return target is None or ratio <= target


async def measure(rounds: int) -> bool:
    print("| work | median | baseline | ratio | target | met |\n| --- | --- | --- | --- | --- | --- |")
    with scratch_home({}, stacks.RULES) as home, scratch_home({}, stacks.ALL_RULES) as other:
        async with (
            Host(home=home) as host,
            Host(home=other) as full,
            bare_round_trip(stacks.envelope(stacks.SMALL)) as trip,
        ):
            (home / "project").mkdir()
            session = host.session(home / "project")
            with_all = full.session(home / "project")
            for command in (*EVERYDAY, heredoc(100)):
                outcome = await session.emit(stacks.EVENT, {"command": command})
                assert [run.decision for run in outcome.trace] == ["allow"] * 5, outcome.trace
                assert (await with_all.emit(stacks.EVENT, {"command": command})).allowed
            works = [work(each, *EVERYDAY) for each in (session, with_all) for work in (emitting, checking)]
            event, call, full_event, full_call, bare = await side_by_side([*works, trip], rounds, 20 * len(EVERYDAY))
            small, large = await side_by_side([emitting(session, heredoc(size)) for size in (10, 100)], rounds, 10)
    return all(
        [
            report("an everyday command, five rules", event.median, "RT", bare.median, 10),
            report("the same as a whole tool call, with both its events", call.median, "RT", bare.median, None),
            report("an everyday command, all rules", full_event.median, "five rules", event.median, 1.2),
            report("the same as a whole tool call", full_call.median, "five rules", call.median, 1.2),
            report("a 100 KB heredoc, five rules", large.median, "a 10 KB one", small.median, 10),
        ]
    )


async def measure_corpus(path: Path) -> bool:
    commands = [json.loads(line)["command"] for line in path.read_text().splitlines()]
    with scratch_home({}, stacks.RULES) as home:
        async with Host(home=home) as host, bare_round_trip(stacks.envelope(stacks.SMALL)) as trip:
            (home / "project").mkdir()
            session = host.session(home / "project", env={"HOME": str(home)})
            call, bare = await side_by_side([checking(session, *commands), trip], len(commands) // 100 + 1, 100)
    median = report(f"a whole tool call, over {path.name}", call.median, "RT", bare.median, 15)
    return report("the same, at the 99th percentile", call.p99, "RT", bare.median, 60) and median


def keep_sending(agent: GuardedAgent, command: str, done: threading.Event) -> None:
    event = stacks.AGENT_EVENT | {"session_id": "slow", "cwd": str(agent.project), "tool_input": {"command": command}}
    env, text = agent.env | {"CLAUDE_PROJECT_DIR": str(agent.project)}, json.dumps(event).encode()
    while not done.is_set():
        subprocess.run(agent.installed, input=text, env=env, cwd=agent.project, capture_output=True)


async def measure_neighbours(rounds: int) -> bool:
    met = []
    with guarded({}, stacks.RULES) as agent:
        for name, command in WORST.items():
            [usual] = await side_by_side([agent.call()], rounds, 1)
            done = threading.Event()
            sender = threading.Thread(target=keep_sending, args=(agent, command, done))
            sender.start()
            try:
                [beside] = await side_by_side([agent.call()], rounds, 1, rest_seconds=0.02)
            finally:
                done.set()
                sender.join()
            met.append(report(f"the slowest hook call beside {name}", beside.p99, "usual", usual.median, 5))
    return all(met)


def imports_nothing() -> bool:
    with scratch_home({"a.py": stacks.python_hooks(1, "def")}) as home:
        done = subprocess.run([sys.executable, "-c", _IMPORTS], env=environment(home), capture_output=True, check=True)
    print(f"\nModules of the parser or the effects library that a stack without effects imports: {int(done.stdout)}")
    return int(done.stdout) == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    parser.add_argument("--commands", type=Path, help='real commands, as JSON lines with the key "command"')
    options = parser.parse_args()
    results = [
        asyncio.run(measure(options.rounds)),
        options.commands is None or asyncio.run(measure_corpus(options.commands)),
        asyncio.run(measure_neighbours(options.rounds)),
        imports_nothing(),
    ]
    sys.exit(0 if all(results) else 1)
