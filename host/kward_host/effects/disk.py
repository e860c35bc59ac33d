"""Looks at the disk, within a bound. It lists folders, and opens nothing."""

from __future__ import annotations

import fnmatch
import os
import re
from collections import deque
from collections.abc import Collection, Iterator

from kward_host.effects import limits
from kward_host.effects.limits import PastLimit
from kward_host.effects.unknown import disarmed

_WILDCARD = re.compile(r"[*?]|\[.[^\[\]]*+\]")


class Disk:
    """Lives for one call, and counts the entries that it has listed. Its methods raise PastLimit."""

    def __init__(self, clock: limits.Clock | None = None) -> None:
        self._clock = clock
        self._listed = 0

    def glob(self, pattern: str, cwd: str, *, dots: bool, deep: bool = False) -> list[str]:
        """The paths that match as in bash, which may be none.

        With `dots`, a wildcard matches a leading dot. With `deep`, `**/` matches any number of folders.
        """
        limit = self._limit()
        found = [""]
        segments = pattern.split("/")
        for index, segment in enumerate(segments, start=1):
            slash = "/" if index < len(segments) else ""
            if deep and slash and segment in ("**", "***"):
                for folder in found:  # The list grows as it is read.
                    found += [
                        f"{folder}{entry.name}/"
                        for entry in self._entries(os.path.join(cwd, folder), limit)
                        if entry.is_dir(follow_symlinks=segment == "***") and (dots or not entry.name.startswith("."))
                    ]
            elif _WILDCARD.search(segment):
                matches = name_matcher(segment).match
                shows_dots = dots or segment.startswith(".")
                found = [
                    folder + entry.name + slash
                    for folder in found
                    for entry in self._entries(os.path.join(cwd, folder), limit)
                    if matches(entry.name) and (shows_dots or not entry.name.startswith("."))
                ]
            else:
                found = [folder + segment + slash for folder in found]
        are_listed = _WILDCARD.search(segments[-1])
        return sorted(disarmed(p) for p in found if p and (are_listed or os.path.lexists(os.path.join(cwd, p))))

    def walk(self, top: str, *, skipping: Collection[str] = ()) -> Iterator[str]:
        """All that is in a folder, the shallow first. It enters neither links nor the folders named in `skipping`."""
        limit = self._limit()
        folders = deque([top])
        while folders:
            for entry in self._entries(folders.popleft(), limit):
                yield entry.path
                if entry.name not in skipping and entry.is_dir(follow_symlinks=False):
                    folders.append(entry.path)

    def _limit(self) -> int:
        return min(self._listed + limits.ENTRIES_PER_SEARCH, limits.ENTRIES_PER_CALL)

    def _entries(self, folder: str, limit: int) -> Iterator[os.DirEntry[str]]:
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    self._listed += 1
                    if self._clock:
                        self._clock.tick()
                    if self._listed > limit:
                        raise PastLimit("there are too many files to look through")
                    yield entry
        except (OSError, ValueError):  # What we cannot list, the command cannot either.
            return


def name_matcher(glob: str, flags: int = 0) -> re.Pattern[str]:
    """For a shell pattern. A class such as `[[:alpha:]]` is taken for any character."""
    if len(glob) > limits.PATH_CHARACTERS:
        raise PastLimit(f"a pattern has over {limits.PATH_CHARACTERS:,} characters")
    return re.compile(fnmatch.translate(re.sub(r"\[\[:\w+:\]\]", "?", glob).replace("[^", "[!")), flags)
