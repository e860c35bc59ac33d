"""The simple commands of a shell text as they are written, before anything is expanded."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import fields, is_dataclass
from typing import NamedTuple

from kward_host.effects import limits
from kward_host.effects.shell import syntax
from kward_host.effects.shell.parse import parse
from kward_host.effects.unknown import disarmed


class WrittenCommand(NamedTuple):
    """Each part is without its quotes."""

    words: str  # With the assignments before them.
    outputs: Sequence[str]  # Each redirection that writes a file, as in `> log`.


def written_commands(text: str) -> list[WrittenCommand] | None:
    """At any depth, whether or not they would run. None if the text is not understood."""
    try:
        script, is_understood = parse(disarmed(text), limits.Clock())
        return list(_commands_in(script)) if is_understood else None
    except (limits.PastLimit, RecursionError):
        return None


def _commands_in(node: object) -> Iterator[WrittenCommand]:
    if isinstance(node, syntax.Simple):
        assigned = [f"{each.name}={' '.join(map(_spelt, each.values))}" for each in node.assignments]
        words = [_spelt(word) for word in node.words]
        is_declaration = bool(words) and words[0] in syntax.DECLARATIONS
        yield WrittenCommand(" ".join(words + assigned if is_declaration else assigned + words), _outputs(node))
    elif isinstance(node, syntax.Redirected) and (outputs := _outputs(node)):
        yield WrittenCommand("", outputs)
    parts = [getattr(node, each.name) for each in fields(node)] if is_dataclass(node) else node
    for part in parts if isinstance(parts, list | tuple) else ():
        yield from _commands_in(part)


def _outputs(node: syntax.Simple | syntax.Redirected) -> list[str]:
    written = ((each.operator, _spelt(each.target)) for each in node.redirections if ">" in each.operator)
    return [
        f"{operator} {target}"
        for operator, target in written
        if target != "/dev/null" and not (operator == ">&" and target in ("1", "2", "-"))
    ]


def _spelt(word: syntax.Word) -> str:
    return "".join(part.text if isinstance(part, syntax.Text) else getattr(part, "source", "<(...)") for part in word)
