"""The arguments of a typed command or an action, from shell-style text or from an object."""

from __future__ import annotations

import json
import re
from collections import deque
from collections.abc import Mapping
from typing import Any

from kward_host.base.errors import UsageError
from kward_host.base.spelling import suggest
from kward_host.base.values import freeze, to_text
from kward_host.patterns import split_words
from kward_host.plugins.calls.schemas import FurtherKeywords, Schema, argument_schema, check_object

_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}
_DIGITS = r"[0-9]+(?:_[0-9]+)*"
_INTEGER = rf"\s*[-+]?{_DIGITS}\s*"
_NUMBER = rf"\s*[-+]?(?:{_DIGITS}(?:\.{_DIGITS})?|\.{_DIGITS})(?:[eE][-+]?{_DIGITS})?\s*"


class Arguments:
    """The schema of one command or action, and the reader of its arguments."""

    def __init__(self, label: str, schema: Any, positionals: Any = None, *, has_a_model: bool = False) -> None:
        """Raises ValueError for a wrong schema. With `has_a_model`, pydantic enforces what Kward does not."""
        self._label = label
        self.schema: Schema = freeze(argument_schema(label, schema))
        self.further = None if has_a_model else FurtherKeywords(label, self.schema)
        self._properties: Mapping[str, Schema] = self.schema["properties"]
        if not isinstance(positionals, list | None):
            raise ValueError(f"{label} positionals must be an array")
        self.positionals = [to_text(name) for name in positionals or ()]
        unknown = [name for name in self.positionals if name not in self._properties]
        if unknown:
            raise ValueError(f"{label} has unknown positional properties: {', '.join(unknown)}")
        if len(set(self.positionals)) < len(self.positionals):
            raise ValueError(f"{label} has duplicate positional properties")
        if any(self._properties[name]["type"] == "array" for name in self.positionals[:-1]):
            raise ValueError(f"{label} array positional must be last")

    def read(self, given: Any) -> Any:
        """The checked values, frozen. Raises UsageError."""
        if not isinstance(given, str | Mapping | None):
            raise self._refusal("arguments must be shell-style text or an object")
        try:
            values = freeze(self._read_words(deque(split_words(given))) if isinstance(given, str) else given or {})
        except ValueError as error:
            raise self._refusal(f"arguments are invalid: {error}") from None
        try:
            values = freeze(check_object(self._label, values, self.schema))
            if self.further:
                self.further.check(values)
        except ValueError as error:
            raise UsageError(str(error)) from None
        return values

    def _read_words(self, words: deque[str]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        loose: deque[str] = deque()
        while words and (word := words.popleft()) != "--":
            if word.startswith("--"):
                self._read_option(word[2:], words, values)
            else:
                loose.append(word)
        loose += words
        for name in [name for name in self.positionals if name not in values]:
            while loose and (name not in values or self._properties[name]["type"] == "array"):
                self._set(values, name, loose.popleft())
        if loose:
            raise self._refusal(f"has unexpected positional argument: {loose[0]}")
        return values

    def _read_option(self, text: str, words: deque[str], values: dict[str, Any]) -> None:
        option, has_value, value = text.partition("=")
        name = self._property_of(option)
        if name is None:
            name = self._property_of(option.removeprefix("no-"))
            if name is None:
                hint = suggest(f"--{option}", map(flag_of, self._properties))
                raise self._refusal(f"has unknown option --{option}" + (f".{hint}" if hint else ""))
            if self._properties[name]["type"] != "boolean":
                raise self._refusal(f"option --{option} is only valid for booleans")
            if has_value:
                raise self._refusal(f"option --{option} does not accept a value")
            value = "false"
        elif not has_value and self._properties[name]["type"] == "boolean":
            value = words.popleft() if words and words[0].lower() in _BOOLEANS else "true"
        elif not has_value:
            if not words:
                raise self._refusal(f"option --{option} requires a value")
            value = words.popleft()
        self._set(values, name, value)

    def _property_of(self, option: str) -> str | None:
        return next((name for name in self._properties if option in (name, name.replace("_", "-"))), None)

    def _set(self, values: dict[str, Any], name: str, text: str) -> None:
        rule = self._properties[name]
        if rule["type"] == "array":
            values.setdefault(name, []).append(self._convert(name, text, rule["items"]["type"]))
        elif name in values:
            raise self._refusal(f"option {flag_of(name)} may only be provided once")
        else:
            values[name] = self._convert(name, text, rule["type"])

    def _convert(self, name: str, text: str, kind: str) -> Any:
        try:
            if kind == "string":
                return text
            if kind == "boolean":
                return _BOOLEANS[text.lower()]
            if kind == "object":
                return freeze(json.loads(text))
            if re.fullmatch(_INTEGER if kind == "integer" else _NUMBER, text, re.ASCII):
                return freeze(int(text) if kind == "integer" else float(text))
        except (KeyError, ValueError, RecursionError):
            pass
        raise self._refusal(f"argument {name} must be {'a boolean' if kind == 'boolean' else kind}")

    def _refusal(self, problem: str) -> UsageError:
        return UsageError(f"{self._label} {problem}")


def flag_of(name: str) -> str:
    return "--" + name.replace("_", "-")
