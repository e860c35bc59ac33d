"""The JSON Schemas of `config.json` and of a workspace's `.kward/hooks.json`.

They describe what reads without a diagnostic. The readers forgive more, such as a number in quotes.
"""

from dataclasses import MISSING, fields
from itertools import count
from typing import Any

from kward_host.base import config as settings
from kward_host.dialects.fields import REMARK_KEYS
from kward_host.dialects.kward import entries
from kward_host.pipeline import permissions
from kward_host.pipeline.catalog import KWARD_EVENTS, POLICIES
from kward_host.rules import RULES

from .payloads import match_keys

Schema = dict[str, Any]

_DRAFT = "http://json-schema.org/draft-07/schema#"  # The newest that editors agree on.
_TEXT: Schema = {"type": "string", "pattern": r"\S"}
_TEXTS: Schema = {"type": "array", "items": _TEXT}
_SWITCH: Schema = {"type": "boolean"}
_OBJECT: Schema = {"type": "object"}
_SECONDS: Schema = {"type": "number", "exclusiveMinimum": 0}
_VARIABLES: Schema = {"type": "object", "additionalProperties": {"type": ["string", "number", "boolean"]}}
_TOOL_TARGET: Schema = {
    "type": "array",
    "items": [_TEXT, {"type": "object", "additionalProperties": _TEXT}],
    "minItems": 2,
    "maxItems": 2,
}

# By the annotation in `Settings`, or by the setting's name where that says too little.
_SETTING_TYPES: dict[str, Schema] = {
    "str | None": _TEXT,
    "bool": _SWITCH,
    "bool | None": _SWITCH,
    "tuple[str, ...]": _TEXTS,
    "float": _SECONDS,
    "int": {"type": "integer"},
    "tools": {"type": "object", "additionalProperties": {"anyOf": [_TEXT, _TOOL_TARGET]}},
}
_ENTRY_KEYS: dict[str, Schema] = {
    **dict.fromkeys(("id", "command", "prompt", "model", "server", "tool"), _TEXT),
    **dict.fromkeys(entries._SWITCHES, _SWITCH),
    **dict.fromkeys(("env", "headers"), _VARIABLES),
    "type": {"enum": list(entries._OWN_KEYS), "default": "command"},
    "description": {"type": "string"},
    "order": {"type": "integer", "description": "Lower runs first."},
    "match": {"$ref": "#/definitions/match"},
    "failure_policy": {"enum": list(POLICIES), "description": "What a failure counts as. Say deny for a guard."},
    "timeout_seconds": _SECONDS,
    "url": {"type": "string", "pattern": "^https?://"},
    "input": _OBJECT,
}
_NEEDED_KEYS = {"mcp_tool": ["server", "tool"]}  # Any other type needs the first of its own keys.


def config() -> Schema:
    """Other keys are Kward's own, so they are allowed."""
    sections = {
        "hooks": _hooks(),
        "plugins": {"type": "object", "additionalProperties": _OBJECT},
        "transports": {"type": "object", "additionalProperties": _open({"workspace": _TEXT})},
        "permissions": _permissions(),
        "mcpServers": {"type": "object", "additionalProperties": _mcp_server()},
        "sessions": _open({"auto_resume": _SWITCH}),
        "kward_host": _closed({**_settings(), "rules": _rules()}),
    }
    return _document("config.json of Kward and kward-host", _open(sections))


def workspace_hooks() -> Schema:
    remarks: Schema = {key: {} for key in REMARK_KEYS}
    return _document("A workspace's .kward/hooks.json", _closed({"hooks": _hooks(), **remarks}))


def _document(title: str, body: Schema) -> Schema:
    entry = {"$ref": "#/definitions/entry"}
    match = {
        "type": "object",
        "properties": {key: {} for key in match_keys()},
        "additionalProperties": _doubtful("No event of Kward's has this selector or field."),
    }
    definitions = {"entries": {"if": {"type": "array"}, "then": {"items": entry}, "else": entry}}
    return {"$schema": _DRAFT, "title": title, **body, "definitions": definitions | {"entry": _entry(), "match": match}}


def _hooks() -> Schema:
    listed = {"$ref": "#/definitions/entries"}
    return {
        "type": "object",
        "properties": {event.name: listed for event in KWARD_EVENTS},
        "additionalProperties": {"allOf": [listed], **_doubtful("Only a program that embeds the host sends this.")},
    }


def _entry() -> Schema:
    common = [*entries._COMMON_KEYS, *entries._SWITCHES]
    by_type = []
    for kind, own in entries._OWN_KEYS.items():
        is_this_kind: Schema = {
            "properties": {"type": {"const": kind}},
            "required": [] if kind == "command" else ["type"],
        }
        keys = {"propertyNames": {"enum": [*common, *own]}, "required": _NEEDED_KEYS.get(kind, [own[0]])}
        by_type.append({"if": is_this_kind, "then": keys})
    names = [*common, *(key for own in entries._OWN_KEYS.values() for key in own)]
    properties = {name: _ENTRY_KEYS[name] for name in names}
    return {"type": ["string", "object"], "pattern": r"\S", "properties": properties, "allOf": by_type}


def _settings() -> Schema:
    schemas = {}
    for field in fields(settings.Settings):
        holds, wanted = settings._RULES[field.name]
        schema = (_SETTING_TYPES.get(field.name) or _SETTING_TYPES[str(field.type)]) | {"description": wanted}
        if field.type == "int":
            schema["minimum"] = next(number for number in count() if holds(number))
        if field.default not in (None, MISSING):
            schema["default"] = field.default
        schemas[field.name] = schema
    return schemas


def _rules() -> Schema:
    options = {
        name: {
            "description": rule.SUMMARY,
            "anyOf": [_SWITCH, _closed({option: {"anyOf": [_TEXT, _TEXTS]} for option in rule.OPTIONS})],
        }
        for name, rule in RULES.items()
    }
    return {"anyOf": [{"type": "array", "items": {"enum": list(RULES)}}, _closed(options)]}


def _permissions() -> Schema:
    rules = {"type": "array", "items": _closed(dict.fromkeys(permissions._RULE_KEYS, _TEXT))}
    modes = {"enum": ["ask", "workspace-write", "read-only", "deny-by-default"]}
    return _closed(
        {"enabled": _SWITCH, "mode": modes, "write_scopes": _TEXTS, "deny": rules, "ask": rules, "allow": rules}
    )


def _mcp_server() -> Schema:
    keys = {"command": _TEXT, "args": {"type": "array"}, "env": _VARIABLES, "enabled": _SWITCH}
    ignored = {key: {"type": "string"} for key in ("type", "description")}
    return _open({**keys, "timeout_seconds": _SECONDS, **ignored})


def _open(properties: Schema) -> Schema:
    return {"type": "object", "properties": properties}


def _closed(properties: Schema) -> Schema:
    return _open(properties) | {"additionalProperties": False}


def _doubtful(reason: str) -> Schema:
    """Valid, since an embedder has events of its own. VS Code's language server still marks it."""
    return {"deprecationMessage": f"{reason} Is it misspelt?"}
