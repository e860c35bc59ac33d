"""Record 10,000 tool calls, and time `kward-host replay` on them with the five rules and ten Ruby hooks."""

import asyncio
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import stacks
from kward_host import Host

CALLS = 10_000
COMMANDS = ("git status", "ls -l src/{n}", "grep -rn item{n} src | head", "make test{n}", "git push -f origin main")
HOOKS = 'Kward.plugin { |p| 10.times { p.hook("shell_command_before") { |e, c| c.deny if e[:command] == "never" } } }'


async def record(home: Path) -> None:
    async with Host(home=home, config={"kward_host": {"record": True}}) as host:
        session = host.session(home)
        for n in range(CALLS):
            await session.check_tool("run_shell_command", {"command": COMMANDS[n % len(COMMANDS)].format(n=n)})


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        asyncio.run(record(home))
        (home / ".kward/config.json").write_text(json.dumps(stacks.RULES))
        (home / "hooks.rb").write_text(HOOKS)
        env = {"XDG_CACHE_HOME": os.path.expanduser("~/.cache"), **os.environ, "HOME": folder}
        env.pop("KWARD_CONFIG_PATH", None)
        began = time.perf_counter()
        argv = [sys.executable, "-m", "kward_host", "replay", "--plugins", "hooks.rb"]
        done = subprocess.run(argv, cwd=home, env=env, stdout=subprocess.PIPE, text=True)
        print(f"{done.stdout.splitlines()[-1]} It took {time.perf_counter() - began:.1f} s.")


if __name__ == "__main__":
    main()
