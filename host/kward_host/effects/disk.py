"""Looks at the disk, within a bound. It lists folders, and opens nothing."""

from __future__ import annotations

import fnmatch
import os
import re
from collections import deque
from collections.abc import Collection, Iterator

from kward_host.effects import limits
from kward_host.effects.limits import PastLimit

_WILDCARD = re.compile(r"[*?]|\[.[^\[\]]*+\]")


class Disk:
    """Lives for one call, and counts the entries that it has listed. Its methods raise PastLimit."""

    def __init__(self) -> None:
        self._listed = 0

    def glob(self, pattern: str, cwd: str, *, dots: bool) -> list[str]:
        """The paths that match as in bash, which may be none. With `dots`, a wildcard matches a leading dot."""
        limit = self._limit()
        found = [""]
        for index, segment in enumerate(pattern.split("/")):
            folders = [f"{path}/" for path in found] if index else found
            if not _WILDCARD.search(segment):
                found = [folder + segment for folder in folders]
                continue
            matches = name_matcher(segment).match
            shows_dots = dots or segment.startswith(".")
            found = [
                folder + entry.name
                for folder in folders
                for entry in self._entries(os.path.join(cwd, folder), limit)
                if matches(entry.name) and (shows_dots or not entry.name.startswith("."))
            ]
        if len(found) > limits.GLOB_MATCHES:
            raise PastLimit(f"it has over {limits.GLOB_MATCHES:,} matches")
        return sorted(path for path in found if os.path.lexists(os.path.join(cwd, path)))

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
