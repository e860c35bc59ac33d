"""The form of a row in the table of programs."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from kward_host.effects.programs.invocation import Invocation

ALWAYS = "always"


@dataclass(frozen=True)
class Row:
    """`usage` reads like a manual's synopsis. It lists the options that take a value, and the roles of the operands.

    - `-n|--lines` takes a value that is plain text, and `-f|--file=read` one with a role from `roles.ROLES`.
    - `--rawfile=text,read` takes two values, and `-i?` takes one only if it is attached.
    - `-x=text...` takes every word up to the next option.
    - `[-fv|--force]` take no value. An option that is not listed, or is listed both ways, is read both ways.
    - `read... write` gives the last operand the role `write`, and all before it `read`.
    """

    usage: str = "existing..."
    # Usage that adds to the first if certain flags are given. The first that fits counts, and a space means "and".
    when: Mapping[str, str] = field(default_factory=dict)
    recursive: str = ""  # The flags with which it works on all that is in a folder, or ALWAYS.
    dry: str = ""  # The flags with which it changes and runs nothing. A later `--no-` form, or `=false`, undoes one.
    wet: str = ""  # The flags that undo those, wherever they stand.
    help: str = "--help"  # The flags with which it only prints its help.
    permutes: bool = True  # Whether those may follow an operand. To BSD's tools, they are then a file's name.
    abbreviates: bool = False  # Whether it takes a long option by a prefix too.
    spells_booleans: bool = False  # Whether `true` or `false` after a flag is its value.
    has_subcommands: bool = False  # Whether its first operand says what it does. A subcommand's row implies this.
    bundles: bool = True  # Whether `-ab` is `-a -b`.
    plus_options: bool = False  # Whether `+x` is an option.
    bare_options: bool = False  # Whether the first word is a bundle even with no dash, as in `tar czf`.
    detached_suffix: bool = False  # Whether `-i .bak` is one option, as for BSD's sed.
    shares_options: bool = True  # Whether its options may also follow a subcommand.
    # For what roles cannot say. It records more effects, and returns what the program prints if that is known.
    also: Callable[[Invocation], str | None] | None = None

    @cached_property
    def telling_flags(self) -> frozenset[str]:
        """Without one of these, it is no dry run."""
        return frozenset(f"{self.help}|{self.dry}".split("|"))

    @cached_property
    def negations(self) -> frozenset[str]:
        return frozenset(f"--no-{flag.lstrip('-')}" for flag in self.dry.split("|") if flag)

    @cached_property
    def synopsis(self) -> str:
        """`usage`, and the flags that only the other fields name."""
        named = "|".join([*self.when, self.recursive, self.wet, *self.telling_flags, *self.negations])
        flags = {flag for flag in named.replace(" ", "|").split("|") if flag.startswith("--") or len(flag) == 2}
        return f"{self.usage} [{'|'.join(sorted(flags - read_usage(self.usage).options.keys()))}]"


class Option(NamedTuple):
    roles: tuple[str, ...]  # One for each value.
    only_attached: bool
    takes_list: bool


class Usage(NamedTuple):
    options: Mapping[str, Option]
    operands: tuple[str, ...]
    switches: frozenset[str]

    def unabbreviated(self, name: str) -> str:
        if name in self.options or name in self.switches:
            return name
        longer = {each for each in (*self.options, *self.switches) if each.startswith(name)}
        return longer.pop() if len(longer) == 1 else name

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
    switches: set[str] = set()
    for usage in usages:
        operands = tuple(word for word in usage.split() if word[0] not in "-[") or operands
        for word in usage.split():
            names, _, roles = word.partition("=")
            if word.startswith("-"):
                each_role = tuple((roles.removesuffix("...") or "text").split(","))
                option = Option(each_role, only_attached=names.endswith("?"), takes_list=roles.endswith("..."))
                options |= dict.fromkeys(names.removesuffix("?").split("|"), option)
            elif word.startswith("["):
                for flag in word[1:-1].split("|"):
                    switches.update([flag] if flag.startswith("--") else [flag, *(f"-{letter}" for letter in flag[1:])])
    return Usage(options, operands, frozenset(switches))
