"""The spellings by which a path meets the pattern of a `path` selector or of a permission rule."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Iterator

from kward_host.base.paths import below, matches_on_disk, plain_start
from kward_host.base.repository import repository_tops

_HOME = re.compile(r"(?:~|\$HOME)(?=/)")
_RESOLVERS = (os.path.normpath, os.path.realpath)


def any_fits(
    matcher: Callable[[str], Callable[[str], object]], pattern: str, spellings: Iterable[str], workspace: str
) -> bool:
    """`matcher` compiles a pattern, and should remember the result."""
    return any(_fits(matcher, pattern, spelling, workspace) for spelling in dict.fromkeys(spellings))


def _fits(matcher: Callable[[str], Callable[[str], object]], pattern: str, spelling: str, workspace: str) -> bool:
    return matches_on_disk(lambda fold: bool(matcher(fold(pattern))(fold(spelling))), _absolute(spelling, workspace))


def every_spelling(pattern: str, path: str, workspace: str) -> Iterator[str]:
    """As written, then tidied, then with links followed, so that no spelling slips past a guard."""
    yield path
    if "\0" in path:
        return
    for resolve in _RESOLVERS:
        yield _spelling(pattern, path, workspace, resolve)
    for full in dict.fromkeys(resolve(os.path.join(workspace, path)) for resolve in _RESOLVERS):
        yield from (os.path.relpath(full, top) for top in repository_tops(os.path.dirname(full)))


def real_spelling(pattern: str, path: str, workspace: str) -> str:
    """The only one that may permit something, or `src/../.env` would count as `src/**`."""
    return path if "\0" in path else _spelling(pattern, path, workspace, os.path.realpath)


def _spelling(pattern: str, path: str, workspace: str, resolve: Callable[[str], str]) -> str:
    """The path from where the pattern starts: the workspace, or the folder that its first steps name."""
    start = plain_start(pattern) if pattern.startswith(("/", "../")) or _HOME.match(pattern) else ""
    full = _absolute(path, workspace) if _HOME.match(pattern) else os.path.join(workspace, path)
    full = "/" + resolve(full).lstrip("/")
    rest = below(full, resolve(_absolute(start, workspace)))
    return start + rest if rest else full


def _absolute(path: str, workspace: str) -> str:
    home = _HOME.match(path)
    return os.path.expanduser("~") + path[home.end() :] if home else os.path.join(workspace, path)
