"""A warm host's name in the run folder. Whoever removes it tells the host to end once its calls are answered."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from kward_host.frontends.hook.client.run_folder import NEVER_CALLED, run_folder, this_machine

MOST_HOSTS = 24


class SocketFile:
    """The file of this process's own socket. The socket keeps its inode from being used again."""

    def __init__(self, name: str, inode: int) -> None:
        self._path = Path(run_folder(), f"{name}.sock")
        self._inode = inode

    def is_ours(self) -> bool:
        try:
            return self._path.stat().st_ino == self._inode
        except OSError:
            return False

    def note_call(self) -> None:
        with suppress(OSError):
            os.utime(self._path)

    def remove(self) -> None:
        if self.is_ours():
            with suppress(OSError):
                self._path.unlink()


def retire_least_used_hosts() -> None:
    """Keeps one user's hosts on this machine within their limit. One that has yet to take its first call stays."""
    last_calls: dict[Path, float] = {}
    for path in Path(run_folder()).glob(f"{this_machine()}*.sock"):
        with suppress(FileNotFoundError):
            last_calls[path] = path.stat().st_mtime
    called = sorted((path for path in last_calls if last_calls[path] != NEVER_CALLED), key=last_calls.__getitem__)
    for path in called[: max(len(last_calls) - MOST_HOSTS, 0)]:
        path.unlink(missing_ok=True)
