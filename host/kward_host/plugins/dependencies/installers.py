"""Run another program's installer, and say why it failed."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from kward_host.base.errors import HostError
from kward_host.base.process.child import describe_exit
from kward_host.base.secrets.known import redacted

_QUOTED_LINES = 40
_QUOTED_WIDTH = 1000
_BACKTRACE = re.compile(r"\s+(from )?\S.*:\d+:in [`'].*'$")  # Bundler's own, which would push the cause out of view.


def run_installer(argv: Sequence[str | Path], folder: Path, env: Mapping[str, str]) -> str:
    """Returns its stdout. It runs in `folder`, so that the workspace's settings have no say. Raises HostError."""
    done = subprocess.run(argv, cwd=folder, env=env, input="", capture_output=True, errors="replace", check=False)
    if done.returncode == 0:
        return done.stdout
    lines = redacted(done.stdout + done.stderr).splitlines()
    said = [line[:_QUOTED_WIDTH] for line in lines if line.strip() and not _BACKTRACE.match(line)][-_QUOTED_LINES:]
    raise HostError("\n".join(said or [describe_exit(done.returncode)]))
