"""One run of one program, as its row in the table sees it."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from kward_host.effects.arguments import Arguments
from kward_host.effects.model import AccessKind, Purpose
from kward_host.effects.record import Record


class Process(NamedTuple):
    """What a program inherits."""

    cwd: str
    stdin: str
    variables: Mapping[str, tuple[str, ...]]  # Those that the call itself has exported.

    def content(self, path: str, record: Record) -> str:
        return self.stdin if path in ("-", "/dev/stdin") else record.content(path, self.cwd)


class Starter(Protocol):
    """Follows what a program starts, and returns what that prints."""

    is_remote: bool

    def note(self, words: list[str], process: Process) -> object: ...
    def script(self, words: list[str], process: Process) -> None: ...
    def elsewhere(self, stdin: str) -> AbstractContextManager[Process]: ...
    def launch(self, words: list[str], process: Process) -> str: ...
    def shell(self, text: str, process: Process, arguments: tuple[str, ...] | None) -> str: ...


@dataclass
class Invocation:
    program: str
    words: list[str]  # Without the program.
    arguments: Arguments
    own_flags: set[str]
    operands: list[str]  # Without subcommands.
    uses: list[tuple[str, str]]  # The role and the word of each value and operand, in order.
    rest: list[str]  # All from the operand at which its own options end, such as the command of a wrapper.
    recursive: bool
    started_in: str  # `process` has the folder that an option such as `-C` leads to.
    process: Process
    record: Record
    starter: Starter

    def has(self, flags: str) -> bool:
        """Whether it is given one of the flags itself, and not only passes it on."""
        return not self.own_flags.isdisjoint(flags.split("|"))

    def value(self, options: str) -> str | None:
        values = self.arguments.values(options)
        return values[-1] if values else None

    def with_role(self, *roles: str) -> list[str]:
        return [word for role, word in self.uses if role in roles]

    def touch(self, kind: AccessKind, word: str, *, recursive: bool = False, purpose: Purpose = "content") -> None:
        self.record.touch(kind, word, self.process.cwd, recursive=recursive, purpose=purpose)

    def content(self, path: str) -> str:
        return self.process.content(path, self.record)

    def launch(self, words: list[str], *, stdin: str | None = None) -> str:
        return self.starter.launch(words, self._process(stdin)) if words else ""

    def shell(self, text: str, arguments: tuple[str, ...] | None = None, *, stdin: str | None = None) -> str:
        return self.starter.shell(text, self._process(stdin), arguments)

    def _process(self, stdin: str | None) -> Process:
        return self.process if stdin is None else self.process._replace(stdin=stdin)
