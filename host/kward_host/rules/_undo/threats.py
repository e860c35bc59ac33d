"""What a call may destroy, from its effects. It starts no process for an everyday command."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kward_host import Access, Command, Effects
from kward_host.rules._git.call import Call

# Their operands count as written, but they leave the content, or are read as a `Discard`.
_SPARING = ("tee -a|--append", "chmod|chown|chgrp|chattr|chflags|setfacl", "git checkout|restore")
_WHOLE_TREE = (
    "git reset --hard|--merge",
    "git checkout -f|--force|-p|--patch|--pathspec-from-file",
    "git restore -p|--patch|--pathspec-from-file",
    "git switch -f|--force|--discard-changes",
    "git checkout-index -f|--force",
    "git read-tree -u --reset",
)
_EVERYDAY = frozenset({"status", "diff", "log", "show", "add", "commit", "push", "pull", "fetch", "branch", "grep"})


class Target(NamedTuple):
    """A file or a folder that is deleted, moved or written over."""

    path: str  # With no link above it.
    is_moved: bool = False  # Its content lives on.
    sources: tuple[str, ...] = ()  # For a folder that others are copied into: only their names are at stake.


class Discard(NamedTuple):
    """What one Git command throws away."""

    directory: str
    pathspecs: Sequence[str] = ()  # With none, the whole work tree.
    changed: bool = True
    untracked: bool = False
    ignored: bool = False
    revision: str | None = None  # Its files replace untracked ones of the same name.


def targets(effects: Effects) -> Iterator[Target]:
    changes = [each for each in effects.accesses if each.kind != "read" and each.purpose != "keep" and each.known]
    spared: set[str] | None = None
    for access in changes:
        if access.redirection == ">>" or not os.path.lexists(access.spelling) or not os.path.lexists(access.real):
            continue
        if access.kind == "write" and not access.redirection:
            spared = _spared(effects) if spared is None else spared
            if access.path in spared:
                continue
        effects.before_waiting()
        yield from _targets_of(access, effects)


def _targets_of(access: Access, effects: Effects) -> Iterator[Target]:
    if access.kind == "write" and not access.redirection and os.path.islink(access.path):
        folder, name = os.path.split(access.path)  # `mv` and `sed -i` replace the link itself.
        yield Target(os.path.join(os.path.realpath(folder), name))
    if os.path.islink(access.real) or os.path.isfile(access.real):
        yield Target(access.real, access.kind == "move")
    elif access.recursive and os.path.isdir(access.real):
        sources = [each.real for each in effects.accesses if each.kind in ("read", "move") and each.recursive]
        yield Target(access.real, access.kind == "move", tuple(sources) if access.kind == "write" else ())


def _spared(effects: Effects) -> set[str]:
    """The paths that only sparing commands name."""
    sparing = effects.runs(*_SPARING)
    if not sparing:
        return set()
    others = (each for each in effects.commands if each not in sparing and each.program not in ("sudo", "xargs"))
    # A copy into a folder does not name its target, so the last part of the name decides.
    named = {os.path.basename(word.rpartition("=")[2]) for each in others for word in each.args}
    paths = {os.path.normpath(os.path.join(each.directory, word)) for each in sparing for word in each.operands}
    return {path for path in paths if os.path.basename(path) not in named}


def discards(effects: Effects) -> Iterator[Discard]:
    if all(each.program != "git" or _EVERYDAY.issuperset(each.operands[:1]) for each in effects.commands):
        return
    for line in Call(effects).lines():
        command = line.command
        if not command.is_dry_run and command.repository and (discard := _discard(command)):
            yield discard


def _discard(command: Command) -> Discard | None:
    folder, names = command.directory, command.operands[1:]
    pathspecs = names if all(map(command.is_known, names)) else []
    first = names[0] if names and command.is_known(names[0]) and not names[0].startswith("-") else None
    if command.fits("git clean"):
        ignored = command.has("-x|-X")
        return Discard(folder, pathspecs or ["."], changed=False, untracked=not command.has("-X"), ignored=ignored)
    if command.fits("git worktree remove -f|--force") and len(pathspecs) > 1:
        return Discard(os.path.join(folder, names[-1]), untracked=True, ignored=True)
    if command.fits(*_WHOLE_TREE):
        return Discard(folder, revision=first)
    if command.fits("git restore"):
        return Discard(folder, pathspecs, revision=next(iter(command.values("-s|--source")), None))
    if command.fits("git rm -f|--force"):
        return Discard(folder, pathspecs)
    if command.fits("git checkout") and _names_files(command, names):
        return Discard(folder, pathspecs, revision=first if len(names) > 1 else None)
    return None


def _names_files(command: Command, names: Sequence[str]) -> bool:
    if not names or command.has("-b|-B|--orphan|--detach|-t|--track"):
        return False
    if len(names) > 1 or "--" in command.args or not command.is_known(names[0]):
        return True
    return not set("*?[:").isdisjoint(names[0]) or os.path.lexists(os.path.join(command.directory, names[0]))
