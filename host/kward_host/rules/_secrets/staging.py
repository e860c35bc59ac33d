"""The files that `git add` stages without naming them."""

from __future__ import annotations

import os
from collections.abc import Iterator

from kward_host import Command, Effects
from kward_host.rules._git.line import Line
from kward_host.rules._git.process import Git, Unknown

_IGNORE_FILES = ("/.gitignore", "/info/exclude")
_ONLY_TRACKED = "-u|--update|-p|--patch|--refresh|--renormalize"


def new_files(effects: Effects) -> Iterator[tuple[str, Command]]:
    """The untracked ones, as far as Git can tell now. It cannot if the call changes what is ignored."""
    if any(each.kind == "write" and each.path.endswith(_IGNORE_FILES) for each in effects.accesses):
        return
    git = Git(effects)
    for command in effects.paced(effects.runs("git add|stage")):
        line = Line(command, effects.surroundings.environment)
        if command.is_dry_run or command.has(_ONLY_TRACKED) or not line.is_located:
            continue
        try:
            names = _untracked(line, git) if command.repository else _in_new_repository(command, effects)
        except (Unknown, OSError):
            continue
        for name in effects.paced(names):
            yield os.path.normpath(os.path.join(command.directory, name)), command


def _untracked(line: Line, git: Git) -> list[str]:
    command = line.command
    paths = command.operands[1:]
    if not (paths or command.has("-A|--all")) or not os.path.isdir(command.directory):
        return []
    rules = () if command.has("-f|--force") else ("--exclude-standard",)
    return git.ask(line.place, "ls-files", "-z", "--others", *rules, "--", *(paths or [":/"])).split("\0")[:-1]


def _in_new_repository(command: Command, effects: Effects) -> list[str]:
    """Git cannot be asked yet, so only the top of a folder that has no ignore file is looked at."""
    paths = command.operands[1:]
    if not effects.runs("git init") or not (paths == ["."] or (not paths and command.has("-A|--all"))):
        return []
    effects.before_waiting()
    names = sorted(os.listdir(command.directory))
    return [] if ".gitignore" in names else names
