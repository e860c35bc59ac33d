"""Ask Git about a repository."""

from __future__ import annotations

import subprocess
from collections.abc import Mapping
from pathlib import Path

from kward_host.base.errors import HostError


def ask_git(folder: str | Path, *words: str, stdin: bytes = b"", environment: Mapping[str, str] | None = None) -> bytes:
    """What it prints. Raises HostError, with Git's own words."""
    command = ["git", "-C", str(folder), *words]
    try:
        done = subprocess.run(command, input=stdin, capture_output=True, env=environment, check=False)
    except FileNotFoundError:
        raise HostError("git is not on PATH. Install it.") from None
    except (OSError, ValueError) as error:
        raise HostError(f"git cannot be run: {error}") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().removeprefix("fatal: ")
        raise HostError(f"git: {said or f'{words[0]} exited with {done.returncode}'}")
    return done.stdout
