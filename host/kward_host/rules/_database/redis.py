"""The clients of Redis and its forks."""

from __future__ import annotations

import re

from kward_host.rules._database.line import Line, Loss

PROGRAMS = frozenset(("redis-cli", "valkey-cli", "keydb-cli", "iredis", "redli", "dragonfly-cli"))
_VALUED = "-p|-a|-n|-s|-r|-i|-t|--pass|--cacert|--cacertdir|--cert|--key|--sni|--pattern"
_FLUSHES = re.compile(
    r"""(call\s+\S+\s+)?["']?(flushall|flushdb|ft\.drop(index)?|graph\.delete|cluster\s+reset)\b
    | eval\s.*call\(\s*["'](flushall|flushdb|keys["']\s*,\s*["']\*["'].*call\(\s*["'](del|unlink)
        |(del|unlink)["'].*["']keys["']\s*,\s*["']\*["'])""",
    re.IGNORECASE | re.VERBOSE,
)
_LOSS = Loss("deletes every key of a database or an index", "Delete only the keys that you mean, by name or prefix.")


def loss(line: Line) -> Loss | None:
    # To these clients `-c` takes no value.
    own = Line(line.program, [arg for arg in line.args if arg != "-c"], line.command, line.effects)
    words = own.operands(_VALUED)
    statements = [" ".join(words)] if words else line.command.stdin.splitlines()
    if any(_FLUSHES.match(each.strip()) for each in statements):
        return _LOSS
    is_fed = line.command.is_wrapped or not all(map(line.command.is_known, words))
    return _LOSS if words and words[0].lower() in ("del", "unlink") and is_fed and _lists_every_key(line) else None


def _lists_every_key(line: Line) -> bool:
    for command in line.earlier():
        if command.program in PROGRAMS and command.output != "shown":
            args = [arg.lower() for arg in command.args]
            if args[-2:] in (["keys", "*"], ["--pattern", "*"]) or ("--scan" in args and "--pattern" not in args):
                return True
    return False
