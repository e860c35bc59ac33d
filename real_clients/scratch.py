"""A user who exists for one run: a home with the Ruby guard in it, a project, and none of the caller's variables."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from tempfile import TemporaryDirectory

PROGRAMS = ("node", "ruby", "git", "rg")
KWARD_HOST = str(Path(sys.executable).with_name("kward-host"))
_SECONDS = 120


class Scratch:
    def __init__(self, root: Path, modules: Path) -> None:
        # Codex makes no helper links if HOME is inside TMPDIR, so the two are siblings.
        self.home, self.project, temp = root / "home", root / "project", root / "tmp"
        plugins = self.home / ".kward/plugins"
        for folder in (plugins, self.project, temp):
            folder.mkdir(parents=True)
        shutil.copy(Path(__file__).with_name("guard.rb"), plugins)
        folders = [os.path.dirname(found) for found in map(shutil.which, PROGRAMS) if found]
        path = os.pathsep.join(dict.fromkeys([str(modules / ".bin"), *folders, "/usr/bin", "/bin"]))
        # The Ruby is named, since the managed one cannot be fetched without a network.
        self.env = {"HOME": str(self.home), "TMPDIR": str(temp), "PATH": path, "KWARD_HOST_RUBY": "ruby"}

    def write(self, files: Mapping[str, str]) -> None:
        """The names are relative to the project."""
        for name, text in files.items():
            (self.project / name).parent.mkdir(parents=True, exist_ok=True)
            (self.project / name).write_text(text)

    def inside(self, folder: str) -> Scratch:
        """The same user, starting programs in a folder of the project."""
        moved = copy(self)
        moved.project = self.project / folder
        return moved

    def run(self, *argv: str) -> subprocess.CompletedProcess[str]:
        pipe = subprocess.PIPE
        with subprocess.Popen(
            argv,
            cwd=self.project,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            text=True,
            start_new_session=True,
        ) as process:
            try:
                out, err = process.communicate(timeout=_SECONDS)
            finally:
                if process.poll() is None:
                    os.killpg(process.pid, signal.SIGKILL)  # The whole group, since Codex is behind a launcher.
        return subprocess.CompletedProcess(argv, process.returncode, out, err)

    def kward_host(self, *words: str) -> subprocess.CompletedProcess[str]:
        return self.run(KWARD_HOST, *words)

    def warm_hosts(self) -> list[int]:
        return [host["pid"] for host in json.loads(self.kward_host("daemon", "status", "--json").stdout)]


@contextmanager
def scratch_user(modules: Path) -> Iterator[Scratch]:
    with TemporaryDirectory(prefix="kward-clients-", ignore_cleanup_errors=True) as root:
        scratch = Scratch(Path(root).resolve(), modules)
        try:
            scratch.run("git", "init", "--quiet").check_returncode()
            yield scratch
        finally:
            scratch.kward_host("daemon", "stop")
