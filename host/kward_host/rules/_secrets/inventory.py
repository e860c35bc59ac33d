"""Finds a caller's secret files and variables, and keeps what it has read for as long as that stays the same."""

from __future__ import annotations

import os
import re
import stat
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from kward_host import Masker, hide_secrets
from kward_host.rules._secrets.formats import TooLarge, values_in
from kward_host.rules._secrets.places import HOME_FILES, HOME_FOLDERS, Places, has_secret_name
from kward_host.rules._secrets.values import secrets_of

T = TypeVar("T")

_PROJECT_FOLDERS = 2000
_OTHER_FOLDERS = 40
_ENTRIES_PER_FOLDER = 20_000
_MOST_KEPT = 50_000
_SETTLED_SECONDS = 2  # The coarsest clock of a file system.
_SKIPPED = re.compile(
    r"""node_modules|bower_components|vendor|Pods|site-packages|\.?venv|virtenv|__pycache__|target|DerivedData|Library
    |logs|cliextensions|telemetry|\.(?:git|hg|svn|tox|nox|cache|\w+_cache|gradle|terraform|yarn|turbo|pnpm-store)""",
    re.VERBOSE,
)
# These are mostly settings, so they may be read. A token in one is masked all the same.
_MAY_HOLD_SECRETS = (".npmrc", ".yarnrc.yml", ".envrc")
_NO_VALUES = re.compile(r".*\.(?:log|pub|pyc?|lock)|authorized_keys2?")


class _Listing(NamedTuple):
    folders: list[str]
    files: list[str]
    suspects: list[str]  # The files whose name suggests a secret.


class _ByVersion(Generic[T]):
    """What `read` gives for a path. Threads may share it: at worst, two of them read the same."""

    def __init__(self, read: Callable[[str], T], is_wanted: Callable[[int], bool]) -> None:
        self._read = read
        self._is_wanted = is_wanted
        self._kept: dict[str, tuple[object, T]] = {}

    def get(self, path: str) -> T | None:
        try:
            status = os.stat(path)
        except (OSError, ValueError):
            return None
        if not self._is_wanted(status.st_mode):
            return None
        # A second change within one tick of the disk's clock would not show, so what was read early is read again.
        is_settled = abs(time.time() - status.st_ctime) > _SETTLED_SECONDS
        version = status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
        kept = self._kept.get(path)
        if kept and kept[0] == version:
            return kept[1]
        value = self._read(path)
        if len(self._kept) > _MOST_KEPT:
            self._kept.clear()
        if is_settled:
            self._kept[path] = version, value
        return value


class Inventory:
    """Lives as long as the rule. Its methods wait for the disk, and raise TooLarge."""

    def __init__(self) -> None:
        self._listings = _ByVersion(_listing, stat.S_ISDIR)
        self._values = _ByVersion(_values_or_fault, stat.S_ISREG)
        self._masker = lru_cache(maxsize=16)(lambda items: Masker(dict(items)))

    def masker(self, places: Places) -> Masker:
        values: dict[str, str] = {}
        for found in (self.variables(places), *self.files(places).values()):
            values = found | values
        hide_secrets(values)  # From the host's own files and messages too.
        return self._masker(tuple(values.items()))

    def variables(self, places: Places) -> dict[str, str]:
        """Each secret value in the caller's environment, with its name."""
        return {
            secret: name
            for name, value in places.surroundings.environment.items()
            if f"${name}" not in places.allow
            for secret in _secrets_of_variable(name, value)
        }

    def files(self, places: Places) -> dict[str, dict[str, str]]:
        """The same for each file that has any."""
        files = {}
        for path in dict.fromkeys(self._candidates(places)):
            found = self._values.get(path)
            if not found or places.is_allowed(path):
                continue
            if os.path.basename(path) in _MAY_HOLD_SECRETS or places.is_secret(path):
                if isinstance(found, TooLarge):
                    raise TooLarge(path)
                files[path] = {value: name for value, name in found.items() if f"${name}" not in places.allow}
        return files

    def _candidates(self, places: Places) -> Iterator[str]:
        surroundings = places.surroundings
        for top in dict.fromkeys((surroundings.root, surroundings.project)):
            for listing in self._walk(top, _PROJECT_FOLDERS):
                yield from listing.suspects
                yield from filter(places.is_added, listing.files if places.paths else ())
        yield from (f"{surroundings.home}/{name}" for name in (*HOME_FILES, ".env"))
        yield from places.moved
        for name in HOME_FOLDERS:
            for listing in self._walk(f"{surroundings.home}/{name}", _OTHER_FOLDERS):
                yield from (path for path in listing.files if not _NO_VALUES.fullmatch(os.path.basename(path)))
        for glob in places.paths:  # It may lead out of the project, or into a folder that is skipped.
            plain = re.sub(r"[^/]*[*?\[{].*", "", glob)
            start = os.path.normpath(os.path.join(surroundings.root, re.sub("^~", lambda _: surroundings.home, plain)))
            yield start
            for listing in self._walk(start, _OTHER_FOLDERS):
                yield from filter(places.is_added, listing.files)

    def _walk(self, top: str, most: int) -> Iterator[_Listing]:
        """The shallow folders first."""
        folders = deque([top])
        while folders and most:
            most -= 1
            if listing := self._listings.get(folders.popleft()):
                folders += listing.folders
                yield listing


@lru_cache(maxsize=1024)
def _secrets_of_variable(name: str, value: str) -> tuple[str, ...]:
    """An environment is full of random ids that are no secrets, so looks do not count."""
    return tuple(secrets_of(name, value, by_looks=False))


def _values_or_fault(path: str) -> dict[str, str] | TooLarge:
    """The fault is kept too, so that a huge file is read once."""
    try:
        return values_in(path)
    except TooLarge:
        return TooLarge(path)


def _listing(folder: str) -> _Listing:
    listing = _Listing([], [], [])
    try:
        with os.scandir(folder) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    if not _SKIPPED.fullmatch(entry.name):
                        listing.folders.append(entry.path)
                elif has_secret_name(entry.name) or entry.name in _MAY_HOLD_SECRETS:
                    listing.suspects.append(entry.path)
                    listing.files.append(entry.path)
                elif len(listing.files) < _ENTRIES_PER_FOLDER:
                    listing.files.append(entry.path)
    except OSError:
        pass
    listing.folders.sort()
    listing.suspects.sort()
    return listing
