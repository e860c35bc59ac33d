"""Where a project keeps its LXZ hooks."""

from __future__ import annotations

import os
from pathlib import Path

from kward_host.base.errors import HostError


def lxz_folder(workspace: Path) -> Path:
    """The folder of the workspace's hook files, which need not exist."""
    return workspace / ".lxz" / "hooks"


def lxz_hook_files(workspace: Path) -> list[Path]:
    """In the order of their names. Raises HostError if the folder cannot be read."""
    folder = lxz_folder(workspace)
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise HostError(f"{folder} cannot be read: {error.strerror}.") from None
    return [folder / name for name in names if name.lower().endswith(".json") and not name.startswith(".")]
