"""What is on disk now: everything in the plugin folders, and any other paths that a load has used."""

from __future__ import annotations

import os
import re
import time
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from kward_host.base.files import Content, Version, content_of, version_of
from kward_host.base.limits import CONFIG_BYTES, FOLLOWED_FILES
from kward_host.generations.sources import Sources
from kward_host.plugins.files.discovery import NOT_SOURCES, entry_files, is_test

PRESENT = 2**64 + 1  # The content of a path of which only its being there counts. No hash has this value.

_CLOCK_TICK_NS = 50_000_000
# What editors and file managers keep beside a file: swap files, backups, locks, and Vim's test of a folder.
_LITTER = re.compile(r"\..*\.sw[a-z]x?|.*~|#.*#|\.#.*|4913|\.DS_Store|\._.*", re.DOTALL)


def is_settled(version: Version, at_ns: int) -> bool:
    """Whether any later write must change this version. Two within one tick of the clock may leave the same times."""
    return version is None or version[-1] < at_ns - _CLOCK_TICK_NS


def is_litter(name: str) -> bool:
    return bool(_LITTER.fullmatch(name))


def differ(one: Content, other: Content) -> bool:
    return (one is None) != (other is None) if PRESENT in (one, other) else one != other


@dataclass(frozen=True)
class Followed:
    """The paths to look at, besides those in the plugin folders."""

    files: frozenset[str] = frozenset()
    tested: frozenset[str] = frozenset()  # Only whether they are there counts.
    listed: frozenset[str] = frozenset()  # Folders, of which the names in them count.

    def __or__(self, other: Followed) -> Followed:
        return Followed(self.files | other.files, self.tested | other.tested, self.listed | other.listed)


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

    followed: Followed
    files: Mapping[str, FileState]
    search: Search
    began_ns: int

    def folders_to_watch(self) -> set[str]:
        """Those in which a change to any of its files would show."""
        links = (*self.followed.files, *self.search.links)
        targets = [os.path.realpath(path) for path in links if os.path.islink(path)]
        return {*self.search.folders, *self.followed.listed, *map(os.path.dirname, [*self.files, *targets])}


class Scanner:
    """Reads a file again only if its version has changed. It lives as long as its host, and any thread may use it."""

    def __init__(self, sources: Sources | None) -> None:
        """With no `sources`, it looks only at the paths that are followed."""
        self._sources = sources
        self._known: dict[str, FileState] = {}

    def scan(self, followed: Followed) -> Scan:
        began_ns = time.time_ns()
        search = Search()
        if self._sources:
            for root in self._sources.folders:
                search.visit_root(str(root), is_one_plugin=self._sources.is_one_plugin(root))
        files = {path: self._look_at(path) for path in search.files | followed.files}
        # A link is always read again. It may lead to another name of the same file next time, as in a Nix store.
        self._known = {
            path: state
            for path, state in files.items()
            if is_settled(state.version, began_ns) and path not in search.links
        }
        for path in (*followed.tested, *followed.listed):
            files.setdefault(path, _presence_of(path))
        for folder in followed.listed:
            for entry in _entries(folder)[:FOLLOWED_FILES]:
                files.setdefault(entry.path, _presence_of(entry.path))
        return Scan(followed, files, search, began_ns)

    def _look_at(self, path: str) -> FileState:
        version, known = version_of(path), self._known.get(path)
        if known and version and known.version == version:
            return known
        is_large = version and version[1] > CONFIG_BYTES  # Such as a model's weights, which cost too much to compare.
        return FileState(version, hash(version) if is_large else content_of(path))


def _presence_of(path: str) -> FileState:
    version = version_of(path)
    return FileState(version, None if version is None else PRESENT)


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        return sorted((entry for entry in os.scandir(folder) if not is_litter(entry.name)), key=lambda each: each.name)
    except OSError:
        return []


@dataclass
class Search:
    """One walk through the plugin folders. Tests, libraries and hidden folders count only if a load used them."""

    files: set[str] = field(default_factory=set)
    folders: dict[str, Version] = field(default_factory=dict)  # By real path, each as it was just before.
    links: set[str] = field(default_factory=set)
    # Those files, folders and links: a set for each root, and for each folder in a root.
    parts: defaultdict[str, set[str]] = field(default_factory=lambda: defaultdict(set))
    size: int = 0  # How many names the folders hold.

    def visit_root(self, root: str, *, is_one_plugin: bool) -> None:
        if os.path.isfile(root):  # One plugin file was named in place of a folder.
            self._add_file(root, root)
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
        else:
            self._add_file(entry.path, part)

    def _look_for_entry_files(self, folder: str) -> None:
        """A folder in a root can be a plugin whatever its name, even `vendor`."""
        real = os.path.realpath(folder)
        self.folders.setdefault(real, version_of(real))
        if os.path.islink(folder):
            self.links.add(folder)
        for file in entry_files(Path(folder)):
            self._add_file(str(file), folder)

    def _enter(self, folder: str, real: str, part: str) -> list[os.DirEntry[str]]:
        """Returns its entries, or none if it has been searched already."""
        if real in self.folders:
            return []
        self.folders[real] = version_of(real)
        self.parts[part].add(real)
        entries = _entries(folder)
        self.size += len(entries)
        return [entry for entry in entries if not (entry.name.startswith(".") and os.path.isdir(entry.path))]

    def _add_file(self, path: str, part: str) -> None:
        self.files.add(path)
        self.parts[part].add(path)
