"""Records a command, and what its row in the table says that it does."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from kward_host.effects import limits
from kward_host.effects.command import Command
from kward_host.effects.flow import taken
from kward_host.effects.programs import purposes
from kward_host.effects.programs.invocation import Invocation, Process
from kward_host.effects.programs.names import is_found_in_any_case, program_name, row_name
from kward_host.effects.programs.options import SortedWords
from kward_host.effects.programs.roles import READING_ROLES, ROLES
from kward_host.effects.programs.row import ALWAYS
from kward_host.effects.programs.table import GNU_NAMES, NO_ROW
from kward_host.effects.programs.wrappers import possible_commands, table_with
from kward_host.effects.record import Record
from kward_host.effects.unknown import UNKNOWN_OUTPUT, excerpt, hide, is_known, show

Shell = Callable[[str, Process, tuple[str, ...] | None], str]

_INTERPRETER = re.compile(r"#! ?\S*/(?:env )?([\w.]+)")
_MOST_READINGS = 32


class Launcher:
    """Lives for one call. `shell` follows a text in a new shell."""

    def __init__(self, record: Record, shell: Shell) -> None:
        self._record = record
        self._shell = shell
        self._table = table_with(record.surroundings.wrappers)
        self._depth = 0  # How many programs the command that is being followed is inside.
        self.is_remote = False

    def shell(self, text: str, process: Process, arguments: tuple[str, ...] | None) -> str:
        with self._record.nesting:
            return self._shell(text, process, arguments)

    def launch(self, words: list[str], process: Process) -> str:
        """Returns what the command prints."""
        record = self._record
        with record.nesting:
            script = record.content(words[0], process.cwd) if "/" in words[0] else UNKNOWN_OUTPUT
            if script != UNKNOWN_OUTPUT:  # The call has just written this program.
                self.note(words, process)
                interpreter = _INTERPRETER.match(script)
                return self.launch([interpreter[1] if interpreter else "sh", *words], process)
            program = words[0].rpartition("/")[2]
            if is_known(program):
                return self._follow(words, process)
            record.unknown(f"the program {excerpt(show(program))}")
            with record.guessing():
                self._follow(words, process)
        return UNKNOWN_OUTPUT

    def script(self, words: list[str], process: Process) -> None:
        """A file that an interpreter is given counts as a program, as if it were run by its own name."""
        if is_known(words[0].rpartition("/")[2]) and self._record.content(words[0], process.cwd) == UNKNOWN_OUTPUT:
            self.note(words, process)
            self._guess_wrapped(words, process)

    def note(self, words: list[str], process: Process) -> SortedWords:
        """Record the command itself, and nothing that it does."""
        program = program_name(words[0], process.cwd, self._record.surroundings)
        reading = SortedWords(self._table, row_name(self._table, program, words[1:]), words[1:], process.cwd)
        self._add_command(words[0], reading, process)
        for word in reading.words:
            if not is_known(word):
                self._record.unknown(f"the argument {excerpt(show(word))}")
        return reading

    @contextmanager
    def elsewhere(self, stdin: str) -> Iterator[Process]:
        """Around what runs on another machine or in a container. Its commands count, but its paths are not ours."""
        record = self._record
        variables = {name: (hide(f"${name}"),) for name in ("HOME", *record.surroundings.environment)}
        here = self.is_remote, record.accesses, record.contents
        self.is_remote, record.accesses, record.contents = True, {}, {}
        try:
            yield Process(hide("(remote)"), stdin, variables)
        finally:
            self.is_remote, record.accesses, record.contents = here

    def _add_command(self, word: str, reading: SortedWords, process: Process) -> None:
        record = self._record
        record.spend(1, limits.COMMANDS, "commands")
        record.spend(1 + len(reading.words), limits.WORDS, "words in its commands")
        program = program_name(word, process.cwd, record.surroundings)
        reading.arguments.may_be_a_command = reading.row.usage is NO_ROW.usage
        record.commands.append(
            Command(
                program,
                reading.words,
                reading.arguments,
                process.cwd,
                process.stdin,
                record.certain,
                self._depth > 0,
                is_dry_run=reading.is_dry_run,
                is_remote=self.is_remote,
                variables=process.variables,
                usual_name=GNU_NAMES.get(program, program),
                ignores_case=partial(is_found_in_any_case, word, process.cwd, record.surroundings),
            )
        )

    def _follow(self, words: list[str], process: Process) -> str:
        reading = self.note(words, process)
        program = program_name(words[0], process.cwd, self._record.surroundings)
        output = self._apply(program, reading, process)
        if reading.forks:
            self._guess_other_readings(words[0], program, reading, process)
        if reading.arguments.may_be_a_command and reading.words:
            self._guess_wrapped(words, process)
        return output

    def _guess_other_readings(self, word: str, program: str, first: SortedWords, process: Process) -> None:
        """Only those that run or touch something more."""
        record, seen = self._record, set(first.uses())
        for count, reading in enumerate(first.other_readings()):
            if count == _MOST_READINGS:
                record.unparsed(" ".join([word, *first.words]), "too many of its options are unknown")
                return
            record.spend(len(reading.words), limits.WORDS, "words in its commands")
            if reading.lacks_operands and not (reading.arguments.operands and reading.row is not first.row):
                continue
            new = {use for use in reading.uses() if use[0] != "text"} - seen
            is_other_subcommand = any(turn.may_be_subcommand for turn in reading.turns)
            if new or is_other_subcommand or reading.rest != first.rest:
                record.unknown(f"whether {excerpt(show(f'{program} {reading.turns[-1].option}'))} takes a value")
                with record.guessing():
                    if is_other_subcommand:
                        self._add_command(word, reading, process)
                    self._apply(program, reading, process)
                seen |= new

    def _guess_wrapped(self, words: list[str], process: Process) -> None:
        """As in `$SUDO rm` and `retry 3 git push`."""
        record, program = self._record, words[0].rpartition("/")[2]

        def has_row(word: str) -> bool:
            name = program_name(word, process.cwd, record.surroundings)
            return is_known(name) and bool(row_name(self._table, name, []))

        is_prefix = not is_known(program) and words[1] in self._table
        for command in [words[1:]] if is_prefix else possible_commands(words[1:], has_row):
            shown = command if isinstance(command, str) else command[0]
            record.unknown(f"whether {excerpt(show(program))} runs {excerpt(show(shown))}")
            with record.guessing():
                if isinstance(command, str):
                    self.shell(command, process, None)
                else:
                    self.launch(command, process)

    def _apply(self, program: str, words: SortedWords, process: Process) -> str:
        row = words.row
        call = Invocation(
            program=GNU_NAMES.get(program, program),
            words=words.words,
            arguments=words.arguments,
            own_flags=words.own_flags,
            operands=words.operands,
            uses=words.uses(),
            rest=words.rest,
            recursive=row.recursive == ALWAYS or words.has_own(row.recursive),
            started_in=process.cwd,
            process=process._replace(cwd=words.arguments.directory),
            record=self._record,
            starter=self,
        )
        is_dry = words.is_dry_run
        flow, command = self._record.flow, self._record.commands[-1]
        piped, opened, written = taken(flow.input), len(flow.opened), len(flow.written)
        self._depth += 1
        try:
            with flow.fed_by(piped):
                command.piped_from = flow.feeders
                outputs = [ROLES[role](call, word) for role, word in call.uses if not is_dry or role in READING_ROLES]
                if row.also and not is_dry:
                    outputs.append(row.also(call))
        finally:
            self._depth -= 1
        if sources := piped + taken(flow.opened, opened):
            purposes.settle(call, sources, flow.written[written:])
        if command.program == program and command.output == "shown":
            flow.printed.append(command)
        return next((output for output in reversed(outputs) if output is not None), UNKNOWN_OUTPUT)
