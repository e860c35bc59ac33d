"""The one way to compare paths. It follows the disk on case and on Unicode form, as a Mac's disk ignores both."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from unicodedata import normalize

Fold = Callable[[str], str]  # Makes equal the spellings that some disk takes for one name.


def matches_on_disk(matches: Callable[[Fold], bool], path: str) -> bool:
    """`matches` compares a pattern with the absolute `path`, after putting both through the fold that it is given.

    The disk is asked only where its answer would make a difference.
    """
    return matches(_as_written) or (matches(_without_either) and matches(_fold_at(path)))


def below(path: str, folder: str) -> str | None:
    """The rest of `path` after `folder`, which is empty for the folder itself, or None. Both are absolute and tidy."""
    steps, first = path.rstrip("/").split("/"), folder.rstrip("/")
    count = first.count("/") + 1
    start = "/".join(steps[:count])
    return "/".join(steps[count:]) if matches_on_disk(lambda fold: fold(start) == fold(first), folder) else None


def plain_start(glob: str) -> str:
    """The folders before the glob's first wildcard, with their last slash."""
    end = min((index for mark in "*?[{\\" if (index := glob.find(mark)) >= 0), default=len(glob))
    return glob[: glob.rfind("/", 0, end) + 1]


def ignores_case(path: str) -> bool:
    """Whether the disk that holds the absolute `path` does."""
    return _has_other_name(path, str.swapcase)


def _as_written(text: str) -> str:
    return text


def _without_form(text: str) -> str:
    return text if text.isascii() else normalize("NFC", text)


def _without_either(text: str) -> str:
    return _without_form(text).lower()


def _fold_at(path: str) -> Fold:
    """No disk that ignores case minds the form, and no Mac's does."""
    if ignores_case(path):
        return _without_either
    return _without_form if sys.platform == "darwin" or _has_other_name(path, _other_form) else _as_written


def _other_form(name: str) -> str:
    return normalize("NFD" if name == normalize("NFC", name) else "NFC", name)


def _has_other_name(path: str, respell: Callable[[str], str]) -> bool:
    """Judged by the nearest thing on the path that exists, and whose name can be spelt in the other way."""
    while path.startswith("/") and path.strip("/"):
        folder, name = os.path.split(path.rstrip("/"))
        if respell(name) != name and os.path.exists(path):
            other = os.path.join(folder, respell(name))
            return os.path.exists(other) and os.path.samefile(path, other)
        path = folder
    return False
