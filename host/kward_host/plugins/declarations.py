"""Kward's checks on what a plugin declares. A ValueError here skips the plugin's file."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from kward_host.base.config import deadline, is_positive
from kward_host.base.values import freeze, to_integer, to_text
from kward_host.pipeline.catalog import GUARDING, POLICIES, Catalog, unknown_policy
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.selecting.selectors import Selector
from kward_host.plugins.calls.arguments import Arguments
from kward_host.plugins.calls.schemas import NAME, tool_schema
from kward_host.plugins.contracts import chat_capabilities, execution_profile, one_of, transport_capabilities
from kward_host.plugins.records import Action, Command, Extension, Handler, Record, StatusSource, Tool
from kward_host.plugins.services.storage import KEY
from kward_host.plugins.status import PRIORITIES

Fields = Mapping[str, Any]


def declare_hook(handler: Handler, fields: Fields, catalog: Catalog, count: int) -> Hook:
    event, path = _required(fields["event"], "Plugin hook event"), handler.plugin.path
    policy = catalog[event].failure_policy if fields["failure_policy"] is None else fields["failure_policy"]
    if policy not in POLICIES:
        raise ValueError(unknown_policy(policy))
    if not isinstance(fields["match"], dict | None):
        raise ValueError(f"Plugin hook {event} match must be an object of selectors, such as tool or command_regex")
    seconds = fields["timeout_seconds"]
    if seconds is not None and not is_positive(seconds):
        raise ValueError(f"Plugin hook {event} timeout_seconds must be a number above 0, not {seconds!r}")
    return Hook(
        id=to_text(f"{Path(path).name}:{event}:{count}") if fields["id"] is None else to_text(fields["id"]),
        lasting_id=f"{path}:{event}:line{handler.line}" if fields["id"] is None else None,
        event=event,
        order=_integer(fields, "order"),
        description=to_text(fields["description"]),
        failure_policy=policy,
        source=path,
        path=path,
        line=handler.line,
        selector=Selector(fields["match"], for_guard=policy in GUARDING) if fields["match"] else None,
        runner=handler.runtime.runner_for(handler.target, seconds and deadline(seconds)),
        target=handler.target,
        recheck=bool(fields["recheck"]),
        timeout_seconds=seconds,
    )


def _command(handler: Handler, fields: Fields) -> Command:
    name = _name(fields, "Plugin command")
    label, schema, positionals = f"Plugin command /{name}", fields["schema"], fields["positionals"]
    if schema is None and positionals:
        raise ValueError(f"{label} positionals require a schema")
    arguments = None if schema is None else Arguments(label, schema, positionals, has_a_model="has_a_model" in fields)
    return Command(name, to_text(fields["description"]), to_text(fields["argument_hint"]), arguments, handler)


def _action(handler: Handler, fields: Fields) -> Action:
    action_id = f"{_identity(handler, 'Plugin actions')}/{_name(fields, 'Plugin action')}"
    label = f"Plugin action {action_id}"
    return Action(
        action_id,
        _description(fields, label),
        Arguments(label, fields["schema"], has_a_model="has_a_model" in fields),
        handler,
    )


def _tool(handler: Handler, fields: Fields) -> Tool:
    name = _name(fields, "Plugin tool")
    label = f"Plugin tool {name}"
    return Tool(name, _description(fields, label), freeze(tool_schema(label, fields["schema"])), handler)


def _status(handler: Handler, fields: Fields) -> StatusSource:
    status_id = f"{_identity(handler, 'Plugin status contributions')}/{_name(fields, 'Plugin status')}"
    priority = one_of(fields["priority"], PRIORITIES, "plugin status priority")
    return StatusSource(status_id, _integer(fields, "order"), priority, handler)


def _footer(handler: Handler, _fields: Fields) -> StatusSource:
    path = Path(handler.plugin.path)
    stem = path.parent.name if path.stem == "plugin" else path.stem
    return StatusSource(
        f"{handler.plugin.id}/footer" if handler.plugin.id else f"legacy/{stem}", 100, "normal", handler
    )


def _lifecycle(handler: Handler, _fields: Fields) -> Handler:
    _identity(handler, "Plugin lifecycle callbacks")
    return handler


def _interactive_command(handler: Handler, fields: Fields) -> Extension:
    try:
        fps = float(fields["fps"] or 0)
    except (TypeError, ValueError):
        raise ValueError(f"fps must be a number, not {to_text(fields['fps'])}") from None
    options = {key: to_text(fields[key]) for key in ("description", "argument_hint")}
    shape = {"rows": max(_integer(fields, "rows"), 1), "fps": min(max(fps, 1.0), 120.0)}
    return Extension(_name(fields, "Interactive command"), options | shape, handler)


def _tab_type(handler: Handler, fields: Fields) -> Extension:
    name = _name(fields, "Plugin tab type")
    options = {
        "id": _required(fields["id"], "Plugin tab type id"),
        "title": to_text(fields["title"]) or name.capitalize(),
        "singleton": fields["singleton"],
        "capabilities": chat_capabilities(fields["api"], fields["capabilities"]),
        **{key: fields[key] is True for key in ("rpc", "transport", "local", "transcript_events")},
    }
    return Extension(name, options, handler)


def _transport(handler: Handler, fields: Fields) -> Extension:
    profile, transport_id = fields["execution_profile"], _required(fields["id"], "Plugin transport id")
    if not KEY.fullmatch(transport_id):  # It names a folder.
        raise ValueError(f"Plugin transport id is invalid: {transport_id}. Write it as com.example.name")
    options = {
        "id": transport_id,
        "capabilities": transport_capabilities({} if fields["capabilities"] is None else fields["capabilities"]),
        "execution_profile": None if profile is None else execution_profile(profile),
    }
    return Extension(_name(fields, "Plugin transport"), options, handler)


def _startup_option(handler: Handler, fields: Fields) -> Extension:
    _identity(handler, "Plugin startup options")
    flag = to_text(fields["name"])
    if not re.fullmatch(f"--{NAME.pattern}", flag):
        raise ValueError(f"Plugin startup option is invalid: {flag}. Write it as --name")
    return Extension(flag, {"description": to_text(fields["description"])}, handler)


DECLARE: dict[str, Callable[[Handler, Fields], Record]] = {
    "command": _command,
    "action": _action,
    "tool": _tool,
    "status": _status,
    "footer": _footer,
    **dict.fromkeys(("prompt_context", "on_transcript_event"), lambda handler, _fields: handler),
    **dict.fromkeys(("on_start", "on_reload", "on_shutdown"), _lifecycle),
    "interactive_command": _interactive_command,
    "tab_type": _tab_type,
    "transport": _transport,
    "startup_option": _startup_option,
}


def _name(fields: Fields, what: str) -> str:
    name = to_text(fields["name"])
    if not NAME.fullmatch(name):
        raise ValueError(f"{what} name is invalid: {name}. Start with a letter or digit; then _ and - may follow too")
    return name


def _required(value: Any, what: str) -> str:
    text = to_text(value)
    if not text:
        raise ValueError(f"{what} is required")
    return text


def _description(fields: Fields, label: str) -> str:
    text = to_text(fields["description"])
    if not text.strip():
        raise ValueError(f"{label} requires a description")
    return text


def _integer(fields: Fields, key: str) -> int:
    try:
        return to_integer(fields[key])
    except ValueError as error:
        raise ValueError(f"{key} {error}") from None


def _identity(handler: Handler, what: str) -> str:
    if handler.plugin.id is None:
        raise ValueError(f"{what} require stable plugin identity. Give the plugin an id, a version and api 1")
    return handler.plugin.id
