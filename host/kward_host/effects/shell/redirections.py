"""What a command's redirections read and write."""

from __future__ import annotations

import re
from typing import NamedTuple

from kward_host.effects.flow import taken
from kward_host.effects.record import Record, folder_after
from kward_host.effects.shell.expand import Expander
from kward_host.effects.shell.state import Result, State
from kward_host.effects.shell.syntax import Redirection
from kward_host.effects.unknown import UNKNOWN_OUTPUT, show

_DESCRIPTOR = re.compile(r"[0-9]*-?")


class Streams(NamedTuple):
    stdin: str
    stdout: str | None = None  # A file or a descriptor, if it no longer is the pipe or the substitution around.
    appends: bool = False
    earlier: tuple[str, ...] = ()  # Where it was sent before that.

    def deliver(self, result: Result, record: Record, state: State, printed: int) -> Result:
        """Send what the command prints to where it goes. zsh sends it to each target, and down a pipe as well.

        `printed` is how much was on its way to standard output before the command.
        """
        if self.stdout is None:
            return result
        if not self.stdout.isdecimal() and self.stdout != "/dev/stderr":
            sources = taken(record.flow.printed, printed)
            files = [target for target in (*self.earlier, self.stdout) if target != "/dev/null"]
            for target in files:
                record.flow.settle(sources, "copy", show(folder_after(state.cwd, target)))
            if not files:
                record.flow.settle(sources, "use")
        else:  # No pipe or substitution around it will catch that.
            record.flow.escaped += taken(record.flow.printed, printed)
        for target in self.earlier if state.is_zsh else ():
            record.fill(target, state.cwd, result.output, appends=True)
        if not self.stdout.isdecimal():
            record.fill(self.stdout, state.cwd, result.output, appends=self.appends)
        if state.is_zsh and result.output:
            return result._replace(output=UNKNOWN_OUTPUT + result.output)
        # A descriptor may lead back to the pipe.
        return result._replace(output=UNKNOWN_OUTPUT if result.output and self.stdout.isdecimal() else "")


def redirect(redirections: list[Redirection], expander: Expander, record: Record, cwd: str, stdin: str) -> Streams:
    outputs: list[str] = []
    appends = False
    for redirection in redirections:
        operator = redirection.operator
        is_input = operator.startswith("<")
        descriptor = redirection.descriptor or ("0" if is_input else "1")
        if operator == "<<<":
            text = expander.text(redirection.target) + "\n"
            stdin = text if descriptor == "0" else stdin
            record.contents[f"/dev/fd/{descriptor}"] = text
            continue
        for target in expander.words([redirection.target]):
            if descriptor == "0":
                stdin = record.content(target, cwd)
            if descriptor == "1" and target not in ("1", "/dev/stdout"):
                outputs.append(target)
                appends = operator.endswith(">>")
            if operator in ("<&", ">&") and _DESCRIPTOR.fullmatch(target):
                continue
            path = "./-" if target == "-" else target  # Only to a program does `-` mean a stream.
            if is_input:
                record.touch("read", path, cwd)
            if not is_input or operator == "<>":
                record.redirect(path, cwd, appends=">>" in operator)
    return Streams(stdin, outputs[-1], appends, tuple(outputs[:-1])) if outputs else Streams(stdin)
