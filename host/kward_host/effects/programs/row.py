"""The form of a row in the table of programs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from kward_host.effects.programs.invocation import Invocation

ALWAYS = "always"


@dataclass(frozen=True)
class Row:
    """`usage` reads like a manual's synopsis. It lists the options that take a value, and the roles of the operands.

    - `-n|--lines` takes a value that is plain text, and `-f|--file=read` one with a role from `roles.ROLES`.
    - `--rawfile=text,read` takes two values, and `-i?` takes one only if it is attached.
    - `read... write` gives the last operand the role `write`, and all before it `read`.
    """

    usage: str = "existing..."
    # Usage that adds to the first if certain flags are given. The first that fits counts, and a space means "and".
    when: Mapping[str, str] = field(default_factory=dict)
    recursive: str = ""  # The flags with which it works on all that is in a folder, or ALWAYS.
    dry: str = ""  # The flags with which it changes and runs nothing.
    abbreviates: str = ""  # Long flags that guards look for, and that the program takes by a prefix too.
    bundles: bool = True  # Whether `-ab` is `-a -b`.
    plus_options: bool = False  # Whether `+x` is an option.
    bare_options: bool = False  # Whether the first word is a bundle even with no dash, as in `tar czf`.
    empty_suffix: bool = False  # Whether `-i ''` is one option, as for BSD's sed.
    shares_options: bool = True  # Whether its options may also follow a subcommand.
    # For what roles cannot say. It records more effects, and returns what the program prints if that is known.
    also: Callable[[Invocation], str | None] | None = None


class Option(NamedTuple):
    roles: tuple[str, ...]  # One for each value.
    only_attached: bool


class Usage(NamedTuple):
    options: Mapping[str, Option]
    operands: tuple[str, ...]

    def roles(self, count: int) -> list[str]:
        """The role of each of so many operands."""
        repeated = next((at for at, role in enumerate(self.operands) if role.endswith("...")), None)
        if repeated is None:
            return [*self.operands, *["text"] * count][:count]
        before, after = self.operands[:repeated], self.operands[repeated + 1 :]
        middle = [self.operands[repeated].removesuffix("...")] * max(count - len(before) - len(after), 1)
        return [*before, *middle, *after][:count]


@cache
def read_usage(*usages: str) -> Usage:
    """Later usages add options to earlier ones. The last that names operands gives them."""
    options: dict[str, Option] = {}
    operands: tuple[str, ...] = ()
    for usage in usages:
        operands = tuple(word for word in usage.split() if not word.startswith("-")) or operands
        for word in usage.split():
            names, _, roles = word.partition("=")
            if word.startswith("-"):
                option = Option(tuple((roles or "text").split(",")), only_attached=names.endswith("?"))
                options |= dict.fromkeys(names.removesuffix("?").split("|"), option)
    return Usage(options, operands)
