"""Collects what a call will do, while it is being worked out."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile

from kward_host.effects import limits
from kward_host.effects.braces import expand_braces
from kward_host.effects.command import Command
from kward_host.effects.disk import Disk, name_matcher
from kward_host.effects.flow import Flow
from kward_host.effects.limits import PastLimit
from kward_host.effects.model import EVERYTHING, Access, AccessKind, Effects, Purpose, Redirected, Surroundings, tidied
from kward_host.effects.unknown import (
    FOUND,
    UNKNOWN_OUTPUT,
    UNLISTED,
    disarmed,
    excerpt,
    is_known,
    known_parts,
    looks_disarmed,
    show,
)

_NO_FILE = re.compile(r"-?|/dev/(?:null|zero|tty|u?random|std(?:in|out|err)|fd/[0-9]+)")
_NOT_SEARCHED = (".git", "node_modules", ".venv")


class Record:
    """Lives until `finish`. It drops repeats, and holds the counts that the limits bound."""

    def __init__(self, surroundings: Surroundings) -> None:
        self.surroundings = surroundings
        self.clock = limits.Clock()
        self.disk = Disk(self.clock)
        self.nesting = limits.Nesting()
        self.certain = True  # False while following what is only a guess.
        self.shells_differ = False  # Whether zsh has read something otherwise than bash would.
        self.is_running_low = False  # Whether half of some limit is spent.
        self.commands: list[Command] = []
        self.globbed: dict[str, str] = {}  # For each path that a glob gave, that glob. Both are absolute.
        self.accesses: dict[Access, None] = {}
        self.flow = Flow()
        self.contents: dict[str, str] = {}  # By path, what each `<(...)` prints and what the call writes to a file.
        self._redirection: Redirected = ""
        self._links: dict[str, str] = {}
        self._unknown: dict[str, None] = {}
        self._unparsed: dict[str, str] = {}
        self._spent: dict[str, int] = {}
        self._unseen: dict[str, str] = {}

    def spend(self, amount: int, limit: int, unit: str) -> None:
        """Count work against a limit for the whole call. Raises PastLimit."""
        self._spent[unit] = spent = self._spent.get(unit, 0) + amount
        if spent > limit:
            raise PastLimit(f"it has over {limit:,} {unit}")
        if 2 * spent > limit:
            self.is_running_low = True
        self.clock.tick()

    def spend_characters(self, count: int) -> None:
        """Count text that an expansion, a command's output or inline code has produced. Raises PastLimit."""
        self.spend(count, limits.EXPANDED_CHARACTERS, "characters once it is expanded")

    @contextmanager
    def guessing(self) -> Iterator[None]:
        """What is recorded inside is not certain."""
        outer, self.certain = self.certain, False
        try:
            yield
        finally:
            self.certain = outer

    @contextmanager
    def without_repeats(self) -> Iterator[None]:
        """Around code that is followed more than once. Each command of it is kept once."""
        start = len(self.commands)
        yield
        unique = {
            (each.program, each.cwd, each.certain, *each.args, *each.variables.items()): each
            for each in self.commands[start:]
        }
        self.commands[start:] = unique.values()

    @contextmanager
    def reading_again(self) -> Iterator[None]:
        """Around another reading of the same text. It adds only what is new, as a guess."""
        commands, accesses = len(self.commands), len(self.accesses)
        with self.guessing(), self.without_repeats():
            yield
        seen = {(each.program, each.cwd, *each.args) for each in self.commands[:commands]}
        self.commands[commands:] = [c for c in self.commands[commands:] if (c.program, c.cwd, *c.args) not in seen]
        for access in list(self.accesses)[accesses:]:
            if replace(access, certain=True) in self.accesses:
                del self.accesses[access]

    def touch(
        self, kind: AccessKind, word: str, cwd: str, *, recursive: bool = False, purpose: Purpose = "content"
    ) -> None:
        self.clock.tick()
        path = joined(cwd, word)
        if _NO_FILE.fullmatch(word) or "\0" in path:
            return
        if len(path) > limits.PATH_CHARACTERS:
            self.lose_sight(word, f"a path has over {limits.PATH_CHARACTERS:,} characters", kind)
            return
        if UNLISTED in path:
            self.lose_sight(word, "it names too many files to list", kind)
        if looks_disarmed(path):
            self.lose_sight(word, "a path has a private-use character", kind)
        if not is_known(path):
            self.unknown(f"the path {excerpt(show(path))}")
        if FOUND in path:
            self._touch_found(kind, path, recursive, purpose)
        else:
            self._add(kind, path, recursive, purpose, self.globbed.get(path))
        if self._links:
            self._touch_through_links(kind, path, recursive, purpose)

    def redirect(self, word: str, cwd: str, *, appends: bool) -> None:
        """A write by the shell itself."""
        self._redirection = ">>" if appends else ">"
        try:
            self.touch("write", word, cwd)
        finally:
            self._redirection = ""

    def link(self, word: str, target: str, cwd: str) -> None:
        """Remember a symbolic link that the call makes, since the disk does not have it yet."""
        path = folder_after(cwd, word)
        if "\0" not in target and len(target) <= limits.PATH_CHARACTERS:
            self._links[path] = joined(os.path.dirname(path), target)

    def fill(self, word: str, cwd: str, text: str, *, appends: bool) -> None:
        """Remember what is written to a file, in case the call goes on to run it."""
        if not _NO_FILE.fullmatch(word):
            path = folder_after(cwd, word)
            self.contents[path] = (self.contents.get(path, UNKNOWN_OUTPUT) if appends else "") + text
            self.spend_characters(len(self.contents[path]))

    def content(self, word: str, cwd: str) -> str:
        """A file's content. It is unknown unless the call itself has put it there."""
        return self.contents.get(folder_after(cwd, word), UNKNOWN_OUTPUT) if self.contents else UNKNOWN_OUTPUT

    def search(self, folder: str, glob: str, cwd: str) -> None:
        """Record the files that a search's own glob names. One that starts with `!` only leaves files out."""
        try:
            choices = [] if glob.startswith("!") else expand_braces(glob)
        except PastLimit as error:
            self.lose_sight(glob, str(error), "read")
            return
        for choice in choices:
            *steps, name = choice.split("/")
            plain_steps = takewhile(lambda step: not re.search(r"[*?\[]", step), steps)
            inside = os.path.join(folder, "".join(f"{step}/" for step in plain_steps))
            self.touch("read", os.path.join(inside, FOUND + (name if name.strip("*") else "*")), cwd)

    def unknown(self, what: str) -> None:
        self._unknown[what] = None

    def unparsed(self, text: str, why: str) -> None:
        self._unparsed[show(text)] = why
        self.unknown(f"{excerpt(show(text[:200]))}: {why}")

    def lose_sight(self, text: str, why: str, of: str = EVERYTHING) -> None:
        """The text may do anything, or do one kind of access to any path. No guard may take it for harmless."""
        self.unparsed(text, why)
        self._unseen.setdefault(of, why)

    def finish(self) -> Effects:
        self.clock.stop()
        found = tuple(self.commands), self.flow.finish(self.accesses), tuple(self._unknown)
        return Effects(self.surroundings, *found, self._unparsed, self._unseen, self.clock)

    def _add(self, kind: AccessKind, path: str, recursive: bool, purpose: Purpose, pattern: str | None = None) -> None:
        access = Access(kind, path, recursive, pattern, self.certain, purpose, redirection=self._redirection)
        self.accesses[access] = None
        if kind == "write":
            self.flow.written.append(access)
        elif kind == "read" and purpose == "content":
            self.flow.opened.append(access)

    def _touch_through_links(self, kind: AccessKind, path: str, recursive: bool, purpose: Purpose) -> None:
        tidy = os.path.normpath(path)
        follows_last = kind in ("read", "write") or path.endswith("/")
        link = tidy if follows_last else os.path.dirname(tidy)
        while link.strip("/") and link not in self._links:
            link = os.path.dirname(link)
        if link in self._links:
            self._add(kind, self._links[link] + tidy.removeprefix(link), recursive, purpose)

    def _touch_found(self, kind: AccessKind, path: str, recursive: bool, purpose: Purpose) -> None:
        """The glob stands for itself too, since the call may make such files before it looks for them."""
        folder, _, rest = path.partition(FOUND)
        name, slash, below = rest.partition("/")
        if rest == "*":
            self._add(kind, folder, True, purpose)
            return
        self._add(kind, path, recursive or kind == "delete", purpose)
        if not name.strip("*") or not is_known(path):
            return
        try:
            matches = name_matcher(name, re.IGNORECASE).match
            for found in self.disk.walk(folder, skipping=_NOT_SEARCHED):
                if matches(os.path.basename(found)):
                    self._add(kind, disarmed(found) + slash + below, recursive, purpose)
        except PastLimit as error:
            # Such a glob does not even say what sort of file is meant. The temporary folder is often huge.
            is_temporary = tidied(folder) in ("/tmp", self.surroundings.temporary)
            if name.endswith(("*", "?", "]")) and not is_temporary:
                self.lose_sight(rest, str(error), kind)
            else:
                self.unparsed(rest, str(error))


def joined(cwd: str, word: str) -> str:
    """A word that starts with an unknown part may be absolute already, so it stays as it is."""
    if word.startswith("/") or (not is_known(word) and not known_parts(word)[0]):
        return word
    return f"{cwd.rstrip('/')}/{word}"


def folder_after(cwd: str, word: str) -> str:
    """The word as a tidy path, which is where `cd` leads."""
    return tidied(joined(cwd, word))


def with_home_expanded(path: str, home: str) -> str:
    """For a program or a tool that expands a leading `~` itself."""
    return home + path[1:] if path == "~" or path.startswith("~/") else path
