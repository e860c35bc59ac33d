"""What effects and the built-in rules cost. `docs/speed.md` has the figures."""

from __future__ import annotations

import argparse
import asyncio
import subprocess
import sys
from itertools import cycle

import stacks
from kward_host import Host, Session
from measuring import Work, bare_round_trip, environment, scratch_home, side_by_side

EVERYDAY = [
    "bundle exec rake test",
    "git status --short",
    "npm test -- --watch=false 2>&1 | tail -20",
    "grep -rn 'def main' src | head",
    "git add -A && git commit -m 'Fix the parser'",
    "sed -n 1,80p README.md",
    "rm -rf build && make > build.log",
]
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
    print(f"| {work} | {seconds * 1e6:,.0f} µs | {baseline}: {baseline_seconds * 1e6:,.0f} µs | {ratio:.1f} {verdict}")
    return target is None or ratio <= target


async def measure(rounds: int) -> bool:
    print("| work | median | baseline | ratio | target | met |\n| --- | --- | --- | --- | --- | --- |")
    with scratch_home({}, stacks.RULES) as home:
        async with Host(home=home) as host, bare_round_trip(stacks.envelope(stacks.SMALL)) as trip:
            (home / "project").mkdir()
            session = host.session(home / "project")
            for command in (*EVERYDAY, heredoc(100)):
                outcome = await session.emit(stacks.EVENT, {"command": command})
                assert [run.decision for run in outcome.trace] == ["allow"] * 5, outcome.trace
            works = [emitting(session, *EVERYDAY), checking(session, *EVERYDAY), trip]
            event, call, bare = await side_by_side(works, rounds, 20 * len(EVERYDAY))
            small, large = await side_by_side([emitting(session, heredoc(size)) for size in (10, 100)], rounds, 10)
    return all(
        [
            report("an everyday command, five rules", event.median, "RT", bare.median, 10),
            report("the same as a whole tool call, with both its events", call.median, "RT", bare.median, None),
            report("a 100 KB heredoc, five rules", large.median, "a 10 KB one", small.median, 10),
        ]
    )


def imports_nothing() -> bool:
    with scratch_home({"a.py": stacks.python_hooks(1, "def")}) as home:
        done = subprocess.run([sys.executable, "-c", _IMPORTS], env=environment(home), capture_output=True, check=True)
    print(f"\nModules of the parser or the effects library that a stack without effects imports: {int(done.stdout)}")
    return int(done.stdout) == 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30)
    results = [asyncio.run(measure(parser.parse_args().rounds)), imports_nothing()]
    sys.exit(0 if all(results) else 1)
