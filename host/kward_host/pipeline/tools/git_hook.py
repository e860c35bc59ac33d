"""Where our Git hook is, and which commands would commit without it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

from kward_host.base.errors import HostError
from kward_host.base.git import ask_git

if TYPE_CHECKING:
    from kward_host.effects import Command

_HEAD_BYTES = 256
_COMMITTING = ("commit", "merge", "pull")
_CONFIG_FILES = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM")


@dataclass(frozen=True)
class GitHook:
    """The place of the hook that `kward-host install git` writes, in one folder of Git hooks."""

    # Git runs it after the hooks that restage files, and for merges too. So one load sees the whole commit.
    NAME: ClassVar[str] = "commit-msg"
    MARK: ClassVar[str] = "# Written by `kward-host install git`."
    FRONTEND: ClassVar[str] = "git"

    folder: Path

    @classmethod
    def of(cls, directory: str | Path, environment: Mapping[str, str] | None = None) -> GitHook | None:
        """That of the repository which holds `directory`, if one does. It waits for Git."""
        try:
            said = ask_git(directory, "rev-parse", "--git-path", "hooks", environment=environment)
        except HostError:
            return None
        return cls(Path(os.path.realpath(Path(directory, os.fsdecode(said.removesuffix(b"\n"))))))

    @property
    def path(self) -> Path:
        return self.folder / self.NAME

    @property
    def is_ours(self) -> bool:
        if not os.path.isfile(self.path):
            return False
        try:
            with self.path.open("rb") as file:
                return self.MARK.encode() in file.read(_HEAD_BYTES)
        except OSError:
            return False

    @property
    def is_installed(self) -> bool:
        """Git passes over a hook that is not executable."""
        return self.is_ours and os.access(self.path, os.X_OK)

    @staticmethod
    def is_skipped_by(command: Command) -> bool:
        """Whether a command that commits tells Git to run no hooks, or to look for them elsewhere."""
        if not command.fits(f"git {'|'.join(_COMMITTING)}"):
            return False
        settings = list(takewhile(lambda word: word not in _COMMITTING, command.args))  # Git's own options.
        settings += [value or "" for name, value in command.variables.items() if name.startswith("GIT_CONFIG_")]
        return (
            command.has("--no-veri|--no-verif|--no-verify")
            or (command.fits("git commit") and command.has("-n"))  # To a merge, -n means no diffstat.
            or any("core.hookspath" in setting.lower() for setting in settings)
            or any(name in command.variables for name in _CONFIG_FILES)
        )
