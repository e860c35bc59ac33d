"""A warm host's name in the run folder. Whoever removes it tells the host to end once its calls are answered."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from kward_host.frontends.guard.run_folder import NEVER_CALLED, key_in, names_with_a_socket, run_folder

HOSTS_IN_A_WORKSPACE = 8


def is_still(path: Path, status: os.stat_result) -> bool:
    """False once the file has been removed, or made anew."""
    try:
        return os.path.samestat(path.stat(), status)
    except OSError:
        return False


class SocketFile:
    """The file of this process's own socket, as it was when the process started."""

    def __init__(self, name: str) -> None:
        self._path = Path(run_folder(), f"{name}.sock")
        self._as_made = self._path.stat()

    def is_ours(self) -> bool:
        return is_still(self._path, self._as_made)

    def note_call(self) -> None:
        with suppress(OSError):
            os.utime(self._path)

    def remove(self) -> None:
        if self.is_ours():
            with suppress(OSError):
                self._path.unlink()

    def retire_least_used_siblings(self) -> None:
        """Keeps the hosts of one workspace and config within their limit."""
        last_calls: dict[Path, float] = {}
        for name in names_with_a_socket(str(self._path.parent), key_in(self._path.stem)):
            path = self._path.with_stem(name)
            with suppress(FileNotFoundError):
                last_calls[path] = path.stat().st_mtime
        called = sorted((path for path in last_calls if last_calls[path] != NEVER_CALLED), key=last_calls.__getitem__)
        for path in called[: max(len(last_calls) - HOSTS_IN_A_WORKSPACE, 0)]:
            path.unlink(missing_ok=True)
