"""The files that plugins of either language use, so that watching can follow what a load depended on."""

from __future__ import annotations

import os
import time
from collections import OrderedDict
from collections.abc import Iterable
from typing import Literal

from kward_host.base.files import Content, content_of
from kward_host.base.limits import FOLLOWED_FILES

Use = Literal["required", "read", "tested", "listed", "written"]

_NOT_FILES = ("/dev/", "/proc/", "/sys/")


class UsedFiles:
    """One generation's. Any thread may add to it. What child processes and native libraries do is not seen."""

    def __init__(self, ignored_folders: Iterable[str | os.PathLike[str]] = ()) -> None:
        self.is_loading = True  # Until the plugins have started.
        self.read: set[str] = set()  # These three are from the load.
        self.tested: set[str] = set()
        self.listed: set[str] = set()
        self.read_later: set[str] = set()
        self.required_later: dict[str, Content] = {}
        self.written_at_ns: OrderedDict[str, int] = OrderedDict()  # By real path, with the latest last.
        self._ignored = (*_NOT_FILES, *(os.path.join(folder, "") for folder in ignored_folders))

    def note(self, path: str, use: Use) -> None:
        """`path` is absolute, and need not exist: a load that looked for a file depends on its coming."""
        if "\0" in path or f"{path}/".startswith(self._ignored):
            return
        if use == "written":
            self._note_write(os.path.realpath(path))
        elif self.is_loading:
            _add({"tested": self.tested, "listed": self.listed}.get(use, self.read), path)
        elif use == "read":
            _add(self.read_later, path)
        elif use == "required" and path not in self.required_later and len(self.required_later) < FOLLOWED_FILES:
            self.required_later[path] = content_of(path)

    def last_write_ns(self, path: str) -> int | None:
        return self.written_at_ns.get(os.path.realpath(path)) if self.written_at_ns else None

    def _note_write(self, path: str) -> None:
        self.written_at_ns.pop(path, None)
        self.written_at_ns[path] = time.time_ns()
        if len(self.written_at_ns) > FOLLOWED_FILES:
            self.written_at_ns.popitem(last=False)


def _add(paths: set[str], path: str) -> None:
    if len(paths) < FOLLOWED_FILES:
        paths.add(path)
