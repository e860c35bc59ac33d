"""Play an interactive command in a pseudo-terminal. Prints the frames drawn and the share of a core. Linux only."""

from __future__ import annotations

import argparse
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import pexpect

from measuring import scratch_home

# Every cell of 18 rows is put, and every row changes, in each frame.
RAIN = """
Kward.plugin do |plugin|
  plugin.interactive_command("rain", rows: 18, fps: 30) do |ui|
    tick = 0
    ui.on_tick do
      ui.clear_frame
      ui.height.times { |row| ui.width.times { |column| ui.put(row, column, "·", :gray, :dim) } }
      ui.height.times { |row| ui.put(row, (tick + row) % ui.width, "█", :green) }
      tick += 1
      ui.render
    end
  end
end
"""
FRAME = "\x1b[?25l\x1b[?7l"
SECONDS = 10


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("plugin", nargs="?", type=Path, help="a plugin file whose command has the file's name")
    plugin = parser.parse_args().plugin or Path("rain.rb")
    with scratch_home({plugin.name: plugin.read_text() if plugin.exists() else RAIN}) as home:
        env = os.environ | {"HOME": str(home), "TERM": "xterm"}
        console = pexpect.spawn(sys.executable, ["-m", "kward_host"], env=env, dimensions=(24, 80), encoding="utf-8")
        console.expect_exact("\x1b[?2004h")
        console.send(f"/{plugin.stem}\r")
        console.expect_exact(FRAME)
        children = Path(f"/proc/{console.pid}/task/{console.pid}/children").read_text().split()
        pids = [console.pid, *map(int, children)]
        before, started, drawn = [cpu_seconds(pid) for pid in pids], time.monotonic(), []
        while time.monotonic() - started < SECONDS:
            with suppress(pexpect.TIMEOUT):
                drawn.append(console.read_nonblocking(65536, 0.1))
        host, *shim = [(cpu_seconds(pid) - was) / SECONDS for pid, was in zip(pids, before, strict=True)]
        console.close(force=True)
    rate = "".join(drawn).count(FRAME) / SECONDS
    print(f"{rate:.1f} changed frames a second; host {host:.0%}, shim {sum(shim):.0%} of a core")


if __name__ == "__main__":
    main()
