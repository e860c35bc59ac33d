"""What a command's redirections read and write."""

from __future__ import annotations

import re
from typing import NamedTuple

from kward_host.effects.record import Record
from kward_host.effects.shell.expand import Expander
from kward_host.effects.shell.syntax import Redirection
from kward_host.effects.unknown import UNKNOWN_OUTPUT

_DESCRIPTOR = re.compile(r"[0-9]*-?")


class Streams(NamedTuple):
    stdin: str
    keeps_output: bool  # Whether what the command prints still goes to the pipe or the substitution around it.


def redirect(redirections: list[Redirection], expander: Expander, record: Record, cwd: str, stdin: str) -> Streams:
    keeps_output = True
    for redirection in redirections:
        operator = redirection.operator
        is_input = operator.startswith("<")
        descriptor = redirection.descriptor or ("0" if is_input else "1")
        if operator == "<<<":
            text = expander.text(redirection.target) + "\n"
            stdin = text if descriptor == "0" else stdin
            record.pipes[f"/dev/fd/{descriptor}"] = text
            continue
        for target in expander.words([redirection.target]):
            if descriptor == "0":
                stdin = record.pipes.get(target, UNKNOWN_OUTPUT)
            if descriptor == "1" and target not in ("1", "/dev/stdout"):
                keeps_output = False
            if operator in ("<&", ">&") and _DESCRIPTOR.fullmatch(target):
                continue
            path = "./-" if target == "-" else target  # Only to a program does `-` mean a stream.
            if is_input:
                record.touch("read", path, cwd)
            if not is_input or operator == "<>":
                record.touch("write", path, cwd)
    return Streams(stdin, keeps_output)
