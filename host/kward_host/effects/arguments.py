"""A command's arguments, sorted into options and operands."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Arguments:
    directory: str  # Where the program works, once its options are obeyed.
    operands: list[str] = field(default_factory=list)
    options: list[tuple[str, str | None]] = field(default_factory=list)  # Each with its value. Bundles are split.
    flags: set[str] = field(default_factory=set)  # The options' names, and the words that they were written in.
    # The operands that follow an unknown option and so may be its value, by index.
    maybe_values: set[int] = field(default_factory=set)
    end_of_options: int | None = None  # How many operands stand before `--`.
    may_be_a_command: bool = False  # The program is not known, so it may be a wrapper.

    def has(self, flags: str) -> bool:
        return not self.flags.isdisjoint(flags.split("|"))

    def values(self, options: str) -> list[str]:
        names = options.split("|")
        return [value for name, value in self.options if name in names and value is not None]

    def add(self, name: str, value: str | None = None) -> None:
        self.options.append((name, value))
        self.flags.add(name)
        if value is not None:
            self.flags.add(f"{name}={value}")
