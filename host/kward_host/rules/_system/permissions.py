"""Recursive changes of owner or mode outside the project."""

from __future__ import annotations

import os
import re

from kward_host import Command, Effects

PROGRAMS = ("chmod", "chown", "chgrp", "chattr", "chflags", "setfacl", "gchmod", "gchown", "gchgrp")

_STAKE = (
    "changes a whole tree outside the project, and its old owners and modes are lost. Name only the files at fault."
)
# All that can be said about a path on another machine.
_SYSTEM_FOLDER = re.compile(r"/(?:(?:bin|boot|dev|etc|home|lib|lib64|root|sbin|usr|var)/?)?\*?")


def harm(command: Command, effects: Effects) -> str | None:
    if not command.has("-R|--recursive"):
        return None
    # A mode or an owner among them reads as a name in the working folder, so the first counts only as a path.
    words = [word for at, word in enumerate(command.operands) if at or "/" in word or len(command.operands) == 1]
    paths = [os.path.join(command.directory, word) for word in words if command.is_known(word)]
    if command.is_remote:
        return _STAKE if any(map(_SYSTEM_FOLDER.fullmatch, paths)) else None
    return _STAKE if any(path.startswith("/") and _is_outside(path, effects) for path in effects.paced(paths)) else None


def _is_outside(path: str, effects: Effects) -> bool:
    places, real = effects.surroundings, os.path.realpath(path.replace("\0", ""))

    def rest_after(folder: str) -> str | None:
        return effects.below(real, os.path.realpath(folder))

    if rest_after(places.project) is not None:
        return False
    return rest_after(places.home) is not None or not any(map(rest_after, ("/tmp", "/var/tmp", places.temporary)))
