"""What Tab offers."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document

from kward_host.base.values import to_text
from kward_host.frontends.console.interpreter import BUILT_IN, LineInterpreter
from kward_host.frontends.shared.terminal.text import one_line
from kward_host.pipeline.catalog import Catalog
from kward_host.plugins.calls.arguments import flag_of

Choices = Mapping[str, str]  # Each word, with what to say of it.


class Completions(Completer):
    """Completes commands, events, flags and names from what is loaded now."""

    def __init__(self, interpreter: LineInterpreter) -> None:
        self._interpreter = interpreter
        self._events = Catalog().known

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterable[Completion]:
        text = document.text_before_cursor
        if not text.startswith("/"):
            return
        *before, word = text.split(" ")
        for choice, meaning in self._choices([each for each in before if each]).items():
            if choice.startswith(word) and choice != word:
                yield Completion(choice, -len(word), one_line(choice), one_line(meaning))

    def hint(self, text: str) -> str:
        """The arguments of a command that has none yet."""
        name = text.removeprefix("/").removesuffix(" ")
        hint = self._interpreter.known().get(name, ("", ""))[0] if text.startswith("/") else ""
        return hint and one_line(hint if text.endswith(" ") else f" {hint}")

    def _choices(self, words: list[str]) -> Choices:
        interpreter, host = self._interpreter, self._interpreter.host
        tables: dict[str, Mapping[str, Any]] = {"/tool": host.tools, "/action": host.actions}
        if not words:
            return {f"/{name}": text for name, (_, text) in interpreter.known().items()}
        if words[0][1:] not in interpreter.known():
            return {}
        built_in = interpreter.built_in(words[0][1:])
        if built_in is None:
            return self._flags(words[0][1:], words[-1])
        match [f"/{built_in}", *words[1:]]:
            case ["/hooks" | "/git" as name]:
                return dict.fromkeys(BUILT_IN[name[1:]][0].split()[0].split("|"), "")
            case ["/hooks", "disable" | "enable"]:
                return {hook.id: hook.event for hook in interpreter.session.hooks}
            case ["/tab"]:
                return dict.fromkeys(("open", "list", "close"), "")
            case ["/tab", "open"]:
                return {name: each.options["title"] for name, each in interpreter.tabs.types.items()}
            case ["/emit"]:
                hooked = {hook.event: "has hooks" for hook in interpreter.session.hooks}
                return hooked | {name: "" for name in self._events if name not in hooked}
            case ["/emit", event, *_] if event in self._events:
                return dict.fromkeys((*(f"{field}=" for field in self._events[event].fields), "--explain"), "")
            case [table] if table in tables:
                return {name: each.description for name, each in tables[table].items()}
            case [table, name, *_] if name in tables.get(table, ()):
                return {f"{key}=": _meaning(rule) for key, rule in tables[table][name].schema["properties"].items()}
        return {}

    def _flags(self, name: str, last_word: str) -> Choices:
        """Those of a plugin's command, or the values of the flag that was typed last."""
        command = self._interpreter.host.commands.get(name)
        if not (command and command.schema):
            return {}
        flags = {flag_of(key): rule for key, rule in command.schema["properties"].items()}
        values = flags.get(last_word, {}).get("enum", ())
        return dict.fromkeys(map(to_text, values), "") or {flag: _meaning(rule) for flag, rule in flags.items()}


def _meaning(rule: Any) -> str:
    return to_text(rule.get("description")) if isinstance(rule, dict) else ""
