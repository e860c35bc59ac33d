"""Narrows what a call may destroy to the files that need a copy."""

from __future__ import annotations

import os
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import PurePosixPath

from kward_host import Effects
from kward_host.rules._git.process import Unknown
from kward_host.rules._secrets.places import Places
from kward_host.rules._undo import status
from kward_host.rules._undo.threats import Discard, Target

CALL_FILES = 10_000
CALL_BYTES = 200_000_000
_STAGED_FILES = 100  # Each takes a process.
_PATHSPECS = 200
# What a tool can make again, for where no repository says so.
_REMADE = frozenset(
    {"node_modules", ".venv", "venv", "__pycache__", ".tox", ".cache", ".mypy_cache", ".pytest_cache", ".ruff_cache"}
)
_LITERAL = ":(literal,icase)" if sys.platform == "darwin" else ":(literal)"


class TooLarge(Exception):
    """The text says which limit the loss is over."""


class Losses:
    """The files of one call. Its methods raise TooLarge, Unknown and OSError."""

    def __init__(self, effects: Effects, allow: Sequence[str], secrets: Sequence[str]) -> None:
        self.files: dict[str, None] = {}
        self.staged: dict[str, tuple[bytes, int]] = {}  # The content and the mode, by the file's path.
        self._effects = effects
        self._allow = allow
        self._places = Places(effects, secrets, ())
        self._project = os.path.realpath(effects.surroundings.project)
        self._bytes = 0

    def add_targets(self, targets: Iterable[Target]) -> None:
        wanted = [each for each in dict.fromkeys(targets) if not self._is_scratch(each.path)]
        moved = []
        for path, target in self._files_of(wanted):
            if target.is_moved:
                moved.append(path)
            elif not target.sources or any(os.path.lexists(s + path[len(target.path) :]) for s in target.sources):
                self._add(path)
        before = dict(self.files)
        try:
            for path in moved:
                self._add(path)
        except TooLarge:  # A move loses nothing, so it is no reason to ask.
            self.files = before

    def add_discard(self, discard: Discard) -> None:
        folder = os.path.realpath(discard.directory)
        top = status.top_of(folder)
        if top is None or not os.path.isdir(folder):
            return
        found = list(status.changes(self._effects, folder, discard.pathspecs, ignored=discard.ignored))
        replaced: set[str] = set()
        if discard.revision not in (None, "HEAD") and any(each.kind == "untracked" for each in found):
            with suppress(Unknown):  # The word may as well be a file's name.
                replaced = status.files_in(self._effects, top, str(discard.revision))
        for change in found:
            if getattr(discard, change.kind) or change.path in replaced:
                for path in self._files_in(top, change):
                    self._add(path)
                if change.staged:
                    self._add_staged(top, change.path, *change.staged)

    def _files_of(self, targets: Sequence[Target]) -> Iterator[tuple[str, Target]]:
        paths = {each.path for each in targets if not each.sources}
        by_top: dict[str | None, list[Target]] = {}
        for target in targets:
            top = status.top_of(target.path if target.sources else os.path.dirname(target.path))
            loses_git = top is not None and not paths.isdisjoint((top, f"{top}/.git"))
            by_top.setdefault(None if loses_git else top, []).append(target)
        for top, group in by_top.items():
            if top:
                with suppress(Unknown):  # If Git cannot tell, all is kept.
                    yield from list(self._unsaved(top, group))
                    continue
            yield from ((path, target) for target in group for path in _walk(target.path, target.is_moved))

    def _unsaved(self, top: str, targets: Sequence[Target]) -> Iterator[tuple[str, Target]]:
        by_path: dict[str, list[Target]] = {}
        for target in targets:
            by_path.setdefault(_folded(target.path), []).append(target)

        def holding(path: str) -> list[Target]:
            above = (path, *map(str, PurePosixPath(path).parents))
            return [target for each in above for target in by_path.get(_folded(each), ())]

        pathspecs = [_LITERAL + os.path.relpath(each.path, top) for each in targets]
        for change in status.changes(self._effects, top, pathspecs if len(targets) <= _PATHSPECS else (), ignored=True):
            if found := holding(f"{top}/{change.path}".rstrip("/")):
                yield from ((path, target) for path in self._files_in(top, change) for target in found)
        has_folder = any(os.path.isdir(each.path) for each in targets)
        for folder in status.submodules(self._effects, top) if has_folder else ():
            if (found := holding(folder)) and status.top_of(folder) == folder and folder != top:
                for change in status.changes(self._effects, folder, (), ignored=True):
                    yield from ((path, target) for path in self._files_in(folder, change) for target in found)

    def _files_in(self, top: str, change: status.Change) -> Iterator[str]:
        is_ignored_folder = change.kind == "ignored" and change.path.endswith("/")
        is_remade = change.kind != "changed" and not _REMADE.isdisjoint(change.path.split("/")[:-1])
        if not (is_ignored_folder or is_remade):
            yield from _walk(os.path.normpath(f"{top}/{change.path}"))

    def _is_scratch(self, path: str) -> bool:
        """The temporary folder is, unless the project or the home is in it too."""
        surroundings, below = self._effects.surroundings, self._effects.below
        own = (self._project, os.path.realpath(surroundings.home))
        if any(below(path, folder) is not None or below(folder, path) is not None for folder in own):
            return False
        temporary = map(os.path.realpath, ("/tmp", "/dev", "/proc", "/sys", surroundings.temporary))
        return any(below(path, folder) is not None for folder in temporary)

    def _needs_copy(self, path: str) -> bool:
        return not (self._allow and self._effects.fits(path, self._allow)) and not self._places.is_secret(path)

    def _add(self, path: str) -> None:
        if path not in self.files and self._needs_copy(path):
            with suppress(FileNotFoundError):
                self._count(os.lstat(path).st_size)
                self.files[path] = None

    def _add_staged(self, top: str, name: str, blob: str, mode: int) -> None:
        path = f"{top}/{name}"
        if path not in self.staged and self._needs_copy(path):
            if len(self.staged) >= _STAGED_FILES:
                raise TooLarge(f"the staged content of over {_STAGED_FILES} files")
            self.staged[path] = status.blob(self._effects, top, blob), mode
            self._count(len(self.staged[path][0]))

    def _count(self, size: int) -> None:
        self._bytes += size
        if len(self.files) >= CALL_FILES:
            raise TooLarge(f"over {CALL_FILES:,} files")
        if self._bytes > CALL_BYTES:
            raise TooLarge(f"over {CALL_BYTES // 1_000_000} MB")


def _folded(path: str) -> str:
    return path.casefold() if sys.platform == "darwin" else path


def _walk(start: str, may_stop: bool = False) -> Iterator[str]:
    """The files and links at or below the path. No link is followed. With `may_stop`, it ends past the limit."""
    pending, count = [start], 0
    while pending and not (may_stop and count > CALL_FILES):
        path = pending.pop()
        try:
            mode = os.lstat(path).st_mode
        except (FileNotFoundError, NotADirectoryError):
            continue
        if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
            count += 1
            yield path
        elif stat.S_ISDIR(mode) and os.path.basename(path) not in _REMADE:
            pending += [os.path.join(path, name) for name in sorted(os.listdir(path), reverse=True)]
