"""What is on disk now: the sources in the plugin folders, and any other files that are asked for."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from kward_host.base.files import Content, Version, content_of, version_of
from kward_host.generations.sources import Sources
from kward_host.plugins.discovery import LANGUAGES, NOT_SOURCES, entry_files, is_test

_ENDINGS = (*LANGUAGES, ".yml", ".yaml", ".toml", ".json", ".erb")
_CLOCK_TICK_NS = 50_000_000


def is_settled(version: Version, at_ns: int) -> bool:
    """Whether any later write must change this version. Two within one tick of the clock may leave the same times."""
    return version is None or version[-1] < at_ns - _CLOCK_TICK_NS


def is_source_name(name: str) -> bool:
    """Code and data, which a plugin may read at any time."""
    return name.lower().endswith(_ENDINGS) and not name.startswith(".")


class FileState(NamedTuple):
    """A file at one look. `version` differs after any write, even one that was undone."""

    version: Version
    content: Content

    @property
    def changed_at_ns(self) -> int:
        return self.version[-1] if self.version else 0


@dataclass(frozen=True)
class Scan:
    """One look at the disk."""

    files: Mapping[str, FileState]
    sources: frozenset[str]  # Those that were found in the plugin folders, and not asked for.
    folders: Mapping[str, Version]  # The real folders that were searched for them, each as it was just before.
    links: frozenset[str]  # The symbolic links in those folders, wherever they lead.
    parts: Sequence[set[str]]  # Those sources, folders and links: a set for each root, and for each folder in a root.
    began_ns: int
    size: int  # How many names those folders hold.

    def differences(self, seen: Mapping[str, Content], also: Iterable[str]) -> set[str]:
        """The files among `seen` and `also` that are not as they were seen."""
        return {path for path in {*seen, *also} if path in self.files and self.files[path].content != seen.get(path)}

    def folders_to_watch(self) -> set[str]:
        """Those in which a change to any of its files would show."""
        asked_for = self.files.keys() - self.sources
        targets = [os.path.realpath(path) for path in (*asked_for, *self.links) if os.path.islink(path)]
        return {*self.folders, *map(os.path.dirname, [*self.files, *targets])}

    def missing(self, paths: Iterable[str]) -> set[str]:
        return {path for path in paths if path in self.files and self.files[path].content is None}


class Scanner:
    """Reads a file again only if its version has changed. It lives as long as its host, and any thread may use it."""

    def __init__(self, sources: Sources | None) -> None:
        """With no `sources`, it looks only at the files that are asked for."""
        self._sources = sources
        self._known: dict[str, FileState] = {}

    def scan(self, others: Iterable[str]) -> Scan:
        began_ns = time.time_ns()
        search = _Search()
        if self._sources:
            for root in self._sources.folders:
                search.visit_root(str(root), is_one_plugin=self._sources.is_one_plugin(root))
        files = {path: self._look_at(path) for path in search.sources.union(others)}
        # A link is always read again. It may lead to another name of the same file next time, as in a Nix store.
        self._known = {
            path: state
            for path, state in files.items()
            if is_settled(state.version, began_ns) and path not in search.links
        }
        sources, links, parts = frozenset(search.sources), frozenset(search.links), list(search.parts.values())
        return Scan(files, sources, search.folders, links, parts, began_ns, search.size)

    def _look_at(self, path: str) -> FileState:
        version, known = version_of(path), self._known.get(path)
        return known if known and version and known.version == version else FileState(version, content_of(path))


class _Search:
    """One walk through the plugin folders. A plugin's tests are no reason to reload, so they are passed over."""

    def __init__(self) -> None:
        self.sources: set[str] = set()
        self.folders: dict[str, Version] = {}
        self.links: set[str] = set()
        self.parts: defaultdict[str, set[str]] = defaultdict(set)
        self.size = 0

    def visit_root(self, root: str, *, is_one_plugin: bool) -> None:
        if os.path.isfile(root):  # One plugin file was named in place of a folder.
            self._add_source(root, root)
            return
        for entry in self._enter(root, os.path.realpath(root), root):
            is_passed_over = entry.name in NOT_SOURCES or (is_one_plugin and is_test(entry.name))
            is_folder = os.path.isdir(entry.path)
            if not is_passed_over:
                self._visit(entry, os.path.realpath(root), entry.path if is_folder else root)
            elif is_folder:
                self._look_for_entry_files(entry.path)

    def _visit(self, entry: os.DirEntry[str], real_parent: str, part: str) -> None:
        is_link = entry.is_symlink()
        if is_link:
            self.links.add(entry.path)
            self.parts[part].add(entry.path)
        if os.path.isdir(entry.path) if is_link else entry.is_dir():
            real = os.path.realpath(entry.path) if is_link else os.path.join(real_parent, entry.name)
            for inner in self._enter(entry.path, real, part):
                if inner.name not in NOT_SOURCES and not is_test(inner.name):
                    self._visit(inner, real, part)
        elif is_source_name(entry.name):
            self._add_source(entry.path, part)

    def _look_for_entry_files(self, folder: str) -> None:
        """A folder in a root can be a plugin whatever its name, even `vendor`."""
        real = os.path.realpath(folder)
        self.folders.setdefault(real, version_of(real))
        if os.path.islink(folder):
            self.links.add(folder)
        for file in entry_files(Path(folder)):
            self._add_source(str(file), folder)

    def _enter(self, folder: str, real: str, part: str) -> list[os.DirEntry[str]]:
        """Returns its visible entries, or none if it has been searched already."""
        if real in self.folders:
            return []
        self.folders[real] = version_of(real)
        self.parts[part].add(real)
        try:
            entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
        except OSError:
            return []
        self.size += len(entries)
        return [entry for entry in entries if not entry.name.startswith(".")]

    def _add_source(self, path: str, part: str) -> None:
        self.sources.add(path)
        self.parts[part].add(path)
