"""Which row of the table a program's name leads to."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from kward_host.base.paths import ignores_case
from kward_host.effects.model import Surroundings
from kward_host.effects.programs.row import Row
from kward_host.effects.programs.table import TABLE
from kward_host.effects.record import joined
from kward_host.effects.unknown import is_known, show

# `$GIT`, `${GIT}`, `$(which git)`, `$(command -v git)`.
_NAMED_IN_UNKNOWN = re.compile(r"\$\{?(\w+?)(?:_BIN|_CMD)?\}?|\$\((?:which|command -v|type -[pP]) (\S+?)\)")
_VERSION = "0123456789.-"
_WITH_CAPITALS = {name.lower(): name for name in TABLE if not name.islower()}


def program_name(word: str, cwd: str, surroundings: Surroundings) -> str:
    """The word without its folder. `RM` is `rm`, if the disk finds that program by it."""
    name = word.rpartition("/")[2]
    if name in TABLE:
        return name
    usual = _WITH_CAPITALS.get(name.lower(), name.lower())
    has_row = usual != name and (usual in TABLE or usual.rstrip(_VERSION) in TABLE)
    return usual if has_row and is_found_in_any_case(word, cwd, surroundings) else name


def is_found_in_any_case(word: str, cwd: str, surroundings: Surroundings) -> bool:
    """A program that is not on the PATH that we know is taken to be on the workspace's disk."""
    folders = [cwd] if "/" in word else surroundings.environment.get("PATH", "").split(":")
    paths = (joined(folder, word) for folder in folders if folder)
    return ignores_case(next(filter(os.path.isfile, paths), surroundings.root))


def row_name(table: Mapping[str, Row], program: str, args: list[str]) -> str:
    """The row for `python3.12` is that of `python`. For a program that is unknown, its words may give a hint."""
    if program in table:
        return program
    if is_known(program):
        names = [program.rstrip(_VERSION)]
    else:
        named = _NAMED_IN_UNKNOWN.fullmatch(show(program))
        names = [(named[1] or named[2]).lower()] if named else []
        names += ["rm"] if args[:1] in (["-rf"], ["-fr"], ["-Rf"]) else []
    return next((name for name in names if name in table), "")
