"""The globs of the selectors `reads`, `writes` and `deletes`.

Here `**` crosses folders wherever it stands, wildcards match a leading dot, and case and Unicode form follow the disk.
"""

from __future__ import annotations

import fnmatch
import os
import re
from contextlib import suppress
from functools import lru_cache
from itertools import takewhile

from kward_host.base.paths import Fold, below, matches_on_disk, plain_start
from kward_host.effects.braces import expand_braces
from kward_host.effects.disk import Disk
from kward_host.effects.limits import PastLimit

_TOKEN = re.compile(r"/\*\*\Z|\*\*+/?|\[[!^]?[\[\]]?[^\[\]/]*+\]|\\?.", re.DOTALL)
_WILDCARD = re.compile(r"[*?]|\[[^\[\]]*+\]")
_WILDCARDS = {"/**": "(?:/.*)?", "*": "[^/]*", "?": "[^/]"}


class PathGlobs:
    """Several globs, anchored to a project and a home folder. Raises ValueError for one that cannot be used."""

    def __init__(self, sources: tuple[str, ...], root: str, home: str) -> None:
        try:
            choices = [choice for source in sources for choice in expand_braces(source)]
        except PastLimit as error:
            raise ValueError(str(error)) from None
        self._anchored = [pair for choice in choices for pair in _anchor(choice, root, home)]
        self._compiled: dict[Fold, re.Pattern[str]] = {}
        self._starts = [folder + _literal_start(rest) for folder, rest in self._anchored]
        self._wildcard_starts = {
            folder + _literal_start(rest) for folder, rest in self._anchored if _WILDCARD.search(rest)
        }
        self.has_relative = any(not choice.startswith(("/", "**", "~/")) for choice in choices)
        self._names = {_file_name(choice) for choice in choices} - {""}

    def match(self, path: str) -> bool:
        return matches_on_disk(lambda fold: bool(self._expression(fold).fullmatch(fold(path))), path)

    def match_inside(self, folder: str) -> bool:
        """Whether a glob is for something in the folder: by its own words, or else by what is on the disk."""
        inside = f"\0{folder.rstrip('/')}/"
        starts = "".join(f"\0{start}" for start in self._starts)  # One search finds any.
        if matches_on_disk(lambda fold: fold(inside) in fold(starts), folder):
            return True
        if os.path.islink(folder) or all(below(folder, start) is None for start in self._wildcard_starts):
            return False
        with suppress(PastLimit):
            return any(map(self.match, Disk().walk(folder)))
        return False

    def is_mentioned(self, text: str) -> bool:
        """Whether the text has the file name of some glob."""
        return any(name in text for name in self._names)

    def _expression(self, fold: Fold) -> re.Pattern[str]:
        if fold not in self._compiled:
            choices = (re.escape(fold(folder)) + _translate(fold(rest)) for folder, rest in self._anchored)
            self._compiled[fold] = re.compile("|".join(choices) or "(?!)", re.DOTALL)
        return self._compiled[fold]


@lru_cache(maxsize=512)
def path_globs(sources: tuple[str, ...], root: str, home: str) -> PathGlobs:
    return PathGlobs(sources, root, home)


def _anchor(glob: str, root: str, home: str) -> list[tuple[str, str]]:
    """Each folder that the glob starts from, as plain text, with the rest of the glob."""
    if not glob or "\0" in glob:
        raise ValueError("it is empty, or has a null byte")
    if glob.endswith("/"):
        glob += "**"
    if glob.startswith(("/", "**")):
        folder = plain_start(glob).rstrip("/")
        rest = glob.removeprefix(folder)
    elif glob == "~" or glob.startswith("~/"):
        folder, rest = home, glob[1:]
    else:
        steps = list(takewhile(lambda step: step in (".", ".."), glob.split("/")))
        folder = os.path.normpath(os.path.join(root, *steps))
        rest = "".join(f"/{step}" for step in glob.split("/")[len(steps) :])
    if not folder:
        return [(folder, rest)]
    return [(spelling.rstrip("/"), rest) for spelling in dict.fromkeys((folder, os.path.realpath(folder)))]


def _translate(glob: str) -> str:
    return "".join(map(_translate_token, _TOKEN.findall(glob)))


def _translate_token(token: str) -> str:
    if token in _WILDCARDS:
        return _WILDCARDS[token]
    if token.startswith("**"):
        return "(?:.*/)?" if token.endswith("/") else ".*"
    if token.startswith("[") and len(token) > 1:
        return "(?!/)" + fnmatch.translate(token.replace("[^", "[!", 1))[:-2]  # Without its anchor at the end.
    return re.escape(token[-1])


def _literal_start(glob: str) -> str:
    """The glob up to the last slash before its first wildcard."""
    wildcard = _WILDCARD.search(glob)
    start = glob[: glob.rfind("/", 0, wildcard.start()) + 1] if wildcard else glob
    return re.sub(r"\\(.)", r"\1", start)


def _file_name(glob: str) -> str:
    """The longest plain text in the last part of the glob that has any."""
    for name in reversed(glob.removeprefix("~").split("/")):
        longest = max(_WILDCARD.split(name), key=len)
        if longest.strip("."):
            return longest
    return ""
