"""A plugin command's `--help`, from its schema."""

from __future__ import annotations

from collections.abc import Sequence

from kward_host.base.values import to_text
from kward_host.frontends.shared.terminal.output import write, write_table
from kward_host.frontends.shared.terminal.text import one_line, safe
from kward_host.plugins.calls.arguments import Arguments, flag_of
from kward_host.plugins.calls.schemas import Schema
from kward_host.plugins.records import Command


def asks_for_help(words: Sequence[str], command: Command | None = None) -> bool:
    """`--help` is ours, unless it follows `--` or is a flag of the command's own."""
    own = command and command.schema and "help" in command.schema["properties"]
    return "--help" in words[: words.index("--") if "--" in words else None] and not own


def show_usage(command: Command, prefix: str) -> None:
    arguments = command.arguments
    hint = command.argument_hint or (_synopsis(arguments) if arguments else "[TEXT]")
    write(one_line(f"Usage: {prefix}{command.name} {hint}".rstrip()))
    if command.description:
        write(f"\n  {safe(command.description)}")
    if arguments and (properties := arguments.schema["properties"]):
        write("\nOptions:")
        write_table((), [(_flag(name, rule), _meaning(name, arguments)) for name, rule in properties.items()], "  ")


def _synopsis(arguments: Arguments) -> str:
    words = ["[OPTIONS]"] if arguments.schema["properties"] else []
    for name in arguments.positionals:
        word = name.upper() if name in arguments.schema["required"] else f"[{name.upper()}]"
        words.append(f"{word}..." if arguments.schema["properties"][name]["type"] == "array" else word)
    return " ".join(words)


def _flag(name: str, rule: Schema) -> str:
    if rule["type"] == "boolean":
        return f"{flag_of(name)} / {flag_of(f'no-{name}')}"
    item = rule["items"] if rule["type"] == "array" else rule
    kind = {"string": "TEXT", "object": "JSON"}.get(item["type"], item["type"].upper())
    return f"{flag_of(name)} {'|'.join(map(to_text, item.get('enum', ()))) or kind}"


def _meaning(name: str, arguments: Arguments) -> str:
    rule = arguments.schema["properties"][name]
    notes = {
        "required": name in arguments.schema["required"],
        "may be given without its flag": name in arguments.positionals,
        "may be repeated": rule["type"] == "array",
        f"default: {to_text(rule.get('default'))}": "default" in rule,
    }
    aside = "; ".join(note for note, holds in notes.items() if holds)
    return f"{to_text(rule.get('description'))} {aside and f'[{aside}]'}".strip()
