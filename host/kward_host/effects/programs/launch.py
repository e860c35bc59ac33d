"""Records a command, and what its row in the table says that it does."""

from __future__ import annotations

import re
from collections.abc import Callable

from kward_host.effects import limits
from kward_host.effects.command import Command
from kward_host.effects.programs.invocation import Invocation, Process
from kward_host.effects.programs.options import SortedWords
from kward_host.effects.programs.roles import READING_ROLES, ROLES
from kward_host.effects.programs.row import ALWAYS
from kward_host.effects.programs.table import TABLE
from kward_host.effects.record import Record
from kward_host.effects.unknown import UNKNOWN_OUTPUT, excerpt, is_known, show

Shell = Callable[[str, Process, tuple[str, ...] | None], str]

# `$GIT`, `${GIT}`, `$(which git)`, `$(command -v git)`.
_NAMED_IN_UNKNOWN = re.compile(r"\$\{?(\w+?)(?:_BIN|_CMD)?\}?|\$\((?:which|command -v|type -[pP]) (\S+?)\)")
_SELDOM_SUBCOMMANDS = ("git", "kward-host", "npm", "sudo", "sh", "bash")
_INTERPRETER = re.compile(r"#! ?\S*/(?:env )?([\w.]+)")


class Launcher:
    """Lives for one call. `shell` follows a text in a new shell."""

    def __init__(self, record: Record, shell: Shell) -> None:
        self._record = record
        self._shell = shell
        self._depth = 0  # How many programs the command that is being followed is inside.

    def shell(self, text: str, process: Process, arguments: tuple[str, ...] | None) -> str:
        with self._record.nesting:
            return self._shell(text, process, arguments)

    def launch(self, words: list[str], process: Process) -> str:
        """Returns what the command prints."""
        record, program = self._record, words[0].rpartition("/")[2]
        with record.nesting:
            script = record.content(words[0], process.cwd) if "/" in words[0] else UNKNOWN_OUTPUT
            if script != UNKNOWN_OUTPUT:  # The call has just written this program.
                self.note(words, process)
                interpreter = _INTERPRETER.match(script)
                return self.launch([interpreter[1] if interpreter else "sh", *words], process)
            if is_known(program):
                output = self._apply(program, self.note(words, process), words[1:], process)
            else:
                record.unknown(f"the program {excerpt(show(program))}")
                with record.guessing():
                    self._apply(program, self.note(words, process), words[1:], process)
                output = UNKNOWN_OUTPUT
            if _may_be_a_wrapper(program, words[1:]):
                record.unknown(f"whether {excerpt(show(program))} runs {words[1]}")
                with record.guessing():
                    self.launch(words[1:], process)
        return output

    def note(self, words: list[str], process: Process) -> SortedWords:
        """Record the command itself, and nothing that it does."""
        record, program = self._record, words[0].rpartition("/")[2]
        record.spend(1, limits.COMMANDS, "commands")
        record.spend(len(words), limits.WORDS, "words in its commands")
        sorted_words = SortedWords(_row_name(program, words[1:]), words[1:], process.cwd)
        record.commands.append(
            Command(
                program,
                words[1:],
                sorted_words.arguments,
                process.cwd,
                process.stdin,
                record.certain,
                self._depth > 0,
                process.variables,
            )
        )
        for word in words[1:]:
            if not is_known(word):
                record.unknown(f"the argument {excerpt(show(word))}")
        return sorted_words

    def _apply(self, program: str, words: SortedWords, given: list[str], process: Process) -> str:
        row = words.row
        call = Invocation(
            program=program,
            words=given,
            arguments=words.arguments,
            own_flags=words.own_flags,
            operands=words.operands,
            uses=words.uses(),
            rest=words.rest,
            recursive=row.recursive == ALWAYS or words.has_own(row.recursive),
            process=process._replace(cwd=words.arguments.directory),
            record=self._record,
            starter=self,
        )
        is_dry = words.has_own(f"--help|{row.dry}")
        self._depth += 1
        try:
            outputs = [ROLES[role](call, word) for role, word in call.uses if not is_dry or role in READING_ROLES]
            if row.also and not is_dry:
                outputs.append(row.also(call))
        finally:
            self._depth -= 1
        return next((output for output in reversed(outputs) if output is not None), UNKNOWN_OUTPUT)


def _may_be_a_wrapper(program: str, args: list[str]) -> bool:
    """As in `$SUDO rm` and `retry git push`."""
    candidates = _SELDOM_SUBCOMMANDS if is_known(program) else TABLE
    return bool(args) and args[0] in candidates and not _row_name(program, args)


def _row_name(program: str, args: list[str]) -> str:
    """The row for `python3.12` is that of `python`. For a program that is unknown, its words may give a hint."""
    if program in TABLE:
        return program
    if is_known(program):
        names = [program.rstrip("0123456789.-")]
    else:
        named = _NAMED_IN_UNKNOWN.fullmatch(show(program))
        names = [(named[1] or named[2]).lower()] if named else []
        names += ["rm"] if args[:1] in (["-rf"], ["-fr"], ["-Rf"]) else []
    return next((name for name in names if name in TABLE), "")
