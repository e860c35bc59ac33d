"""Sorts a command's words into options and operands, by its row, as getopt would."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from kward_host.effects.arguments import Arguments
from kward_host.effects.programs.row import Row, Usage, read_usage
from kward_host.effects.programs.table import NO_ROW
from kward_host.effects.record import folder_after
from kward_host.effects.unknown import is_known

# At an operand or a value with one of these roles, the program's own options end.
_ENDING_ROLES = frozenset({"command", "package", "module", "line", "rest"})
_NO_OPTIONS = read_usage("text...")
_MEANS_ON = (None, "true", "client", "server")  # The last two are kubectl's kinds of dry run.


class Fork(NamedTuple):
    """A word that may or may not be the value of the option before it."""

    at: int
    option: str
    may_be_subcommand: bool


class SortedWords:
    """One reading of a command's words. `row` is that of its last subcommand that has one.

    An option that the row does not know is read as taking no value. At the forks in `turns`, it is read the other way.
    """

    def __init__(
        self, table: Mapping[str, Row], name: str, words: list[str], cwd: str, turns: tuple[Fork, ...] = ()
    ) -> None:
        self.row = table.get(name, NO_ROW)
        self.words = words
        self.arguments = Arguments(cwd)
        self.operands: list[str] = []  # Its own: neither subcommands nor in `rest`.
        self.rest: list[str] = []
        self.own_flags = self.arguments.flags  # Those before `rest`.
        self.turns = turns
        self.forks: list[Fork] = []  # Those after the last turn.
        self._table, self._program, self._cwd = table, name, cwd
        self._name = name
        self._usages = [self.row.synopsis]
        self._usage = read_usage(self.row.synopsis)
        self._values: list[tuple[str, list[str]]] = []
        self._own_options: list[tuple[str, str | None, bool]] = []  # With the value, and whether an operand came first.
        self._rest_is_operand = False
        self._pending = deque(words)
        self._sort()

    def other_readings(self) -> Iterator[SortedWords]:
        """Those with the fewest turns come first. Each fork may double their number."""
        readings = deque([self])
        while readings:
            reading = readings.popleft()
            for fork in reading.forks:
                readings.append(SortedWords(self._table, self._program, self.words, self._cwd, (*reading.turns, fork)))
                yield readings[-1]

    @property
    def is_dry_run(self) -> bool:
        """Whether it only shows its help, or what it would do."""
        row, is_dry = self.row, False
        if self.own_flags.isdisjoint(row.telling_flags):
            return False
        for name, value, follows_operand in self._own_options:
            if name in row.help.split("|") and value is None and (row.permutes or not follows_operand):
                return True
            if name in row.dry.split("|"):
                is_dry = value in _MEANS_ON
            elif name in row.negations:
                is_dry = False
        return is_dry and not self.has_own(row.wet)

    @property
    def lacks_operands(self) -> bool:
        """Whether the program would refuse it, as `cp` does with one operand."""
        return len(self.operands) + bool(self.rest) < len(self._chosen_usage().operands)

    def uses(self) -> list[tuple[str, str]]:
        """The role and the word of each value and operand."""
        usage = self._chosen_usage()
        uses = [
            use
            for name, values in self._values
            for use in zip(usage.options[name].roles if name in usage.options else ["text"], values, strict=False)
        ]
        operands = self.operands + self.rest[:1] if self._rest_is_operand else self.operands
        return uses + list(zip(usage.roles(len(operands)), operands, strict=True))

    def has_own(self, flags: str) -> bool:
        return not self.own_flags.isdisjoint(flags.split("|"))

    def _chosen_usage(self) -> Usage:
        for flags, more in self.row.when.items():
            if all(self.has_own(choices) for choices in flags.split()):
                return read_usage(*self._usages, more)
        return self._usage

    def _sort(self) -> None:
        pending, arguments = self._pending, self.arguments
        if self.row.bare_options and pending and pending[0].isalpha():
            for letter in pending.popleft():
                self._option(f"-{letter}", None)
        while pending:
            word = pending.popleft()
            if word == "--" and arguments.end_of_options is None:
                arguments.end_of_options = len(arguments.operands)
            elif arguments.end_of_options is None and self._is_option(word):
                self._options_in(word)
            else:
                self._operand(word)

    def _is_option(self, word: str) -> bool:
        return len(word) > 1 and (word[0] == "-" or (word[0] == "+" and self.row.plus_options and not self.rest))

    def _operand(self, word: str) -> None:
        self.arguments.operands.append(word)
        if self.rest:
            return
        if not self.operands and self._enter_subcommand(word):
            return
        roles = self._usage.operands
        if len(self.operands) < len(roles) and roles[len(self.operands)] in _ENDING_ROLES:
            self._rest_is_operand = True
            self._end_own_options(word)
        else:
            self.operands.append(word)

    def _enter_subcommand(self, word: str) -> bool:
        if not self.row.has_subcommands:
            return False
        name = next((name for name in (f"{self._name} {word}", f"{self._name} *") if name in self._table), None)
        if name is None:
            return False
        if not self.row.shares_options:
            self._usages, self._values, self._own_options, self.arguments.options = [], [], [], []
        self._name, self.row = name, self._table[name]
        self._usages.append(self.row.synopsis)
        self._usage, own = read_usage(*self._usages), read_usage(self.row.usage)
        # As `-f` is in `docker compose rm`, a switch of its own may be named like an option of the program's.
        if shadowed := (own.switches - own.options.keys()) & self._usage.options.keys():
            options = {name: option for name, option in self._usage.options.items() if name not in shadowed}
            self._usage = self._usage._replace(options=options)
        return True

    def _end_own_options(self, first: str) -> None:
        """The rest is still sorted, since a selector may name its flags, but as the words of no known program."""
        self.rest = [first, *self._pending]
        self.own_flags = set(self.own_flags)

    def _options_in(self, word: str) -> None:
        usage = self._current_usage()
        name, equals, value = word.partition("=")
        self.arguments.flags.add(word)
        if word.startswith("--"):
            self._option(usage.unabbreviated(name) if self.row.abbreviates else name, value if equals else None)
        elif word[0] == "+":
            self._option("-o" if word == "+o" else word, None)
        elif (name in usage.options and len(name) > 2) or not (self.row.bundles or self.rest) or not is_known(word[1]):
            self._option(name, value if equals else None)
        else:
            for at, letter in enumerate(word[1:], 2):
                if f"-{letter}" in usage.options or at == len(word):
                    self._option(f"-{letter}", word[at:] or None)
                    return
                if not letter.isalnum() or word[at] == "=":
                    self._add(name, value if equals else None)
                    return
                self._add(f"-{letter}", None)

    def _option(self, name: str, attached: str | None) -> None:
        usage, pending = self._current_usage(), self._pending
        option = usage.options.get(name)
        if option is None:
            self._add(name, self._value_of_flag(name) if attached is None else attached)
            return
        values = [] if attached is None else [attached]
        if option.only_attached:
            if self.row.detached_suffix and attached is None and self._suffix_follows():
                pending.popleft()
        elif values or name not in usage.switches or not self._operand_follows() or not self._turns_at(name):
            while pending and (len(values) < len(option.roles) or (option.takes_list and self._operand_follows())):
                values.append(pending.popleft())
        self._add(name, values[0] if values else None)
        self._values.append((name, values))
        if values and option.roles[0] == "cd":
            self.arguments.directory = folder_after(self.arguments.directory, values[0])
        if values and option.roles[0] in _ENDING_ROLES:
            self._end_own_options(values[0])

    def _value_of_flag(self, name: str) -> str | None:
        """For an option that is not known to take one."""
        if self.rest or not self._operand_follows():
            return None
        if self.row.spells_booleans and self._pending[0] in ("true", "false"):
            return self._pending.popleft()
        if name in self._usage.switches or name.startswith(("--no-", "+")) or name[1:].isdigit():
            return None
        roles = self._usage.operands
        # Where all operands have one role, to take one for a value adds nothing to what is touched.
        order_matters = len(roles) > 1 or not roles[0].endswith("...") or self._awaits_subcommand()
        if order_matters and self._turns_at(name):
            return self._pending.popleft()
        self.arguments.maybe_values.add(len(self.arguments.operands))
        return None

    def _turns_at(self, option: str) -> bool:
        """Whether this reading takes the next word the other way. If not, another reading may."""
        fork = Fork(len(self.words) - len(self._pending), option, self._awaits_subcommand())
        if not self.turns or fork.at > self.turns[-1].at:
            self.forks.append(fork)
        return fork in self.turns

    def _awaits_subcommand(self) -> bool:
        return self.row.has_subcommands and not self.operands

    def _operand_follows(self) -> bool:
        return bool(self._pending) and not self._is_option(self._pending[0])

    def _suffix_follows(self) -> bool:
        """No script starts as `.bak` does. But where an option gives the script, GNU's sed takes that for a file."""
        word = self._pending[0] if self._pending else "-"
        if not word.startswith((".", "~", "_")):
            return not word
        short_options = (each for each in self.words if each.startswith("-") and each[1:2] != "-")
        return not any({"e", "f"} & set(each) for each in short_options) and not any(
            each.startswith(("--e", "--fi")) for each in self.words
        )

    def _add(self, name: str, value: str | None) -> None:
        self.arguments.add(name, value)
        if not self.rest:
            self._own_options.append((name, value, bool(self.operands)))

    def _current_usage(self) -> Usage:
        return _NO_OPTIONS if self.rest else self._usage
