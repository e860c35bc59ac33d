"""The installed sets of libraries, in `~/.kward/host/deps`.

The plugins of one language share a process, so their libraries are resolved together, as one set. Each install makes
a new folder, which counts only once its manifest is written. So a failed install changes nothing.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from kward_host.base.files import locked, write_json
from kward_host.base.home import Home
from kward_host.base.process.user_environment import user_folder
from kward_host.plugins.dependencies.declared import DependencyList

_MANIFEST = "manifest.json"
_KEPT_SETS = 2  # A host that is running may still import from the one before the newest.


@dataclass(frozen=True)
class LibrarySet:
    """The result of one install."""

    folder: Path
    lists: dict[str, str]  # The text of each dependency list that it was installed for, by path.
    load_paths: list[str]
    versions: dict[str, str]

    def is_current_for(self, wanted: DependencyList) -> bool:
        return wanted.text is not None and self.lists.get(wanted.path) == wanted.text


class Store:
    """One language's sets. They are code, so like plugins they never follow KWARD_CONFIG_PATH."""

    def __init__(self, language: str) -> None:
        name = language if language == "ruby" else f"python{sys.version_info.major}.{sys.version_info.minor}"
        self.folder = Home.at(user_folder()).own / "deps" / name
        self.stamp = self.folder / "installed.json"  # It changes with each install, for hosts that watch.
        self.newest = self.folder / "newest"  # A link, for editors.

    def best_for(self, lists: Sequence[DependencyList]) -> LibrarySet | None:
        """The set that serves most of these, with the fewest other plugins' libraries. The newest wins a tie."""

        def merit(each: LibrarySet) -> tuple[int, int, int]:
            known = sum(wanted.path in each.lists for wanted in lists)
            return known, sum(map(each.is_current_for, lists)), -len(each.lists)

        best = max(self._sets(), key=merit, default=None)
        return best if best and any(wanted.path in best.lists for wanted in lists) else None

    @contextmanager
    def new_folder(self) -> Iterator[Path]:
        """For one install, which ends with `commit`. Without that, the folder is removed. Raises HostError."""
        with locked(self.stamp):
            folder = self.folder / str(time.time_ns())
            folder.mkdir(mode=0o700)
            try:
                yield folder
            finally:
                self._prune()

    def commit(self, installed: LibrarySet) -> None:
        manifest = {"lists": installed.lists, "load_paths": installed.load_paths, "versions": installed.versions}
        write_json(installed.folder / _MANIFEST, manifest)
        self.newest.unlink(missing_ok=True)
        self.newest.symlink_to(installed.folder.name)
        write_json(self.stamp, {"newest": installed.folder.name})

    def _sets(self) -> Iterator[LibrarySet]:
        """Newest first."""
        for path in sorted(self.folder.glob(f"[0-9]*/{_MANIFEST}"), reverse=True):
            with suppress(OSError, ValueError, TypeError):  # It is being pruned, or is damaged and so not installed.
                yield LibrarySet(path.parent, **json.loads(path.read_bytes()))

    def _prune(self) -> None:
        kept: list[LibrarySet] = []
        for each in self._sets():
            newer = sum(other.lists.keys() == each.lists.keys() for other in kept)
            if newer < _KEPT_SETS and any(map(os.path.exists, each.lists)):
                kept.append(each)
        for folder in set(self.folder.glob("[0-9]*")) - {each.folder for each in kept}:
            shutil.rmtree(folder, ignore_errors=True)
