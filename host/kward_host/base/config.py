"""A config document, and our own settings in it."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kward_host.base.errors import Diagnostic, HostError, Level, Report
from kward_host.base.files import parse_object, read_bytes
from kward_host.base.limits import IDLE_SECONDS
from kward_host.base.names import nearest, suggest
from kward_host.base.places import Place
from kward_host.base.values import EMPTY, freeze

SECTIONS = ("hooks", "plugins", "permissions", "kward_host", "transports", "mcpServers", "sessions")
DEBUG_VARIABLE = "KWARD_HOST_DEBUG"
_FOR_EVER = 10**8
_NOWHERE = Place("")


@dataclass(frozen=True)
class Document:
    """Parsed config, with what is needed to point at a place in it."""

    name: str
    values: Mapping[str, Any]
    place: Place = _NOWHERE

    @classmethod
    def read(cls, path: Path, report: Report) -> Document:
        data = read_bytes(path)
        return cls(str(path), EMPTY) if data is None else cls.parse(data, path, report)

    @classmethod
    def parse(cls, data: bytes, path: Path, report: Report) -> Document:
        repeats: list[str] = []
        values = parse_object(data, path, repeats.append)
        document = cls.of(values, report, str(path), data.decode("utf-8-sig"))
        hooks = values["hooks"] if isinstance(values.get("hooks"), dict) else ()
        for key in repeats:
            lost = f'the key "{key}" is repeated in one object, so its first value is lost. Merge the two.'
            report(Diagnostic(lost, document.name, document.line_of("hooks", key) if key in hooks else None))
        return document

    @classmethod
    def of(cls, values: Mapping[str, Any], report: Report, name: str = "config", text: str = "") -> Document:
        try:
            document = cls(name, freeze(values), Place(text))
        except ValueError as error:
            raise HostError(f"{name} cannot be used: {error}.") from None
        for key in document.values:
            if key not in SECTIONS and (meant := nearest(key, SECTIONS)):
                report(document.fault(f'the key "{key}" is not read. Did you mean {meant}?', key, level="warning"))
        return document

    def fault(self, message: str, *keys: str | int, level: Level = "error") -> Diagnostic:
        return Diagnostic(message, self.name, self.line_of(*keys), level)

    def line_of(self, *keys: str | int) -> int | None:
        place = self.place
        for key in keys:
            place = place[key]
        return place.line

    def section(self, key: str) -> Mapping[str, Any]:
        value = self.values.get(key)
        if not isinstance(value, dict | None):
            raise HostError(str(self.fault(f'"{key}" must be an object, as in "{key}": {{...}}.', key)))
        return value or EMPTY


def debugging() -> bool:
    """Whether deadlines are lifted and backtraces printed. It is a variable so that the shim sees it too."""
    return os.environ.get(DEBUG_VARIABLE) == "1"


def deadline(seconds: float) -> float:
    return _FOR_EVER if debugging() else seconds


def is_positive(value: Any) -> bool:
    return type(value) in (int, float) and value > 0


@dataclass(frozen=True)
class Settings:
    """The `kward_host` section."""

    ruby: str | None = None
    gemfile: str | None = None
    strict: bool | None = None  # Unless it is false, what did not load denies. If it is true, it also stops a start.
    observe: tuple[str, ...] = ()
    model: str | None = None
    hook_timeout_seconds: float = 30
    load_timeout_seconds: float = 10
    audit_files: int = 20
    record: bool = False
    idle_seconds: float = IDLE_SECONDS
    claude_code: tuple[str, ...] = ()
    tools: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, document: Document, report: Report) -> Settings:
        given: dict[str, Any] = {}
        for key, value in document.section("kward_host").items():
            if key == "rules":  # `generations.rules` reads it.
                continue
            if key not in _RULES:
                unknown = f"kward_host.{key} is not a setting.{suggest(key, (*_RULES, 'rules'))}"
                report(document.fault(unknown, "kward_host", key, level="warning"))
            elif value is not None:
                holds, wanted = _RULES[key]
                if not holds(value):
                    raise HostError(str(document.fault(f"kward_host.{key} must be {wanted}.", "kward_host", key)))
                given[key] = tuple(value) if isinstance(value, list) else value
        for key in ("hook_timeout_seconds", "load_timeout_seconds"):
            given[key] = deadline(given.get(key, getattr(cls, key)))
        if debugging():
            report(Diagnostic("Debugging: hooks and loading have no deadline.", level="notice"))
        return cls(**given)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and bool(value.strip()) and "\0" not in value


def _is_tool_target(value: Any) -> bool:
    match value:
        case [name, dict() as keys]:
            return _is_text(name) and all(map(_is_text, keys.values()))
    return _is_text(value)


_RULES: dict[str, tuple[Callable[[Any], bool], str]] = {
    "ruby": (_is_text, "the path of a Ruby"),
    "gemfile": (_is_text, "the path of a Gemfile"),
    "strict": (lambda value: isinstance(value, bool), "true or false, without quotes"),
    "record": (lambda value: isinstance(value, bool), "true or false, without quotes"),
    "observe": (lambda value: isinstance(value, list) and all(map(_is_text, value)), "a list of hook ids"),
    "model": (_is_text, "the name of a model"),
    "hook_timeout_seconds": (is_positive, "a number above 0, without quotes"),
    "load_timeout_seconds": (is_positive, "a number above 0, without quotes"),
    "idle_seconds": (is_positive, "a number above 0, without quotes"),
    "claude_code": (lambda value: isinstance(value, list) and all(map(_is_text, value)), "a list of paths"),
    "tools": (
        lambda value: isinstance(value, dict) and all(map(_is_tool_target, value.values())),
        'an object, as in {"Terminal": "run_shell_command", "Save": ["write_file", {"file": "path"}]}',
    ),
    "audit_files": (lambda value: type(value) is int and value >= 2, "a whole number, 2 or more"),
}
