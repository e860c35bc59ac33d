"""Follows what is read and printed to where it ends up, which tells using a file from showing it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace

from kward_host.effects.command import Command
from kward_host.effects.model import Access, Purpose

# The content of a file that is read, or the output of a command.
Source = Access | Command


class Flow:
    """Lives for one call. A source that nothing has settled by the end counts as shown."""

    def __init__(self) -> None:
        self.opened: list[Source] = []  # By the programs that are being followed, the innermost last.
        self.written: list[Access] = []
        self.printed: list[Source] = []  # On their way to standard output.
        self.escaped: list[Source] = []  # Shown by another way, such as standard error.
        self.input: list[Source] = []  # For the program that starts next.
        self.feeders: tuple[Command, ...] = ()  # Piped to the wrapper, group or loop that is being followed.
        self._ends: dict[Access, dict[Access, None]] = {}

    @contextmanager
    def fed_by(self, sources: Iterable[Source], *, inherits: bool = True) -> Iterator[None]:
        """Around what gets these as its input. With no command among them, it may inherit the feeders from outside."""
        outer = self.feeders
        self.feeders = tuple(each for each in sources if isinstance(each, Command)) or (outer if inherits else ())
        try:
            yield
        finally:
            self.feeders = outer

    def settle(self, sources: Iterable[Source], purpose: Purpose = "content", target: str | None = None) -> None:
        for source in sources:
            if isinstance(source, Command):
                source.output = "used" if purpose in ("use", "names") else "passed"
            else:
                end = source if purpose == "content" else replace(source, purpose=purpose, target=target)
                self._ends.setdefault(source, {})[end] = None

    def finish(self, accesses: Iterable[Access]) -> tuple[Access, ...]:
        """Each read, once for every purpose that it serves."""
        self.settle(
            each for each in (*self.opened, *self.printed, *self.escaped, *self.input) if isinstance(each, Access)
        )
        return tuple(dict.fromkeys(end for access in accesses for end in self._ends.get(access, (access,))))


def taken(sources: list[Source], start: int = 0) -> list[Source]:
    """Those from `start` on, which leave the list."""
    rest = sources[start:]
    del sources[start:]
    return rest
