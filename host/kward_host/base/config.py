"""A config document, how its keys are declared, and our own settings in it.

A model is a plain dataclass that pydantic validates. Importing pydantic adds a third to a cold start, so that waits
until there is a value to check.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, cast

from kward_host.base.errors import Diagnostic, HostError, Level, Report
from kward_host.base.files import parse_object, read_bytes
from kward_host.base.json_positions import Place
from kward_host.base.limits import IDLE_SECONDS
from kward_host.base.spelling import nearest, suggest
from kward_host.base.values import EMPTY, freeze

if TYPE_CHECKING:
    from pydantic import TypeAdapter

Model = TypeVar("Model")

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


class Must:
    """In `Annotated`: the words for what a value must be, Kward's coercion of it, and pydantic's constraints."""

    def __init__(self, be: str = "", coerce: Callable[[Any], Any] | None = None, **constraints: Any) -> None:
        self._be = be
        self._coerce = coerce
        self._constraints = constraints

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> Any:
        from pydantic_core import core_schema

        return core_schema.no_info_wrap_validator_function(self._read, handler(source) | self._constraints)

    def __get_pydantic_json_schema__(self, schema: Any, handler: Any) -> Any:
        return handler(schema) | ({"description": self._be} if self._be else {})

    def _read(self, given: Any, validate: Callable[[Any], Any]) -> Any:
        value = self._coerce(given) if self._coerce else given
        try:
            validate(value)  # Its result is a copy that is not frozen, and in which 30 has become 30.0.
        except ValueError:
            raise ValueError(f"must be {self._be}") from None
        return tuple(value) if isinstance(value, list) else value


Text = Annotated[str, Must(pattern=r"^\s*[^\s\x00][^\x00]*$")]
Switch = Annotated[bool, Must("true or false, without quotes", strict=True)]
Seconds = Annotated[float, Must("a number above 0, without quotes", strict=True, gt=0)]
Variables = Mapping[str, str | float | bool]
_Wrapper = Annotated[str, Must(pattern=r"^[^\s\x00-][^\x00]*$")]
_WRAPPERS = 'a list of programs, each with what comes before its command, as in ["retry", "with-lock -t=SECONDS FILE"]'
_TOOLS = 'an object, as in {"Terminal": "run_shell_command", "Save": ["write_file", {"file": "path"}]}'


def keys_of(model: Any) -> list[str]:
    return [each.metadata.get("alias", each.name) for each in fields(model)]


def unread_keys(given: Mapping[str, Any], known: Collection[str]) -> dict[str, str]:
    """Each key that is not known, with a sentence that suggests another, or with nothing."""
    return {key: suggest(key, known) for key in given if key not in known}


def read_keys(model: type[Model], given: Mapping[str, Any]) -> tuple[Model, dict[str, str]]:
    """Also returns each wrong key with its "must be ...". A key that is wrong or null has its default."""
    known = keys_of(model)
    values = {key: value for key, value in given.items() if key in known and value is not None}
    if not values:
        return model(), {}
    from pydantic import ValidationError

    validate = _adapter(cast(type, model)).validate_python
    try:
        return validate(values), {}
    except ValidationError as error:
        wrong = {each["loc"][0]: str(each["ctx"]["error"]) for each in error.errors()}
    rest = {key: value for key, value in values.items() if key not in wrong}
    return validate(rest), {key: wrong[key] for key in values if key in wrong}


@cache
def _adapter(model: type) -> TypeAdapter[Any]:
    from pydantic import TypeAdapter

    return TypeAdapter(model)


@dataclass(frozen=True)
class Settings:
    """The `kward_host` section, except for `rules`, which `rule_settings` reads."""

    ruby: Annotated[Text | None, Must("the path of a Ruby")] = None
    gemfile: Annotated[Text | None, Must("the path of a Gemfile")] = None
    strict: Switch | None = None  # Unless it is false, what did not load denies. If it is true, it also stops a start.
    observe: Annotated[tuple[Text, ...], Must("a list of hook ids")] = ()
    model: Annotated[Text | None, Must("the name of a model")] = None
    storage: Annotated[Text | None, Must("the URL of a Redis or Valkey server")] = field(default=None, repr=False)
    hook_timeout_seconds: Seconds = 30
    load_timeout_seconds: Seconds = 10
    audit_files: Annotated[int, Must("a whole number, 2 or more", strict=True, ge=2)] = 20
    record: Switch = False
    idle_seconds: Seconds = IDLE_SECONDS
    claude_code: Annotated[tuple[Text, ...], Must("a list of paths")] = ()
    wrappers: Annotated[tuple[_Wrapper, ...], Must(_WRAPPERS)] = ()
    tools: Annotated[Mapping[str, Text | tuple[Text, dict[str, Text]]], Must(_TOOLS)] = field(default_factory=dict)

    @classmethod
    def read(cls, document: Document, report: Report) -> Settings:
        section = document.section("kward_host")
        for key, hint in unread_keys(section, [*keys_of(cls), "rules"]).items():
            report(document.fault(f"kward_host.{key} is not a setting.{hint}", "kward_host", key, level="warning"))
        settings, wrong = read_keys(cls, section)
        for key, problem in wrong.items():
            raise HostError(str(document.fault(f"kward_host.{key} {problem}.", "kward_host", key)))
        if debugging():
            report(Diagnostic("Debugging: hooks and loading have no deadline.", level="notice"))
            return replace(settings, hook_timeout_seconds=_FOR_EVER, load_timeout_seconds=_FOR_EVER)
        return settings
