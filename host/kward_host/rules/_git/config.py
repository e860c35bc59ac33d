"""Git's config as a command will see it: what Git reads now, and what earlier commands of the call change."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from kward_host import Effects
from kward_host.rules._git.files import shared_folder
from kward_host.rules._git.line import MAYBE_UNKNOWN, RELEVANT_KEY, Line
from kward_host.rules._git.process import Git, Place, Unknown

_SCOPES = ("unknown", "system", "global", "local", "worktree", "command")  # A later one wins.
_MOST_EDITS = 8
_CONFIG_FILE = re.compile(r"(?:gitconfig|git/config|/config\.worktree)\Z")
_ANY_KEY = "*"
_NOT_FOLLOWED = "the call changes Git's config in a way that cannot be followed"
_VERBS = ("get", "list", "set", "unset", "edit", "rename-section", "remove-section")


class Entry(NamedTuple):
    scope: str
    value: str


class Edit(NamedTuple):
    key: str
    values: tuple[str, ...] | None  # None if they are unknown.
    scope: str = "local"
    adds: bool = False


class Listing(NamedTuple):
    """What Git reads today."""

    entries: Mapping[str, Sequence[Entry]]
    remotes: frozenset[str]
    files: frozenset[str]
    depends_on_branch: bool


@dataclass(frozen=True)
class Config:
    """Its methods raise Unknown."""

    listing: Listing
    edits: Sequence[Edit] = ()

    def all(self, key: str) -> list[str]:
        key = _normal(key)
        entries = list(self.listing.entries.get(key, ()))
        for edit in self.edits:
            if edit.key not in (key, _ANY_KEY):
                continue
            if edit.values is None:
                raise Unknown(_NOT_FOLLOWED)
            entries = [entry for entry in entries if edit.adds or entry.scope != edit.scope]
            entries += [Entry(edit.scope, value) for value in edit.values]
            entries.sort(key=lambda entry: _SCOPES.index(entry.scope))
        return [entry.value for entry in entries]

    def get(self, key: str, default: str = "") -> str:
        return [default, *self.all(key)][-1]

    def is_on(self, key: str, *, default: bool = False) -> bool:
        return not re.fullmatch(r"|false|no|off|[+-]?0+[kmg]?", self.get(key, str(default)), re.IGNORECASE)

    def remotes(self) -> frozenset[str]:
        return self.listing.remotes | _remotes(edit.key for edit in self.edits)


class Configs:
    """Lives for one call, and is shown its commands in order."""

    def __init__(self, git: Git) -> None:
        self._git = git
        self._listings: dict[Place, Listing] = {}
        self._edits: list[tuple[Path | None, Edit]] = []  # Each with its repository, or None for any.
        self._written: set[str] = set()
        self._writes_config = False
        self._has_odd_clone = False

    def note_writes(self, effects: Effects) -> None:
        written = {access.real for access in effects.accesses if access.kind != "read"}
        self._written |= written
        self._writes_config |= any(_CONFIG_FILE.search(path) for path in written)

    def note(self, line: Line) -> None:
        if line.subcommand == "clone":
            keys = [setting.partition("=")[0] for setting in line.command.values("-c|--config")]
            self._has_odd_clone |= line.command.has("--mirror") or any(map(RELEVANT_KEY.fullmatch, keys))
        elif line.subcommand in ("config", "remote") and len(self._edits) <= _MOST_EDITS:
            for edit in _config_edits(line) if line.subcommand == "config" else _remote_edits(line):
                self._edits.append((shared_folder(line) if edit.scope in ("local", "worktree") else None, edit))

    def possible(self, line: Line, *, changed_branch: bool) -> list[Config]:
        """First the config if all goes as written, then those that a failure on the way leaves. Raises Unknown."""
        listing = self._read(line.place)
        folder = shared_folder(line) if self._edits or self._has_odd_clone else None
        if (
            self._writes_config
            or len(self._edits) > _MOST_EDITS
            or (self._has_odd_clone and folder is None)
            or (changed_branch and listing.depends_on_branch)
            or not self._written.isdisjoint(listing.files)
            or any(value in self._written for name, value in line.place.variables if name.startswith("GIT_CONFIG"))
        ):
            raise Unknown(_NOT_FOLLOWED)
        edits = [edit for where, edit in self._edits if where is None or folder in (where, None)]
        return [Config(listing, edits[:count]) for count in range(len(edits), -1, -1)]

    def _read(self, place: Place) -> Listing:
        if place not in self._listings:
            listing = self._git.ask(place, "config", "--list", "--null", "--show-scope", "--show-origin")
            self._listings[place] = _parsed(listing, place.directory)
        return self._listings[place]


def _parsed(text: str, directory: str) -> Listing:
    entries: dict[str, list[Entry]] = {}
    fields = text.split("\0")
    for scope, item in zip(fields[::3], fields[2::3], strict=False):
        key, newline, value = item.partition("\n")
        entries.setdefault(key, []).append(
            Entry(scope if scope in _SCOPES else "unknown", value if newline else "true")
        )
    names = {origin.removeprefix("file:") for origin in fields[1::3] if origin.startswith("file:")}
    files = frozenset(os.path.realpath(os.path.join(directory, name)) for name in names)
    return Listing(entries, _remotes(entries), files, any(key.startswith("includeif.onbranch:") for key in entries))


def _remotes(keys: Iterable[str]) -> frozenset[str]:
    return frozenset(key.removeprefix("remote.").rpartition(".")[0] for key in keys if key.startswith("remote.")) - {""}


def _normal(key: str) -> str:
    """Only the middle part of a key tells upper case from lower."""
    section, _, rest = key.partition(".")
    middle, dot, name = rest.rpartition(".")
    return f"{section.lower()}.{middle}{dot}{name.lower()}"


def _config_edits(line: Line) -> Iterator[Edit]:
    command = line.command
    operands = command.operands[1:]
    verb = operands.pop(0) if operands and operands[0] in _VERBS else ""
    flags = [word for word in line.words if word.startswith("-")]
    if verb in ("get", "list") or any(flag.startswith(("--get", "--list", "-l")) for flag in flags):
        return
    scope = next((scope for scope in _SCOPES if command.has(f"--{scope}")), "local")
    if verb in ("edit", "rename-section", "remove-section") or command.has(
        "-e|--edit|--rename-section|--remove-section"
    ):
        yield Edit(_ANY_KEY, None, scope)
        return
    removes = verb == "unset" or command.has("--unset|--unset-all")
    if len(operands) < (1 if removes else 2):
        return
    for at, key in enumerate(operands[:2]):  # The first may be the value of an option, as in `--type bool`.
        if (at == 0 and MAYBE_UNKNOWN.search(key)) or (key.lower().startswith("include") and "." in key):
            yield Edit(_ANY_KEY, None, scope)
        elif RELEVANT_KEY.fullmatch(key):
            values = operands[at + 1 :]
            is_elsewhere = command.has("-f|--file") or "GIT_CONFIG" in line.variables
            is_plain = len(values) == (0 if removes else 1) and all(map(line.is_known, values)) and not is_elsewhere
            adds = command.has("--add|--append")
            yield Edit(_normal(key), tuple(values) if is_plain else None, "global" if is_elsewhere else scope, adds)
            return


def _remote_edits(line: Line) -> Iterator[Edit]:
    operands = line.command.operands[1:]
    if operands[:1] == ["rename"]:
        yield from (Edit(f"remote.{operands[-1]}.{name}", None) for name in ("mirror", "push"))
    elif operands[:1] == ["add"] and any(re.fullmatch(r"--mi\w*(=push)?", word) for word in line.words):
        is_plain = len(operands) == 3 and line.is_known(operands[1])
        yield Edit(f"remote.{operands[1]}.mirror", ("true",)) if is_plain else Edit(_ANY_KEY, None)
