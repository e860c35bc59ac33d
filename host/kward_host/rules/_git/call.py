"""Goes through the Git commands of one call in order, and keeps what each changes for the next."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from kward_host import Command, Effects, of_shell
from kward_host.rules._git.aliases import expansion, may_be_alias
from kward_host.rules._git.config import Config, Configs
from kward_host.rules._git.earlier import Change, change_by, may_run_out_of_order
from kward_host.rules._git.heads import Heads
from kward_host.rules._git.line import Line
from kward_host.rules._git.process import Git, Unknown

_MOST_EXPANSIONS = 64


class Call:
    """While `lines` waits at a command, the other members answer for the moment at which that command starts."""

    def __init__(self, effects: Effects) -> None:
        self.git = Git(effects)
        self.heads = Heads(self.git, effects.text)
        self.effects = [effects]  # The call's own, and then those of each alias.
        self.unknown: list[tuple[Line, Unknown]] = []  # The commands that may be an alias for anything.
        self._earlier: list[Command] = []
        self._change = Change.NOTHING  # By the earlier commands that have been taken from that list.
        self._configs = Configs(self.git)
        self._configs.note_writes(effects)

    def configs(self, line: Line) -> list[Config]:
        """As `Configs.possible`."""
        return self._configs.possible(line, changed_branch=self.heads.have_moved)

    def change_before(self, line: Line) -> Change:
        """The most that may have happened to the repository by the time the command starts."""
        self._change = max([self._change, *map(change_by, self._earlier)])
        self._earlier.clear()
        unordered = [effects for effects in self.effects if may_run_out_of_order(effects.text)]
        others = (each for effects in unordered for each in effects.commands if each is not line.command)
        return max([self._change, *map(change_by, others)])

    def writes_in(self, folder: str) -> bool:
        """Whether a redirection may write there. What Git's own commands write is recursive, and judged with them."""
        writes = (each for effects in self.effects for each in effects.accesses if each.kind == "write")
        below = self.effects[0].below
        return any(not each.known or below(each.real, folder) is not None for each in writes if not each.recursive)

    def lines(self) -> Iterator[Line]:
        """Each command that may be Git's, and after an alias the commands that it stands for."""
        return self._lines(self.effects[0], None)

    def _lines(self, effects: Effects, outer: Line | None) -> Iterator[Line]:
        for command in self.effects[0].paced(effects.commands):
            if not (command.program == "git" or not command.certain or command.fits("gh pr checkout")):
                self._earlier.append(command)
                continue
            line = Line(command, effects.surroundings.environment, outer)
            yield line
            self._configs.note(line)
            self.heads.note(line)
            if may_be_alias(line):
                try:
                    for inner in self._expand(line):
                        yield from self._lines(inner, line)
                except Unknown as why:
                    self.unknown.append((line, why))
            self._earlier.append(command)

    def _expand(self, line: Line) -> list[Effects]:
        texts = dict.fromkeys(expansion(line, config) for config in self.configs(line))
        start = len(self.effects)
        for text in filter(None, texts):
            if len(self.effects) > _MOST_EXPANSIONS:
                raise Unknown("the call uses too many aliases")
            self.git.seconds_left()
            known = {name: value for name, value in line.variables.items() if value is not None}
            surroundings = replace(self.effects[0].surroundings, environment=known)
            effects = of_shell(text, line.command.directory, surroundings)
            self._configs.note_writes(effects)
            self.effects.append(effects)
        return self.effects[start:]
