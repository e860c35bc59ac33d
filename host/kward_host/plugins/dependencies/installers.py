"""Run another program's installer, and say why it failed."""

from __future__ import annotations

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from kward_host.base.child import describe_exit
from kward_host.base.errors import HostError

_QUOTED_LINES = 30


def run_installer(argv: Sequence[str | Path], folder: Path, env: Mapping[str, str], asked: str = "") -> str:
    """Returns its stdout. It runs in `folder`, so that the workspace's settings have no say. Raises HostError.

    `asked` says which plugin asks for what, which the installer cannot know.
    """
    done = subprocess.run(argv, cwd=folder, env=env, input="", capture_output=True, errors="replace", check=False)
    if done.returncode == 0:
        return done.stdout
    said = [line for line in (done.stdout + done.stderr).splitlines() if line.strip()][-_QUOTED_LINES:]
    raise HostError("\n".join([*(said or [describe_exit(done.returncode)]), *asked.splitlines()]))
