"""Modules that a plugin imports by putting their folder on `sys.path`.

Python keeps one module of each name for the whole process. Left to it, a reload would go on with the old module, and
two plugins that each have a `rules.py` would share the first one's.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import EXTENSION_SUFFIXES, ModuleSpec, PathFinder, SourceFileLoader
from pathlib import Path
from typing import ClassVar

from kward_host.plugins.python.file_audit import note_missing_module, opened_files
from kward_host.plugins.python.modules import UncachedLoader

_LIBRARY_FOLDERS = {"vendor", "site-packages", "dist-packages"}


class PathImports:
    """The finder of such modules, for one generation's plugin code. The next generation unloads them."""

    _latest: ClassVar[PathImports | None] = None

    def __init__(self) -> None:
        self._added: list[str] = []  # The entries of `sys.path` that plugins have put there.
        self._names: set[str] = set()
        self._path_before: list[str] = []
        self._folder = ""
        self._required: set[str] = set()

    @contextmanager
    def loading(self, file: Path, required: set[str]) -> Iterator[None]:
        """Each file that is imported in this way within the block is added to `required`."""
        previous, PathImports._latest = PathImports._latest, self
        if previous and previous is not self:
            self._take_over(previous)
        self._folder, self._required, self._path_before = str(file.resolve().parent), required, list(sys.path)
        for name in list(self._names):
            own = PathFinder.find_spec(name, [self._folder])
            if own and own.origin and not _is_loaded_from(name, own.origin):
                _unload(name)
        if previous in sys.meta_path:
            sys.meta_path.remove(previous)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)  # It stays, for what hooks import later.
        try:
            yield
        finally:
            self._folder, self._required = "", set()
            self._added = self._added_so_far()

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if opened_files.get() is None:
            return None
        top = name.partition(".")[0]
        spec = (PathFinder.find_spec(name, path) if top in self._names else None) if path else self._top_spec(name)
        if spec is None:
            return None
        self._names.add(top)
        if spec.origin and isinstance(spec.loader, SourceFileLoader):
            spec.loader = UncachedLoader(name, spec.origin)
            self._required.add(spec.origin)
        return spec

    def _top_spec(self, name: str) -> ModuleSpec | None:
        """The plugin's own folder comes first among the added ones. Their order against other folders is kept."""
        added = [entry for entry in self._added_so_far() if _LIBRARY_FOLDERS.isdisjoint(Path(entry).parts)]
        if not added:
            return None
        usual = PathFinder.find_spec(name)
        if usual is None:
            for folder in added:
                note_missing_module(folder, name)
            return None
        found = PathFinder.find_spec(name, added)
        if found is None or found.origin != usual.origin:
            return None
        own_first = sorted(added, key=lambda entry: os.path.realpath(entry) != self._folder)
        return PathFinder.find_spec(name, own_first)

    def _added_so_far(self) -> list[str]:
        entries = (entry for entry in sys.path if isinstance(entry, str))
        return [entry for entry in entries if entry in self._added or entry not in self._path_before]

    def _take_over(self, previous: PathImports) -> None:
        """Its folders stay on `sys.path`, since its plugins may still be serving."""
        self._added = previous._added
        if previous._added:
            PathFinder.invalidate_caches()
        for name in previous._names:
            _unload(name)


def _is_loaded_from(name: str, file: str) -> bool:
    return os.path.realpath(getattr(sys.modules.get(name), "__file__", None) or "") == os.path.realpath(file)


def _unload(top: str) -> None:
    """A package with compiled parts stays, since those cannot be imported twice."""
    names = [name for name in list(sys.modules) if name.partition(".")[0] == top]
    files = (str(getattr(sys.modules.get(name), "__file__", "")) for name in names)
    if not any(file.endswith(tuple(EXTENSION_SUFFIXES)) for file in files):
        for name in names:
            sys.modules.pop(name, None)
