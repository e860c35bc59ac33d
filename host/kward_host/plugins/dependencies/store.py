"""The installed sets of libraries, in `~/.kward/host/deps`.

The plugins of one language share a process, so their libraries are resolved together, as one set. Each install makes
a new folder, which counts only once its manifest is written. So a failed install changes nothing. Folders are
numbered in the order of their installs.
"""

from __future__ import annotations

import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from kward_host.base.files import locked, write_json
from kward_host.base.home import Home
from kward_host.base.process.user_environment import user_folder
from kward_host.plugins.dependencies.declared import DependencyList
from kward_host.plugins.dependencies.fingerprint import Fingerprint

_MANIFEST = "manifest.json"
_KEPT_SETS = 2  # A host that is running may still import from the one before the newest.


@dataclass(frozen=True)
class LibrarySet:
    """The result of one install."""

    folder: Path
    lists: dict[str, str]  # The text of each dependency list that it was installed for, by path.
    load_paths: list[str]
    versions: dict[str, str]
    fingerprints: dict[str, Fingerprint] = field(default_factory=dict)  # By path. The first release stored none.

    def is_current_for(self, wanted: DependencyList) -> bool:
        return self._twin_of(wanted) is not None

    def entry_for(self, wanted: DependencyList) -> str | None:
        """The list in this set that declares and locks the same, or else an earlier state of that very file."""
        return self._twin_of(wanted) or (wanted.path if wanted.path in self.lists else None)

    def load_paths_for(self, lists: Sequence[DependencyList]) -> list[str]:
        """A gem in a plugin's folder is loaded from where the plugin is now."""
        known = [(each, self.fingerprints.get(self.entry_for(each) or "", Fingerprint())) for each in lists]
        near = [os.path.normpath(each.folder / path) for each, own in known for path in own.near_paths]
        return list(dict.fromkeys([*near, *self.load_paths]))

    def _twin_of(self, wanted: DependencyList) -> str | None:
        for path, text in self.lists.items():
            own = self.fingerprints.get(path, Fingerprint() if path == wanted.path else None)
            if text == wanted.text and own and own.fits(wanted):
                return path
        return None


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
            entries = [entry for entry in map(each.entry_for, lists) if entry]
            served = {each.lists[entry] for entry in entries}
            strangers = sum(text not in served for text in each.lists.values())
            return len(entries), sum(map(each.is_current_for, lists)), -strangers

        best = max(self._sets(), key=merit, default=None)
        return best if best and any(map(best.entry_for, lists)) else None

    @contextmanager
    def new_folder(self, in_use: Sequence[DependencyList]) -> Iterator[Path]:
        """For one install, which ends with `commit`. Without that, the folder is removed. Raises HostError.

        The set that serves the lists `in_use` is kept, whatever else is installed.
        """
        with locked(self.stamp):
            needed = self.best_for(in_use)
            folder = self.folder / str(max((int(each.name) for each in self._folders()), default=0) + 1)
            folder.mkdir(mode=0o700)
            try:
                yield folder
            finally:
                self._prune(needed)

    def commit(self, installed: LibrarySet) -> None:
        manifest = asdict(installed)
        del manifest["folder"]
        write_json(installed.folder / _MANIFEST, manifest)
        self.newest.unlink(missing_ok=True)
        self.newest.symlink_to(installed.folder.name)
        write_json(self.stamp, {"newest": installed.folder.name})

    def _folders(self) -> list[Path]:
        """Newest first."""
        numbered = (each for each in self.folder.glob("[0-9]*") if each.name.isdecimal())
        return sorted(numbered, key=lambda each: int(each.name), reverse=True)

    def _sets(self) -> Iterator[LibrarySet]:
        for folder in self._folders():
            # It is being pruned, or is damaged and so not installed.
            with suppress(OSError, ValueError, TypeError, AttributeError):
                stored = json.loads((folder / _MANIFEST).read_bytes())
                prints = {path: Fingerprint(**each) for path, each in stored.pop("fingerprints", {}).items()}
                yield LibrarySet(folder, **stored, fingerprints=prints)

    def _prune(self, needed: LibrarySet | None) -> None:
        kept: list[LibrarySet] = []
        for each in self._sets():
            newer = sum(other.lists.keys() == each.lists.keys() for other in kept)
            # The newest always stays, so that no number is used twice.
            if not kept or each == needed or (newer < _KEPT_SETS and any(map(os.path.exists, each.lists))):
                kept.append(each)
        for folder in set(self._folders()) - {each.folder for each in kept}:
            shutil.rmtree(folder, ignore_errors=True)
