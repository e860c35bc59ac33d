"""The files that plugins of either language open, so that watching can follow what a load depended on."""

from __future__ import annotations

import os
from collections.abc import Iterable

from kward_host.base.limits import FOLLOWED_FILES

_NOT_FILES = ("/dev/", "/proc/", "/sys/")


class FileUse:
    """What one generation's plugins have read while loading and starting, and written at any time.

    Any thread may add to it. What their child processes and native libraries do is not seen.
    """

    def __init__(self, ignored_folders: Iterable[str | os.PathLike[str]]) -> None:
        self.read: set[str] = set()
        self.written: set[str] = set()
        self.is_loading = True
        self._ignored = (*_NOT_FILES, *(os.path.join(folder, "") for folder in ignored_folders))

    def note(self, path: str, is_write: bool) -> None:
        """`path` is absolute, and need not exist: a load that looked for a file depends on its coming."""
        paths = self.written if is_write else self.read
        counts = is_write or self.is_loading
        if counts and len(paths) < FOLLOWED_FILES and "\0" not in path and not path.startswith(self._ignored):
            paths.add(os.path.realpath(path) if is_write else path)

    def was_written(self, path: str) -> bool:
        return bool(self.written) and os.path.realpath(path) in self.written
