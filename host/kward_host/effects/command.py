"""One command of a shell call, as hooks see it in `event.effects.commands`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, Literal

from kward_host.base.repository import repository_top
from kward_host.effects.arguments import Arguments
from kward_host.effects.runs import CommandPattern, command_pattern
from kward_host.effects.unknown import is_known, show


class Command:
    """One simple command that may run. A part of a word that is unknown stands as it was written, such as `$DIR`."""

    def __init__(
        self,
        program: str,
        words: list[str],
        arguments: Arguments,
        cwd: str,
        stdin: str,
        certain: bool,
        is_wrapped: bool,
        *,
        is_dry_run: bool,
        is_remote: bool,
        usual_name: str,
        ignores_case: Callable[[], bool],
        variables: Mapping[str, tuple[str, ...]],
    ) -> None:
        self.program = show(program)
        self.cwd = show(cwd)
        self.directory = show(arguments.directory)  # Where it works: `cwd`, unless an option such as `git -C` moves it.
        # False if the program is unknown, or the command was picked out of text that cannot be parsed.
        self.certain = certain and is_known(program)
        self.is_wrapped = is_wrapped  # Another program starts it, as `sudo`, `xargs` and `sh -c` do.
        self.is_dry_run = is_dry_run  # It only shows its help, or what it would do.
        self.is_remote = is_remote  # It runs on another machine or in a container, so its paths are not ours.
        # Those that the call itself exports to it. None for a value that is unknown.
        self.variables = {name: value[0] if is_known(value[0]) else None for name, value in variables.items() if value}
        # What becomes of what it prints: the caller sees it, a program only uses it, or it goes to a file or a program.
        self.output: Literal["shown", "used", "passed"] = "shown"
        # Those whose output a pipe brings to it, or to its wrapper, group or loop. Each has its own feeders.
        self.piped_from: tuple[Command, ...] = ()
        self._program = program
        self._usual_name = usual_name  # `rm` for Homebrew's `grm`.
        self._ignores_case = ignores_case
        self._words = words
        self._stdin = stdin
        self._arguments = arguments

    @property
    def args(self) -> list[str]:
        """The words after the program, expanded and without their quotes."""
        return [show(word) for word in self._words]

    @property
    def repository(self) -> str | None:
        """The top of the repository, worktree or submodule that holds `directory`, if one does."""
        return repository_top(self.directory) if self.directory.startswith("/") and not self.is_remote else None

    @property
    def stdin(self) -> str:
        """What a heredoc or a pipe gives it, with any unknown part as it was written."""
        return show(self._stdin)

    @property
    def stdin_is_known(self) -> bool:
        return is_known(self._stdin)

    @property
    def operands(self) -> list[str]:
        """The arguments that are neither options nor their values. Subcommands are among them."""
        return [show(word) for word in self._arguments.operands]

    @property
    def sure_operands(self) -> list[str]:
        """Without those that follow an unknown option, and so may be its value."""
        return [word for index, word in enumerate(self.operands) if index not in self._arguments.maybe_values]

    def has(self, flags: str) -> bool:
        """Whether one of the flags is given, alone or in a bundle: `command.has("-f|--force")`."""
        return self._arguments.has(flags)

    def values(self, options: str) -> list[str]:
        """What the options are given, in order: `command.values("-m|--message")`."""
        return [show(word) for word in self._arguments.values(options)]

    def is_known(self, text: str) -> bool:
        """Whether one of this command's arguments, values or its `directory` has no unknown part."""
        return text not in self._unknown_words

    @cached_property
    def _unknown_words(self) -> set[str]:
        words = (self._arguments.directory, *self._words, *(value for _, value in self._arguments.options if value))
        return {show(word) for word in words if not is_known(word)}

    def fits(self, *patterns: str) -> bool:
        """Whether it fits a text of the `runs` selector, supposing nothing about its arguments."""
        return any(
            each.fits(self._name_for(each), self._arguments, suppose_arguments=False)
            for each in map(command_pattern, patterns)
        )

    def may_fit(self, pattern: str) -> bool:
        """As `fits`, but an unknown argument may be whatever is needed."""
        wanted, arguments = command_pattern(pattern), self._arguments
        if wanted.fits(self._name_for(wanted), arguments, suppose_arguments=True):
            return True
        return arguments.may_be_a_command and wanted.may_be_wrapped(arguments)

    def _name_for(self, pattern: CommandPattern) -> str:
        """The program as the pattern spells it, if that is the same program."""
        if self._program in pattern.programs:
            return self._program
        spelt = pattern.by_lower_case.get(self._usual_name.lower())
        return spelt if spelt and (spelt == self._usual_name or self._ignores_case()) else self._program

    def to_dict(self) -> dict[str, Any]:
        return {"program": self.program, "args": self.args, "cwd": self.cwd}

    def __str__(self) -> str:
        return " ".join([self.program, *self.args])

    def __repr__(self) -> str:
        return f"Command({self.program!r}, {self.args!r}, cwd={self.cwd!r})"
