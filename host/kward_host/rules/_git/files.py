"""What is plain from a repository's files, and so needs no process."""

from __future__ import annotations

import os
from pathlib import Path

from kward_host.rules._git.line import Line

_MOST_BYTES = 8 * 1024 * 1024
_LINK_TO_BRANCH = "ref: refs/heads/"


def git_folder(line: Line) -> Path | None:
    """The folder that holds its HEAD. None if it has none yet, or that is unknown."""
    command = line.command
    if not line.is_located or not os.path.isdir(command.directory):
        return None
    if named := line.variables.get("GIT_DIR"):
        marker = Path(command.directory, named)
    elif top := command.repository:
        marker = Path(top, ".git")
    else:
        return None
    if not os.path.isdir(marker):  # In a worktree or a submodule, it is a file that names the real folder.
        marker = marker.parent / _read(marker).removeprefix("gitdir:").strip()
    return _real(marker)


def shared_folder(line: Line) -> Path | None:
    """The folder with the config and the branches, which all worktrees of a repository share."""
    folder = git_folder(line)
    return _real(folder / _read(folder / "commondir").strip()) if folder else None


def linked_branch(folder: Path | None, reference: str) -> str | None:
    """The branch that a symbolic reference such as HEAD stands for."""
    text = _read(folder / reference).strip() if folder else ""
    branch = text.removeprefix(_LINK_TO_BRANCH)
    return branch if branch not in (text, ".invalid") else None  # A repository with reftables says `.invalid`.


def is_file_and_no_branch(name: str, line: Line) -> bool:
    """Whether `git checkout NAME` means files. Where a name is both, Git takes the branch."""
    if name.startswith(":") or "*" in name:
        return True
    if not os.path.lexists(os.path.join(line.command.directory, name)):
        return False
    shared = shared_folder(line)
    if shared is None or os.path.normpath(name) != name or name.startswith((".", "/")):
        return True
    is_packed = f" refs/heads/{name}\n" in _read(shared / "packed-refs")
    return not (is_packed or os.path.isfile(shared / "refs" / "heads" / name))


def _real(path: Path) -> Path | None:
    return None if "\0" in str(path) else Path(os.path.realpath(path))


def _read(path: Path) -> str:
    try:
        return path.read_text(errors="replace") if path.is_file() and path.stat().st_size < _MOST_BYTES else ""
    except (OSError, ValueError):
        return ""
