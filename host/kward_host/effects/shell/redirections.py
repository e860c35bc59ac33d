"""What a command's redirections read and write."""

from __future__ import annotations

import re
from typing import NamedTuple

from kward_host.effects.record import Record
from kward_host.effects.shell.expand import Expander
from kward_host.effects.shell.state import Result
from kward_host.effects.shell.syntax import Redirection
from kward_host.effects.unknown import UNKNOWN_OUTPUT

_DESCRIPTOR = re.compile(r"[0-9]*-?")


class Streams(NamedTuple):
    stdin: str
    stdout: str | None = None  # A file or a descriptor, if it no longer is the pipe or the substitution around.
    appends: bool = False

    def deliver(self, result: Result, record: Record, cwd: str) -> Result:
        """Send what the command prints to where it goes."""
        if self.stdout is None:
            return result
        if self.stdout.isdecimal():  # That descriptor may lead back to the pipe.
            return result._replace(output=result.output and UNKNOWN_OUTPUT)
        record.fill(self.stdout, cwd, result.output, appends=self.appends)
        return result._replace(output="")


def redirect(redirections: list[Redirection], expander: Expander, record: Record, cwd: str, stdin: str) -> Streams:
    stdout, appends = None, False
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
                stdout, appends = target, operator.endswith(">>")
            if operator in ("<&", ">&") and _DESCRIPTOR.fullmatch(target):
                continue
            path = "./-" if target == "-" else target  # Only to a program does `-` mean a stream.
            if is_input:
                record.touch("read", path, cwd)
            if not is_input or operator == "<>":
                record.touch("write", path, cwd)
    return Streams(stdin, stdout, appends)
