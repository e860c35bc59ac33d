"""The value that hooks see as `event.effects`."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

from kward_host.base import paths
from kward_host.base.repository import repository_top, repository_tops
from kward_host.base.tasks.hurry import TakesLong, is_late
from kward_host.effects.command import Command
from kward_host.effects.globs import PathGlobs, path_globs
from kward_host.effects.limits import Clock, PastLimit
from kward_host.effects.unknown import NUMBER, is_known, known_parts, show

AccessKind = Literal["read", "write", "delete", "move"]
Purpose = Literal["content", "use", "names", "copy", "stage", "diff", "keep"]
Redirected = Literal["", ">", ">>"]
EVERYTHING = "everything"

T = TypeVar("T")


def tidied(path: str) -> str:
    """An absolute path without `.`, `..` or doubled slashes. One that starts with an unknown part stays as it is."""
    return "/" + os.path.normpath(path).lstrip("/") if path.startswith("/") else path


@dataclass(frozen=True)
class Surroundings:
    """Where a call is made: the workspace, and the environment of whoever makes it."""

    root: str
    environment: Mapping[str, str] = field(repr=False)
    wrappers: tuple[str, ...] = ()  # Those that the config declares.

    @cached_property
    def home(self) -> str:
        return os.path.normpath(self.environment.get("HOME") or os.path.expanduser("~"))

    @cached_property
    def project(self) -> str:
        """The repository that holds the workspace, or else the workspace. A repository of dotfiles is no project."""
        top = repository_top(self.root)
        return self.root if top is None or (self.home + "/").startswith(top.rstrip("/") + "/") else top

    @cached_property
    def temporary(self) -> str:
        return os.path.normpath(self.environment.get("TMPDIR") or "/tmp")


@dataclass(frozen=True)
class Access:
    """One thing that is done to one path."""

    kind: AccessKind
    spelling: str = field(repr=False)  # Joined to its folder, but with `..` and unknown parts still in it.
    recursive: bool = False  # It is done to all that is in the folder too.
    pattern: str | None = None  # The glob that gave the path, if one did.
    certain: bool = True  # As for the command that does it.
    purpose: Purpose = "content"  # Any other says that the content is not shown, sent or replaced outright.
    target: str | None = None  # Where a read for a copy puts the content.
    redirection: Redirected = ""  # For a write by the shell itself: whether it replaces the content, or adds to it.

    @cached_property
    def path(self) -> str:
        """Absolute, unless it starts with an unknown part."""
        return show(self.tidy_spelling)

    @cached_property
    def tidy_spelling(self) -> str:
        return tidied(self.spelling)

    @cached_property
    def real(self) -> str:
        """The path with links followed. Deleting a link does not follow it."""
        if self.spelling[0] != "/":
            return self.path
        folder, name = os.path.split(self.spelling)
        if self.kind in ("delete", "move") and name not in ("", ".", ".."):
            return show(os.path.join(os.path.realpath(folder), name))
        return show(os.path.realpath(self.spelling))

    @property
    def known(self) -> bool:
        return is_known(self.tidy_spelling)

    @property
    def without_unknown(self) -> str | None:
        """The path as it is if each unknown part is empty. None if it starts with one."""
        return show("".join(known_parts(self.tidy_spelling))) if self.spelling[0] == "/" else None

    @property
    def wholly_unknown(self) -> bool:
        return not self.known and not "".join(known_parts(self.spelling)).strip("/")


@dataclass(frozen=True)
class Effects:
    """What a tool call will do. It is worked out once for a payload, and is never changed afterwards."""

    surroundings: Surroundings = field(repr=False)
    commands: tuple[Command, ...] = ()
    accesses: tuple[Access, ...] = ()
    unknown: tuple[str, ...] = ()  # A short text for each thing that could not be worked out.
    # In full, each text that cannot be parsed or is past a limit, with the reason.
    unparsed: Mapping[str, str] = field(default_factory=dict, repr=False)
    _unseen: Mapping[str, str] = field(default_factory=dict, repr=False)  # Why, by kind of access or EVERYTHING.
    _clock: Clock = field(default_factory=Clock, repr=False, compare=False)
    text: str = field(default="", repr=False)  # That of a shell call.
    _examined: dict[object, Any] = field(default_factory=dict, repr=False, compare=False)

    @property
    def reads(self) -> list[str]:
        return self._paths("read")

    @property
    def writes(self) -> list[str]:
        return self._paths("write")

    @property
    def deletes(self) -> list[str]:
        return self._paths("delete", "move")

    @property
    def why_unsure(self) -> str:
        """For the message of an ask: the first thing that kept the call from being worked out."""
        for reason in self.unparsed.values():
            return f"some of it was not followed: {reason}"
        return f"{self.unknown[0]} is unknown" if self.unknown else "its options are unknown"

    def unseen(self, kinds: Sequence[str] = (), globs: Sequence[str] = ()) -> str | None:
        """Why the call may run commands, or make accesses of these kinds, that `paced` has not given. Ask it last."""
        for kind in (EVERYTHING, *kinds) if self._unseen else ():
            if kind in self._unseen:
                return self._unseen[kind]
        if globs and self.unparsed and self._may_be_numbered(kinds, globs):
            return "it has a range of numbers that is too long to list"
        return self._clock.reason if self._clock.has_cut_short else None

    def examine(self, judge: Callable[[Effects], T]) -> T:
        """What `judge` says. It is asked once, and its time counts against the call's limit."""
        if judge not in self._examined:
            with self._clock.resumed():
                self._examined[judge] = judge(self)
        verdict: T = self._examined[judge]
        return verdict

    def paced(self, items: Iterable[T]) -> Iterator[T]:
        """Inside `examine`: the items, until the call's time is up. `unseen` then says so."""
        for item in items:
            try:
                self._clock.check()
            except PastLimit:
                self._clock.has_cut_short = True
                return
            yield item

    def before_waiting(self) -> None:
        """Inside `examine`, before the judge waits for a process or the disk. It is then begun again in a thread."""
        if is_late(math.inf):
            raise TakesLong

    def below(self, path: str, folder: str) -> str | None:
        """The rest of `path` after `folder`, as the disk compares names. None if it is not in the folder."""
        return paths.below(path, folder)

    def runs(self, *patterns: str) -> list[Command]:
        """The commands that fit a text of the `runs` selector, supposing nothing about their arguments."""
        return [command for command in self.commands if command.fits(*patterns)]

    def fits(self, path: str, globs: Sequence[str]) -> bool:
        """Whether the path itself fits one of the globs, which are read as in the path selectors."""
        return any(compiled.match(path) for compiled in self._compiled(globs, path))

    def mentions(self, globs: Sequence[str]) -> bool:
        """Whether the file name of one of the globs appears in text that was not followed."""
        return any(self._compiled(globs, "")[0].is_mentioned(text) for text in self.unparsed)

    def meets(self, access: Access, globs: Sequence[str]) -> bool:
        """As the path selectors match: by either spelling, and for a deleted or moved folder by what is in it."""
        if access.wholly_unknown:
            return False
        is_folder_that_goes = access.recursive and access.kind in ("delete", "move")
        return any(
            compiled.match(path) or (is_folder_that_goes and compiled.match_inside(path))
            for path in dict.fromkeys((access.path, access.real))
            for compiled in self._compiled(globs, path)
        )

    def to_dict(self) -> dict[str, Any]:
        """The value as Ruby, command and HTTP hooks get it."""
        touched = {"reads": self.reads, "writes": self.writes, "deletes": self.deletes}
        return {"commands": [command.to_dict() for command in self.commands], **touched, "unknown": list(self.unknown)}

    def _compiled(self, globs: Sequence[str], path: str) -> list[PathGlobs]:
        """A relative glob starts from the workspace, and from the top of each repository that holds the path."""
        sources = (globs,) if isinstance(globs, str) else tuple(globs)
        root, home = self.surroundings.root, self.surroundings.home
        compiled = path_globs(sources, root, home)
        tops = repository_tops(path) if compiled.has_relative and path.startswith("/") else []
        return [compiled, *(path_globs(sources, top, home) for top in tops if top != root)]

    def _may_be_numbered(self, kinds: Sequence[str], globs: Sequence[str]) -> bool:
        """Whether a path with an unknown number in it would meet the globs, if that were one of their own numbers."""
        numbers = {"1", *re.findall("[0-9]+", " ".join(globs))}
        return any(
            self.meets(replace(access, spelling=access.spelling.replace(NUMBER, number)), globs)
            for access in self.paced(self.accesses)
            if access.kind in kinds and NUMBER in access.spelling
            for number in numbers
        )

    def _paths(self, *kinds: AccessKind) -> list[str]:
        return list(dict.fromkeys(access.path for access in self.accesses if access.kind in kinds and access.known))
