"""`scan` of many staged files through ten Ruby hooks, beside a cold `emit`. It exits 1 if a target is missed.

All are in processor time, which a busy machine changes little.
"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

ROUNDS = 3
COLD_STARTS = 3
PLUGIN = """\
Kward.plugin do |plugin|
  10.times do |n|
    plugin.hook("file_change_before", id: "g#{n}") { |e, ctx| ctx.deny("No") if e[:content].include?("bad#{n}") }
  end
end
"""


def processor_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return children.ru_utime + children.ru_stime


def best_seconds(work: Path, *words: str) -> float:
    environment = os.environ | {"KWARD_CONFIG_PATH": str(work.parent / "config.json")}
    command = [sys.executable, "-m", "kward_host", "--plugins", str(work.parent / "guards.rb"), *words]
    times = []
    for _ in range(ROUNDS):
        start = processor_seconds()
        subprocess.run(command, cwd=work, env=environment, check=True, capture_output=True)
        times.append(processor_seconds() - start)
    return min(times)


def scan_seconds(work: Path, files: int) -> float:
    for number in range(files):
        (work / f"{number}.rb").write_text(f"puts {number}\n" * 100)
    subprocess.run(["git", "add", "."], cwd=work, check=True)
    return best_seconds(work, "scan")


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "guards.rb").write_text(PLUGIN)
        work = Path(folder, "work")
        subprocess.run(["git", "init", "-q", work], check=True)
        cold = best_seconds(work, "emit", "file_change_before", "path=a.rb", "content=a")
        small, large = scan_seconds(work, 1_000), scan_seconds(work, 10_000)
    print(f"A cold emit   {cold:6.2f} s")
    print(f"1,000 files   {small:6.2f} s  {small / cold:.1f} cold starts; the target is {COLD_STARTS}")
    print(f"10,000 files  {large:6.2f} s  {large / small:.1f} times as long; the target is 10")
    return int(small > COLD_STARTS * cold or large > 10 * small)


if __name__ == "__main__":
    sys.exit(main())
