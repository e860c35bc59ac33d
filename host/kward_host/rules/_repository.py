"""What the rule `git` needs to know of a repository. It reads Git's files, since a guard must not run a program."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path

from kward_host import Command

_NEW_BRANCH = "-b|-B|-c|-C|--create|--force-create|--orphan"
_MOST_BYTES = 8 * 1024 * 1024


def current_branch(command: Command, earlier: Sequence[Command]) -> str | None:
    """The branch that the command will be on, after the earlier commands of its call. None if that is unknown."""
    if command.has("--git-dir") or not command.is_known(command.directory):
        return None
    folder = _git_folder(command)
    for before in reversed(earlier):
        if _changes_branch(before) and _git_folder(before) == folder:
            name = (before.values(_NEW_BRANCH) or before.operands[1:] or ["-"])[-1]
            is_plain = before.is_known(name) and not name.startswith(("-", "@", "HEAD"))
            if before.has("-t|--track") and not before.values(_NEW_BRANCH):
                name = name.partition("/")[2]
            return name if is_plain and before.program == "git" else None
    head = _read(folder / "HEAD") if folder else ""
    branch = head.strip().removeprefix("ref: refs/heads/")
    return branch if head.startswith("ref: refs/heads/") and branch != ".invalid" else None


def is_file_and_no_branch(name: str, command: Command) -> bool:
    """Whether `git checkout NAME` means files. Where a name is both, Git takes the branch."""
    if name.startswith(":") or "*" in name:
        return True
    if not os.path.lexists(os.path.join(command.directory, name)):
        return False
    folder = _git_folder(command)
    if folder is None or os.path.normpath(name) != name or name.startswith((".", "/")):
        return True
    shared = folder / _read(folder / "commondir").strip()
    is_packed = f" refs/heads/{name}\n" in _read(shared / "packed-refs")
    return not (is_packed or os.path.isfile(shared / "refs" / "heads" / name))


def _changes_branch(command: Command) -> bool:
    if command.fits("git checkout"):
        names = command.operands[1:]
        names_files = "--" in command.args[:-1] or any(is_file_and_no_branch(name, command) for name in names)
        return not names_files
    if command.fits("git rebase"):
        return len(command.operands) > 2
    return command.fits("git switch", "gh pr checkout") or (
        command.fits("git branch -m|-M") and len(command.operands) == 2
    )


def _git_folder(command: Command) -> Path | None:
    top = command.repository
    if top is None:
        return None
    marker = Path(top, ".git")
    # In a worktree or a submodule, it is a file that names the real folder.
    return marker if os.path.isdir(marker) else Path(top, _read(marker).removeprefix("gitdir:").strip())


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace") if path.is_file() and path.stat().st_size < _MOST_BYTES else ""
    except (OSError, ValueError):
        return ""
