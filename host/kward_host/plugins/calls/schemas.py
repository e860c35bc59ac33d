"""Arguments against their JSON Schema: first the part that Kward enforces, with its messages, and then the rest.

Every fault is a ValueError.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from kward_host.base.spelling import suggest
from kward_host.base.values import FrozenDict, FrozenList, to_text
from kward_host.patterns import Regexp

NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_-]*")

Schema = Mapping[str, Any]

_KWARDS_KEYWORDS = {"type", "enum", "default", "required", "items", "properties", "additionalProperties"}
_REMARKS = {
    "title",
    "description",
    "examples",
    "deprecated",
    "readOnly",
    "writeOnly",
    "$comment",
    "$schema",
    "$id",
    "$defs",
}

_SCALARS: dict[str, tuple[type, ...]] = {
    "string": (str,),
    "integer": (int,),
    "number": (int, float),
    "boolean": (bool,),
}
_TYPES: dict[str, tuple[type, ...]] = {**_SCALARS, "array": (list, FrozenList), "object": (dict, FrozenDict)}


def tool_schema(label: str, schema: Any) -> dict[str, Any]:
    """Made strict at the top. What its properties say is the model's business."""
    closed = _closed_object(label, schema, "schema requires")
    return closed | {
        "properties": dict(sorted(closed["properties"].items())),
        "required": sorted({*closed["required"]}),
    }


def argument_schema(label: str, schema: Any) -> dict[str, Any]:
    """With every type spelt out, and every default checked."""
    closed = _closed_object(label, schema, "requires")
    properties = {name: _property(label, name, rule) for name, rule in closed["properties"].items()}
    for name, rule in properties.items():
        if "default" in rule:
            check_value(label, name, rule["default"], rule)
    return closed | {"properties": properties}


def _closed_object(label: str, schema: Any, requires: str) -> dict[str, Any]:
    if not isinstance(schema, dict):
        raise ValueError(f"{label} schema must be an object")
    properties, required = schema.get("properties", {}), schema.get("required", [])
    if schema.get("type", "object") != "object":
        raise ValueError(f"{label} schema type must be object")
    if not isinstance(properties, dict):
        raise ValueError(f"{label} schema properties must be an object")
    if not isinstance(required, list):
        raise ValueError(f"{label} schema required must be an array")
    if schema.get("additionalProperties") is True:
        raise ValueError(f"{label} schema cannot allow additional properties")
    required = [to_text(name) for name in required]
    unknown = [name for name in required if name not in properties]
    if unknown:
        raise ValueError(f"{label} {requires} unknown properties: {', '.join(unknown)}")
    return {**schema, "type": "object", "properties": properties, "required": required, "additionalProperties": False}


def _property(label: str, name: str, rule: Any) -> dict[str, Any]:
    if not NAME.fullmatch(name):
        raise ValueError(f"{label} property name is invalid: {name}")
    typed = _typed(rule, f"{label} property {name}", "schema")
    if typed["type"] not in _TYPES:
        raise ValueError(f"{label} property {name} has unsupported type: {typed['type']}")
    if typed["type"] == "array":
        typed["items"] = _typed(typed.get("items", {}), f"{label} property {name}", "items schema")
        if typed["items"]["type"] not in _SCALARS:
            raise ValueError(f"{label} property {name} has unsupported array item type: {typed['items']['type']}")
    return argument_schema(label, typed) if typed["type"] == "object" else typed


def _typed(rule: Any, where: str, what: str) -> dict[str, Any]:
    if not isinstance(rule, dict):
        raise ValueError(f"{where} {what} must be an object")
    if not isinstance(rule.get("enum", []), list):
        raise ValueError(f"{where} enum must be an array")
    return {**rule, "type": to_text(rule.get("type", "string"))}


def check_object(label: str, values: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    """The values, with defaults filled in. Nothing is coerced."""
    properties = schema["properties"]
    for name in values:
        if name not in properties:
            raise ValueError(f"{label} has unknown argument: {name}")
    defaults = {name: rule["default"] for name, rule in properties.items() if "default" in rule and name not in values}
    values = {**values, **defaults}
    missing = [name for name in schema["required"] if name not in values]
    if missing:
        raise ValueError(f"{label} is missing required arguments: {', '.join(missing)}")
    return {name: check_value(label, name, value, properties[name]) for name, value in values.items()}


def check_value(label: str, name: str, value: Any, rule: Schema) -> Any:
    kind = rule["type"]
    if type(value) not in _TYPES[kind]:
        raise ValueError(f"{label} argument {name} must be {kind}")
    if kind == "array":
        value = [check_value(label, name, item, rule["items"]) for item in value]
    elif kind == "object":
        value = check_object(f"{label} argument {name}", value, rule)
    choices = rule.get("enum")
    if choices is not None and not any(value == c and isinstance(value, bool) == isinstance(c, bool) for c in choices):
        raise ValueError(f"{label} argument {name} must be one of: {', '.join(map(to_text, choices))}")
    return value


class FurtherKeywords:
    """The keywords that Kward passes over, such as `minimum`. Their library is imported only for a schema with some."""

    def __init__(self, label: str, schema: Schema) -> None:
        self._label = label
        self._validator = None
        self.unenforced: list[str] = []  # A sentence for each keyword that checks nothing.
        used = list(_further_keywords(schema))
        if not used:
            return
        from fractions import Fraction

        from jsonschema import Draft202012Validator as Validator
        from jsonschema import ValidationError, validators
        from referencing import Registry

        def search(_validator: object, pattern: str, value: object, _schema: object) -> Iterator[ValidationError]:
            if isinstance(value, str) and not Regexp(pattern).search(value):
                yield ValidationError(f"{value!r} does not match {pattern}")

        def divides(_validator: object, step: float, value: object, _schema: object) -> Iterator[ValidationError]:
            """As the numbers are written, since in binary 0.3 is no multiple of 0.1."""
            if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
                yield ValidationError(f"{value!r} is not a multiple of {step}")

        for wrong in Validator(Validator.META_SCHEMA).iter_errors(schema):
            self.unenforced.append(f"{label} is not checked against {wrong.json_path}, because {wrong.message}.")
            return
        known, formats = [*Validator.VALIDATORS, "then", "else", "minContains", "maxContains"], Validator.FORMAT_CHECKER
        for keyword, value in used:
            if keyword not in known:
                self.unenforced.append(f"{label} has the unknown keyword {keyword}.{suggest(keyword, known)}")
            elif keyword == "format" and value not in formats.checkers:
                self.unenforced.append(f"{label} is not checked against the format {value}. Write a pattern.")
        ours = validators.extend(Validator, {"pattern": search, "multipleOf": divides})  # type: ignore[no-untyped-call]
        self._validator = ours(schema, format_checker=formats, registry=Registry())  # It fetches no $ref.

    def check(self, values: Mapping[str, Any]) -> None:
        try:
            error = next(self._validator.iter_errors(values), None) if self._validator else None
        except Exception as fault:  # Such as a pattern that is invalid, or a $ref that leads nowhere.
            raise ValueError(f"{self._label} has a schema that cannot be applied: {fault}") from None
        if error:
            what = f"argument {error.path[0]} is" if error.path else "arguments are"
            raise ValueError(f"{self._label} {what} invalid: {error.message}")


def _further_keywords(rule: Schema) -> Iterator[tuple[str, Any]]:
    for keyword, value in rule.items():
        if keyword not in _KWARDS_KEYWORDS and keyword not in _REMARKS and not keyword.startswith("x-"):
            yield keyword, value
    inner = (
        rule["properties"].values() if rule["type"] == "object" else [rule["items"]] if rule["type"] == "array" else []
    )
    for each in inner:
        yield from _further_keywords(each)
