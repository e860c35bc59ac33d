"""The JSON Schemas of `config.json` and of a workspace's `.kward/hooks.json`.

They describe what reads without a diagnostic. The readers forgive more, such as a number in quotes.
"""

from typing import Any

from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema

from kward_host.backends.mcp import ServerKeys
from kward_host.base.config import Settings, Text
from kward_host.dialects.fields import REMARK_KEYS
from kward_host.dialects.kward.entries import TYPES, CommonKeys
from kward_host.pipeline.catalog import KWARD_EVENTS
from kward_host.pipeline.permissions import PolicyKeys, RuleKeys
from kward_host.rules import RULES

from .payloads import match_keys

Schema = dict[str, Any]

_DRAFT = "http://json-schema.org/draft-07/schema#"  # The newest that editors agree on.
_SWITCH: Schema = {"type": "boolean"}


class _ForEditors(GenerateJsonSchema):
    """Draft 7. None stands for a key that is left out, so it is neither offered nor shown as a default."""

    def nullable_schema(self, schema: Any) -> Schema:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: Any) -> Schema:
        return {key: value for key, value in super().default_schema(schema).items() if value is not None}

    def tuple_schema(self, schema: Any) -> Schema:
        return {key.replace("prefixItems", "items"): value for key, value in super().tuple_schema(schema).items()}

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _of(model: Any) -> Schema:
    return TypeAdapter(model).json_schema(ref_template="#/definitions/{model}", schema_generator=_ForEditors)


def _keys(model: Any) -> Schema:
    return _of(model)["properties"]


def config() -> Schema:
    """Other keys are Kward's own, so they are allowed."""
    sections = {
        "hooks": _hooks(),
        "plugins": {"type": "object", "additionalProperties": {"type": "object"}},
        "transports": {"type": "object", "additionalProperties": _open({"workspace": _of(Text)})},
        "permissions": _closed(_keys(PolicyKeys)),
        "mcpServers": {"type": "object", "additionalProperties": _open(_keys(ServerKeys))},
        "sessions": _open({"auto_resume": _SWITCH}),
        "kward_host": _closed({**_keys(Settings), "rules": _rules()}),
    }
    return _document("config.json of Kward and kward-host", _open(sections), RuleKeys=_closed(_keys(RuleKeys)))


def workspace_hooks() -> Schema:
    remarks: Schema = {key: {} for key in REMARK_KEYS}
    return _document("A workspace's .kward/hooks.json", _closed({"hooks": _hooks(), **remarks}))


def _document(title: str, body: Schema, **definitions: Schema) -> Schema:
    entry = {"$ref": "#/definitions/entry"}
    match = {
        "type": "object",
        "properties": {key: {} for key in match_keys()},
        "additionalProperties": _doubtful("No event of Kward's has this selector or field."),
    }
    definitions |= {"entries": {"if": {"type": "array"}, "then": {"items": entry}, "else": entry}}
    return {"$schema": _DRAFT, "title": title, **body, "definitions": definitions | {"entry": _entry(), "match": match}}


def _hooks() -> Schema:
    listed = {"$ref": "#/definitions/entries"}
    return {
        "type": "object",
        "properties": {event.name: listed for event in KWARD_EVENTS},
        "additionalProperties": {"allOf": [listed], **_doubtful("Only a program that embeds the host sends this.")},
    }


def _entry() -> Schema:
    common = _keys(CommonKeys)
    common["type"]["enum"] = list(TYPES)
    common["match"] = {"$ref": "#/definitions/match"}
    properties, by_type = dict(common), []
    for kind, model in TYPES.items():
        own = _of(model)
        properties |= own["properties"]
        is_this_kind = {"properties": {"type": {"const": kind}}, "required": [] if kind == "command" else ["type"]}
        keys = {"propertyNames": {"enum": [*common, *own["properties"]]}, "required": own["required"]}
        by_type.append({"if": is_this_kind, "then": keys})
    return {"type": ["string", "object"], "pattern": r"\S", "properties": properties, "allOf": by_type}


def _rules() -> Schema:
    options = {
        name: {
            "description": rule.SUMMARY,
            "anyOf": [_SWITCH, _closed({option: _of(Text | list[Text]) for option in rule.OPTIONS})],
        }
        for name, rule in RULES.items()
    }
    return {"anyOf": [{"type": "array", "items": {"enum": list(RULES)}}, _closed(options)]}


def _open(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}


def _closed(properties: Schema) -> Schema:
    return _open(properties) | {"additionalProperties": False}


def _doubtful(reason: str) -> Schema:
    """Valid, since an embedder has events of its own. VS Code's language server still marks it."""
    return {"deprecationMessage": f"{reason} Is it misspelt?"}
