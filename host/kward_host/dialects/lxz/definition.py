"""One LXZ hook definition, checked."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any
from unicodedata import normalize

from kward_host.base.config import Document
from kward_host.base.errors import HostError
from kward_host.base.spelling import nearest, suggest
from kward_host.base.values import EMPTY, freeze
from kward_host.dialects.fields import Fields, args_in, headers_in, optional_text_in, text_in, unknown_keys, url_in

KWARD_EVENTS = {
    "BeforeToolCall": "tool_call_before",
    "AfterToolCall": "tool_call_after",
    "BeforeFileWrite": "file_change_before",
    "BeforeCommit": "git_commit_before",
}
_REQUIRED = ("name", "event", "command", "args", "enabled", "timeout_secs")
# Each kind of handler, with the keys inside it.
_HANDLERS = {
    "Command": (),
    "Http": ("url", "headers"),
    "Prompt": ("prompt", "model"),
    "Mcp": ("server", "tool", "arguments"),
}
_REFUSED = {
    "Agent": 'its "handler" is Agent, which LXZ does not allow. Use Prompt, or set "enabled" to false.',
    "PluginCommand": 'its "handler" is PluginCommand, which only LXZ itself may generate. Use Command.',
}
_SHORTEST_SECONDS = 1


@dataclass(frozen=True)
class Definition:
    """The content of one hook file."""

    name: str
    event: str
    enabled: bool
    seconds: float
    argv: tuple[str, ...]
    kind: str
    options: Fields  # Those inside `handler`.
    unread: tuple[str, ...]  # A sentence for each part that has no effect.

    @classmethod
    def read(cls, fields: Any) -> Definition:
        """Raises ValueError, which names the field."""
        if not isinstance(fields, dict):
            raise ValueError("it must be an object.")
        missing = [key for key in _REQUIRED if key not in fields]
        if missing:
            raise ValueError(f"it lacks {', '.join(map(json.dumps, missing))}. Only handler may be left out.")
        name, event, enabled = text_in(fields, "name"), text_in(fields, "event"), fields["enabled"]
        # LXZ has events whose names are not published, so only a near miss is certainly a mistake.
        meant = None if event in KWARD_EVENTS else nearest(normalize("NFKC", event), KWARD_EVENTS, cutoff=0.9)
        if meant:
            raise ValueError(f'its "event" is {event!r}, and names must be exact. Did you mean {meant}?')
        if not isinstance(enabled, bool):
            raise ValueError('its "enabled" must be true or false, without quotes.')
        seconds = fields["timeout_secs"]
        if type(seconds) not in (int, float) or seconds < 0:
            raise ValueError('its "timeout_secs" must be a number of seconds, without quotes.')
        kind, options = _handler(fields.get("handler", "Command"), enabled)
        args = args_in(fields)
        argv = (text_in(fields, "command"), *args) if kind == "Command" else ()
        return cls(name, event, enabled, max(_SHORTEST_SECONDS, seconds), argv, kind, options, _unread(fields, kind))

    @classmethod
    def of(cls, document: Document) -> Definition:
        """Raises HostError."""
        try:
            return cls.read(document.values)
        except ValueError as error:
            raise HostError(f"{document.name}: this LXZ hook cannot be used: {error}") from None


def _handler(given: Any, enabled: bool) -> tuple[str, Fields]:
    if isinstance(given, str):
        given = {given: EMPTY}
    if not (isinstance(given, dict) and len(given) == 1 and isinstance(next(iter(given.values())), dict)):
        raise ValueError('its "handler" must be "Command", or an object with one key, as in {"Http": {"url": "..."}}.')
    [(kind, inner)] = given.items()
    if kind == "Agent" and not enabled:
        return kind, EMPTY
    if kind not in _HANDLERS:
        unknown = f'its "handler" {kind} is none of {", ".join(_HANDLERS)}.{suggest(kind, _HANDLERS)}'
        raise ValueError(_REFUSED.get(kind, unknown))
    try:
        return kind, _options(kind, inner)
    except ValueError as error:
        raise ValueError(f'in its "handler" {kind}, {error}') from None


def _unread(fields: Fields, kind: str) -> tuple[str, ...]:
    inner = fields["handler"][kind] if isinstance(fields.get("handler"), dict) else EMPTY
    notes = unknown_keys(fields, (*_REQUIRED, "handler"))
    notes += unknown_keys(inner, _HANDLERS.get(kind, ()), f"its {kind} handler's")
    if kind != "Command" and (fields["command"] or fields["args"]):
        notes.append(f"its command does not run, since its handler is {kind}.")
    return tuple(notes)


def _options(kind: str, inner: Fields) -> Fields:
    if kind == "Http":
        return {"url": url_in(inner), "headers": headers_in(inner)}
    if kind == "Prompt":
        return {"prompt": text_in(inner, "prompt"), "model": optional_text_in(inner, "model")}
    if kind == "Mcp":
        return {"server": text_in(inner, "server"), "tool": text_in(inner, "tool"), "input": _arguments(inner)}
    return EMPTY


def _arguments(inner: Fields) -> Any:
    try:
        arguments = freeze(json.loads("{}" if inner.get("arguments") in (None, "") else inner["arguments"]))
    except (TypeError, ValueError, RecursionError):
        arguments = None
    if not isinstance(arguments, dict):
        raise ValueError('"arguments" must be a JSON object inside a string, as in "{\\"strict\\": true}".')
    return arguments
