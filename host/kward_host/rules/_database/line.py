"""A database program's command line, read in the way that such programs have in common."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from kward_host import Command, Effects
from kward_host.rules._origins import texts_written_by

BACK_UP = "Back it up first, or use a test database."
_VALUED = re.compile(
    r"-[hHUuPSDdcfo]|-(cmd|init|separator|newline|nullvalue)|--(host(name)?|port|user(name)?|socket|db(name)?|database"
    r"|command|execute|eval|query|file|output|set|variable|ur[il]|maintenance-db|authenticationDatabase|config|env"
    r"|collection|dir|schema|table|role|app|project|login-path|keyspace)"
)
_SHOWS = re.compile(r"--(help|dry-?run(=true)?|pretend|dump-sql)|-\?")


class Loss(NamedTuple):
    stake: str
    safer: str = BACK_UP
    subcommand: str = ""


@dataclass
class Line:
    program: str  # Behind a launcher, it is not the command's own.
    args: list[str]
    command: Command
    effects: Effects

    @property
    def only_shows(self) -> bool:
        return any(map(_SHOWS.fullmatch, self.args))

    @cached_property
    def words(self) -> list[str]:
        return [arg for arg in self.args if not arg.startswith("-")]

    def operands(self, valued: str = "") -> list[str]:
        """The words, without the values of the usual options and of these."""
        also = valued.split("|") if valued else []
        pairs = zip(["", *self.args], self.args, strict=False)
        return [arg for last, arg in pairs if not (arg.startswith("-") or _VALUED.fullmatch(last) or last in also)]

    def has(self, flags: str) -> bool:
        names = flags.split("|")
        return any(arg in names or (arg.partition("=")[0] in names and not arg.endswith("=false")) for arg in self.args)

    def values(self, options: str) -> list[str]:
        names, found = options.split("|"), []
        for arg, following in zip(self.args, [*self.args[1:], ""], strict=False):
            name, equals, value = arg.partition("=")
            if arg in names:
                found.append(following)
            elif equals and name in names:
                found.append(value)
            elif arg[:2] in names:
                found.append(arg[2:])
        return found

    def earlier(self) -> Iterator[Command]:
        for command in self.effects.paced(self.effects.commands):
            if command is self.command:
                return
            yield command

    def texts(self) -> Iterator[str]:
        """All that may hold statements. A statement is known by its form, so no list of options is needed."""
        for arg in self.args:
            yield re.sub(r"\A(--?[\w-]+=|-[A-Za-z]*?[ceqQ](?=\S+\s|db\.))", "", arg)
        yield self.command.stdin
        yield from self._written_scripts()

    def _written_scripts(self) -> Iterator[str]:
        """The effects do not say which text went to which file, so all that was written before counts."""
        written = {os.path.basename(path) for path in self.effects.writes}
        named = re.findall(r"[^\s/=@'\"();]+", " ".join(self.args)) if written else []
        if written.isdisjoint(named):
            return
        for command in self.earlier():
            yield from texts_written_by(command)
