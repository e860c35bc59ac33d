"""What a copy of ten files adds to a call, beside `git status`. It exits 1 if a target is missed."""

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from kward_host import BlockingHost
from rows import Row, print_table

ROUNDS = 15
CALL = {"command": "rm -r work"}  # It is only judged.


def git(root: Path, *words: str) -> None:
    settings = ("-c", "user.name=b", "-c", "user.email=b@example.org", "-c", "gc.auto=0")
    subprocess.run(["git", *settings, *words], cwd=root, check=True, capture_output=True)


def median(work: Callable[[], object], root: Path) -> float:
    """Each round has new content, so that all ten files are really copied."""
    times = []
    for _ in range(ROUNDS):
        for number in range(10):
            (root / "work" / str(number)).write_text(f"{time.time_ns()} {number}\n" * 200)
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def call_seconds(home: Path, root: Path, rules: list[str]) -> float:
    with BlockingHost(home=home, config={"kward_host": {"rules": rules}}) as host:
        session = host.session(root)
        return median(lambda: session.check_tool("run_shell_command", CALL), root)


def measure(home: Path, files: int) -> Row:
    root = home / "project"
    (root / "work").mkdir(parents=True)
    for number in range(files):
        folder = root / str(number // 100)
        folder.mkdir(exist_ok=True)
        (folder / str(number)).write_text("the same\n")
    git(root, "init")
    git(root, "add", ".")
    git(root, "commit", "-qm", "1")
    added = call_seconds(home, root, ["delete", "undo"]) - call_seconds(home, root, ["delete"])
    status = median(lambda: git(root, "status"), root)
    return Row(f"a copy of ten files, among {files:,}", added, None, "git status", status, 2)


def main() -> int:
    rows = []
    for files in (1_000, 50_000):
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(Path(folder).resolve(), files))
    print_table(rows)
    return 0 if all(row.met for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
