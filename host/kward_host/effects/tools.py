"""The effects of tools that take paths, and run no shell."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

from kward_host.effects.limits import PastLimit
from kward_host.effects.model import AccessKind, Effects, Surroundings
from kward_host.effects.record import Record, with_home_expanded
from kward_host.effects.unknown import disarmed

_PATH_ARGUMENT = re.compile(
    r"(?:\w*_)?(?:paths?|files?|filename|dir|directory)|\w*(?:Paths?|Files?|Dir)|source|destination"
)
_ABOUT_FILES = re.compile("file|dir|folder|move|rename", re.IGNORECASE)
_GLOB_ARGUMENTS = ("glob", "include", "include_pattern")
_VERBS: dict[AccessKind, re.Pattern[str]] = {
    "delete": re.compile("delete|remove", re.IGNORECASE),
    "write": re.compile("write|edit|create|replace|update|append|save|move|rename", re.IGNORECASE),
}


class FileUse(NamedTuple):
    """One thing that a tool does to a file or a folder. With `glob`, it also reads the files that this names in it."""

    kind: AccessKind
    path: str
    glob: str | None = None


def of_file_uses(uses: Iterable[FileUse], cwd: str, surroundings: Surroundings, unknown: str | None = None) -> Effects:
    record = Record(surroundings)
    try:
        for kind, path, glob in uses:
            # Some tools expand `~`, and a folder that is really named `~` is far rarer.
            path = disarmed(os.path.join(cwd, with_home_expanded(path, surroundings.home)))
            record.touch(kind, path, cwd, recursive=os.path.isdir(path))
            if glob:
                record.search(path, disarmed(glob), cwd)
    except PastLimit as error:
        record.lose_sight("its paths", str(error))
    if unknown:
        record.unknown(unknown)
    return record.finish()


def guessed_uses(tool: str, arguments: Mapping[str, Any], cwd: str, *, is_local: bool = False) -> Iterator[FileUse]:
    """For a tool that nobody has described. Its name may say that it changes files.

    Unless it `is_local`, a relative path that does not exist here may well be another machine's.
    """
    own_name = tool.rpartition("__")[2]
    named = [kind for kind, verbs in _VERBS.items() if verbs.search(own_name)]
    kind = named[0] if named else "read"
    for name, value in arguments.items():
        for path in _texts(value) if _PATH_ARGUMENT.fullmatch(name) else ():
            is_here = is_local or path.startswith(("/", "~/")) or os.path.exists(os.path.join(cwd, path))
            if is_here or (kind == "write" and _may_be_a_new_file(path, name, own_name)):
                yield FileUse(kind, path)
    folder = next(iter(_texts(arguments.get("path")) + _texts(arguments.get("dir_path"))), ".")
    for name in _GLOB_ARGUMENTS:
        yield from (FileUse("read", folder, glob) for glob in _texts(arguments.get(name)))


def _may_be_a_new_file(path: str, argument: str, tool: str) -> bool:
    """A source must exist already, and a destination is often a channel or a town."""
    if "\n" in path or "://" in path or argument == "source":
        return False
    return argument != "destination" or _ABOUT_FILES.search(tool) is not None


def _texts(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list | tuple) else [value]) if isinstance(item, str) and item]
