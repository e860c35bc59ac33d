"""Sorts a command's words into options and operands, by its row, as getopt would."""

from __future__ import annotations

from collections import deque

from kward_host.effects.arguments import Arguments
from kward_host.effects.programs.row import Usage, read_usage
from kward_host.effects.programs.table import NO_ROW, TABLE
from kward_host.effects.record import folder_after
from kward_host.effects.unknown import is_known

# At an operand or a value with one of these roles, the program's own options end.
_ENDING_ROLES = frozenset({"command", "package", "module", "line", "rest"})
_NO_OPTIONS = read_usage("text...")


class SortedWords:
    """The words of one command. `row` is that of its last subcommand that has one."""

    def __init__(self, name: str, words: list[str], cwd: str) -> None:
        self.row = TABLE.get(name, NO_ROW)
        self.arguments = Arguments(cwd)
        self.operands: list[str] = []  # Its own: neither subcommands nor in `rest`.
        self.rest: list[str] = []
        self.own_flags = self.arguments.flags  # Those before `rest`.
        self._name = name
        self._usages = [self.row.usage]
        self._usage = read_usage(self.row.usage)
        self._values: list[tuple[str, list[str]]] = []
        self._rest_is_operand = False
        self._pending = deque(words)
        self._sort()

    def uses(self) -> list[tuple[str, str]]:
        """The role and the word of each value and operand."""
        usage = self._usage
        for flags, more in self.row.when.items():
            if all(self.has_own(choices) for choices in flags.split()):
                usage = read_usage(*self._usages, more)
                break
        uses = [
            use
            for name, values in self._values
            for use in zip(usage.options[name].roles if name in usage.options else ["text"], values, strict=False)
        ]
        operands = self.operands + self.rest[:1] if self._rest_is_operand else self.operands
        return uses + list(zip(usage.roles(len(operands)), operands, strict=True))

    def has_own(self, flags: str) -> bool:
        return not self.own_flags.isdisjoint(flags.split("|"))

    def _sort(self) -> None:
        pending, arguments = self._pending, self.arguments
        if self.row.bare_options and pending and pending[0].isalpha():
            for letter in pending.popleft():
                self._option(f"-{letter}", None)
        follows_flag = False
        while pending:
            word = pending.popleft()
            if word == "--" and arguments.end_of_options is None:
                arguments.end_of_options = len(arguments.operands)
            elif arguments.end_of_options is None and self._is_option(word):
                self._options_in(word)
            else:
                if follows_flag and self.row is NO_ROW:
                    arguments.maybe_values.add(len(arguments.operands))
                self._operand(word)
            follows_flag = word.startswith("-") and "=" not in word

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
        name = next((name for name in (f"{self._name} {word}", f"{self._name} *") if name in TABLE), None)
        if name is None:
            return False
        if not self.row.shares_options:
            self._usages, self._values, self.arguments.options = [], [], []
        self._name, self.row = name, TABLE[name]
        self._usages.append(self.row.usage)
        self._usage = read_usage(*self._usages)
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
            self._option(self._unabbreviated(name), value if equals else None)
        elif word[0] == "+":
            self._option("-o" if word == "+o" else word, None)
        elif (name in usage.options and len(name) > 2) or not (self.row.bundles or self.rest) or not is_known(word[1]):
            self._option(name, value if equals else None)
        else:
            for at, letter in enumerate(word[1:], 2):
                if f"-{letter}" in usage.options:
                    self._option(f"-{letter}", word[at:] or None)
                    return
                if not letter.isalnum():
                    self.arguments.add(name, value if equals else None)
                    return
                self.arguments.add(f"-{letter}")

    def _unabbreviated(self, name: str) -> str:
        longer = [flag for flag in self.row.abbreviates.split() if flag.startswith(name)]
        return longer[0] if len(longer) == 1 and not self.rest else name

    def _option(self, name: str, attached: str | None) -> None:
        option = self._current_usage().options.get(name)
        if option is None:
            self.arguments.add(name, attached)
            return
        values = [] if attached is None else [attached]
        if self.row.empty_suffix and option.only_attached and self._pending and self._pending[0] == "":
            self._pending.popleft()
        while self._pending and len(values) < len(option.roles) and not option.only_attached:
            values.append(self._pending.popleft())
        self.arguments.add(name, values[0] if values else None)
        self._values.append((name, values))
        if values and option.roles[0] == "cd":
            self.arguments.directory = folder_after(self.arguments.directory, values[0])
        if values and option.roles[0] in _ENDING_ROLES:
            self._end_own_options(values[0])

    def _current_usage(self) -> Usage:
        return _NO_OPTIONS if self.rest else self._usage
