"""What is on disk now: the sources in the plugin folders, and any other files that are asked for."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from kward_host.base.files import Content, content_of, version_of
from kward_host.generations.sources import Sources
from kward_host.plugins.discovery import LANGUAGES, NOT_SOURCES, is_test

_DATA = (".yml", ".yaml", ".toml", ".json", ".erb")
_CLOCK_TICK_NS = 50_000_000  # Two writes this close together may leave a file with the same times.


class FileState(NamedTuple):
    """A file at one look. `version` differs after any write, even one that was undone."""

    version: tuple[int, ...] | None
    content: Content

    @property
    def changed_at_ns(self) -> int:
        return self.version[-1] if self.version else 0


@dataclass(frozen=True)
class Scan:
    """One look at the disk."""

    files: Mapping[str, FileState]
    sources: frozenset[str]  # Those that were found in the plugin folders, and not asked for.
    folders: frozenset[str]  # The real folders that were searched for them.

    def differences(self, seen: Mapping[str, Content], also: Iterable[str]) -> set[str]:
        """The files among `seen` and `also` that are not as they were seen."""
        return {path for path in {*seen, *also} if path in self.files and self.files[path].content != seen.get(path)}

    def missing(self, paths: Iterable[str]) -> set[str]:
        return {path for path in paths if path in self.files and self.files[path].content is None}


class Scanner:
    """Reads a file again only if its version has changed. It lives as long as its host, and any thread may use it."""

    def __init__(self, sources: Sources | None) -> None:
        """With no `sources`, it looks only at the files that are asked for."""
        self._sources = sources
        self._known: dict[str, FileState] = {}

    def scan(self, others: Iterable[str]) -> Scan:
        folders: set[str] = set()
        sources = frozenset(self._walk(folders))
        settled_before = time.time_ns() - _CLOCK_TICK_NS
        files = {path: self._look_at(path) for path in sources.union(others)}
        self._known = {path: state for path, state in files.items() if state.changed_at_ns < settled_before}
        return Scan(files, sources, frozenset(folders))

    def _walk(self, folders: set[str]) -> Iterator[str]:
        if self._sources:
            for root in self._sources.folders:
                yield from _sources_in(str(root), folders, in_a_plugin=self._sources.is_one_plugin(root))

    def _look_at(self, path: str) -> FileState:
        version, known = version_of(path), self._known.get(path)
        return known if known and version and known.version == version else FileState(version, content_of(path))


def _sources_in(folder: str, visited: set[str], *, in_a_plugin: bool) -> Iterator[str]:
    """Code and data, which a plugin may read at any time. Its tests are no reason to reload."""
    if os.path.isfile(folder):
        yield folder
        return
    real = os.path.realpath(folder)
    if real in visited:
        return
    visited.add(real)
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return
    for name in names:
        path = os.path.join(folder, name)
        if name.startswith(".") or name in NOT_SOURCES or (in_a_plugin and is_test(name)):
            continue
        if os.path.isdir(path):
            yield from _sources_in(path, visited, in_a_plugin=True)
        elif name.lower().endswith((*LANGUAGES, *_DATA)):
            yield path
