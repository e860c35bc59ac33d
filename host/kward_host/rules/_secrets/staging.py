"""The secret files that `git add` stages without naming them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from kward_host import Access, Command, Effects
from kward_host.rules._git.line import Line
from kward_host.rules._git.process import Git, Unknown
from kward_host.rules._origins import texts_written_by
from kward_host.rules._secrets.places import Places

_IGNORE_FILES = ("/.gitignore", "/info/exclude")
_ONLY_TRACKED = "-u|--update|-p|--patch|--refresh|--renormalize"
_ONLY_IGNORES = re.compile(r"[^!$`(]+")  # No exception, and no part that is unknown.


def secret_files(effects: Effects, places: Places) -> Iterator[tuple[str, Command]]:
    """The untracked ones that are not ignored now, less those that the call writes into an ignore file."""
    written = " ".join(_written_texts(effects)).split() if _changes_to_ignore_files(effects) else []
    globs = [word.rpartition("/")[2] for word in written if not word.startswith("!")]
    git = Git(effects)
    for line in _additions(effects):
        command = line.command
        rules = () if command.has("-f|--force") else ("--exclude-standard",)
        with suppress(Unknown, OSError):
            names = _untracked(line, git, *rules) if command.repository else _in_new_repository(command, effects)
            for path in _secret(names, command, effects, places):
                if not (rules and any(fnmatchcase(os.path.basename(path), glob) for glob in globs)):
                    yield path, command


def uncovered_secret_files(effects: Effects, places: Places) -> Iterator[tuple[str, Command]]:
    """Those that Git ignores now because of a file that the call changes. Adding plain lines uncovers none."""
    changes, texts = _changes_to_ignore_files(effects), _written_texts(effects)
    adds_plain_lines = bool(texts) and all(map(_ONLY_IGNORES.fullmatch, texts))
    changed = {each.real for each in changes if not (each.redirection == ">>" and adds_plain_lines)}
    git = Git(effects)
    for line in _additions(effects) if changed else ():
        command = line.command
        with suppress(Unknown):
            ignored = _untracked(line, git, "--ignored", "--exclude-standard")
            if paths := _secret(ignored, command, effects, places):
                place = line.place._replace(settings=(*line.place.settings, "core.quotePath=false"))
                for path, row in zip(paths, git.ask(place, "check-ignore", "-vn", *paths).split("\n"), strict=False):
                    source = os.path.join(command.repository or "", row.partition(":")[0])
                    if os.path.realpath(source) in changed:
                        yield path, command


def _changes_to_ignore_files(effects: Effects) -> list[Access]:
    changes = (each for each in effects.accesses if each.kind != "read" and each.purpose != "keep")
    return [each for each in changes if each.path.endswith(_IGNORE_FILES)]


def _written_texts(effects: Effects) -> list[str]:
    return [text for command in effects.paced(effects.commands) for text in texts_written_by(command)]


def _additions(effects: Effects) -> Iterator[Line]:
    for command in effects.paced(effects.runs("git add|stage")):
        line = Line(command, effects.surroundings.environment)
        if line.is_located and not command.is_dry_run and not command.has(_ONLY_TRACKED):
            yield line


def _secret(names: list[str], command: Command, effects: Effects, places: Places) -> list[str]:
    paths = (os.path.normpath(os.path.join(command.directory, name)) for name in effects.paced(names))
    return [path for path in paths if places.is_secret(path) and os.path.isfile(path)]


def _untracked(line: Line, git: Git, *options: str) -> list[str]:
    command = line.command
    paths = command.operands[1:]
    if not (paths or command.has("-A|--all")) or not os.path.isdir(command.directory):
        return []
    return git.ask(line.place, "ls-files", "-z", "--others", *options, "--", *(paths or [":/"])).split("\0")[:-1]


def _in_new_repository(command: Command, effects: Effects) -> list[str]:
    """Git cannot be asked yet, so only the top of a folder that has no ignore file is looked at."""
    paths = command.operands[1:]
    if not effects.runs("git init") or not (paths == ["."] or (not paths and command.has("-A|--all"))):
        return []
    effects.before_waiting()
    names = sorted(os.listdir(command.directory))
    return [] if ".gitignore" in names else names
