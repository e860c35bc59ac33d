"""Asks Git what it could not give back. Each function raises Unknown."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from kward_host import Effects
from kward_host.rules._git.process import Git, plain_place

_FILTER = re.compile(r"filter\..*\.(?:clean|process|required)", re.DOTALL)
# Git would look into a submodule under that one's own filters.
_STATUS = ("status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=all")


class Change(NamedTuple):
    path: str  # From the top of the repository. A folder's ends with a slash.
    kind: Literal["changed", "untracked", "ignored"]
    staged: tuple[str, int] | None = None  # The blob and the mode of content that only the index has.


def top_of(folder: str) -> str | None:
    """The top of the work tree that holds the folder. What is in `.git` is in none."""
    while os.path.basename(folder) != ".git":
        if os.path.isfile(f"{folder}/.git") or os.path.lexists(f"{folder}/.git/HEAD"):
            return folder
        if folder == os.path.dirname(folder):
            break
        folder = os.path.dirname(folder)
    return None


def changes(effects: Effects, folder: str, pathspecs: Sequence[str], *, ignored: bool) -> Iterator[Change]:
    git, place = Git(effects), plain_place(effects, folder)
    keys = filter(_FILTER.fullmatch, git.ask(place, "config", "--list", "--name-only", "-z").split("\0"))
    off = dict.fromkeys(keys)
    variables = [("GIT_CONFIG_COUNT", str(len(off)))]  # Unlike `-c`, these can name a filter that has a `=`.
    for number, key in enumerate(off):
        variables += [(f"GIT_CONFIG_KEY_{number}", key), (f"GIT_CONFIG_VALUE_{number}", "")]
    place = place._replace(variables=(*place.variables, *variables))
    for row in git.ask(place, *_STATUS, f"--ignored={'matching' if ignored else 'no'}", "--", *pathspecs).split("\0"):
        if row.startswith(("? ", "! ")):
            yield Change(row[2:], "untracked" if row[0] == "?" else "ignored")
        elif row.startswith("u "):
            yield Change(row.split(" ", 10)[10], "changed")
        elif row.startswith("1 "):
            _, state, _, _, mode, _, _, blob, path = row.split(" ", 8)
            is_only_staged = "." not in state and mode.startswith("100")
            yield Change(path, "changed", (blob, int(mode, 8) & 0o777) if is_only_staged else None)


def files_in(effects: Effects, top: str, revision: str) -> set[str]:
    return set(Git(effects).ask(plain_place(effects, top), "ls-tree", "-r", "-z", "--name-only", revision).split("\0"))


def blob(effects: Effects, top: str, name: str) -> bytes:
    return os.fsencode(Git(effects).ask(plain_place(effects, top), "cat-file", "blob", name))


def submodules(effects: Effects, top: str) -> list[str]:
    if not os.path.isfile(f"{top}/.gitmodules"):
        return []
    listed = Git(effects).ask(plain_place(effects, top), "config", "-z", "--list", "--file", ".gitmodules")
    return [os.path.normpath(f"{top}/{path}") for path in re.findall(r"\.path\n([^\0]+)", listed)]
