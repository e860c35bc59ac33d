"""Messages, tool calls and a turn's events as Kward's RPC spells them."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kward_host.agent.texts import function_of, text_of
from kward_host.agent.tools.offer import AgentTool
from kward_host.base.values import freeze, to_list, to_text
from kward_host.frontends.shared.remote.turns import Json, present
from kward_host.pipeline.tools.tool_calls import SHELL_SECONDS

_WIRE_NAMES = {"read_file": "read", "write_file": "write", "edit_file": "edit", "run_shell_command": "bash"}
# Kward's protocol derives `isError` from the text, which is all that a saved session or a plugin's chat has.
_ERRORS = ("Error:", "Declined:", "Cancelled.")


def camel(value: Any) -> Any:
    """With its keys in camel case, at every depth."""
    if isinstance(value, dict):
        return {_camel(key): camel(item) for key, item in value.items()}
    return [camel(item) for item in value] if isinstance(value, list) else value


def _camel(name: str) -> str:
    return re.sub(r"(?<=[^_])_([a-z])", lambda found: found[1].upper(), name)


def wire_tool(name: str, arguments: Mapping[str, Any]) -> Json:
    if name == "run_shell_command":
        arguments = {"command": arguments.get("command"), "timeout": arguments.get("timeout_seconds") or SHELL_SECONDS}
    return {"toolName": _WIRE_NAMES.get(name, name), "args": camel(dict(arguments))}


def _call(call: Any, *, raw: bool = False) -> Json:
    name, arguments = function_of(call)
    try:
        arguments = freeze(json.loads(arguments)) if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        arguments = None
    arguments = arguments if isinstance(arguments, dict) else {}
    fields = {"toolName": name, "args": arguments} if raw else wire_tool(name, arguments)
    return {"toolCallId": call.get("id") if isinstance(call, dict) else None, **fields}


def _changes(call: Json, text: str) -> Json:
    if call.get("toolName") not in ("write", "edit") or text.startswith(_ERRORS):
        return {}
    diff = text[text.index("\n--- ") + 1 :] if "\n--- " in text else None
    return present(diff=diff, changedFiles=to_list(call["args"].get("path")) or None)


def session_event(kind: str, payload: Mapping[str, Any], offered: Iterable[AgentTool]) -> tuple[str, Json]:
    if not kind.startswith("tool_"):
        return _camel(kind), dict(payload) if kind == "assistant_message" else present(**camel(dict(payload)))
    call, text = _call(payload["tool_call"]), payload.get("content", "")
    name, _ = function_of(payload["tool_call"])
    fields = call | present(metadata=next((tool.metadata for tool in offered if tool.name == name), None))
    if kind == "tool_update":
        fields |= {"delta": {"content": text}, "elapsedMs": payload["elapsed_ms"]}
    elif kind == "tool_result":
        result = {"content": text, "isError": text.startswith(_ERRORS), "images": [], **_changes(call, text)}
        fields |= {"content": text, "result": result}
    return _camel(kind), fields


def chat_event(kind: str, payload: Mapping[str, Any]) -> tuple[str, Json] | None:
    match kind:
        case "assistant_message":
            return "assistantMessage", {"message": next(iter(messages([payload.get("message")])), None)}
        case "tool_call":
            return "toolCall", _call(payload.get("tool_call"), raw=True)
        case "tool_result":
            call, text = _call(payload.get("tool_call"), raw=True), to_text(payload.get("content"))
            del call["args"]
            return "toolResult", call | {"result": {"content": text, "isError": text.startswith(_ERRORS)}}
        case "reasoning_delta" | "reasoning_boundary" | "assistant_delta" | "model_retry" | "answer":
            return _camel(kind), present(**camel(dict(payload)))
    return None


def messages(stored: Iterable[Any]) -> list[Json]:
    calls: dict[str, Json] = {}
    found: list[Json] = []
    for message in stored:
        role = message.get("role") if isinstance(message, dict) else None
        if role in ("user", "assistant"):
            made = [_call(call) for call in to_list(message.get("tool_calls"))]
            calls |= {to_text(call["toolCallId"]): call for call in made}
            found.append({"role": role, "content": list(_parts(message, made))})
        elif role == "tool":
            found.append(_tool_result(message, calls.get(to_text(message.get("tool_call_id")), {})))
        elif role == "compactionSummary":
            found.append(present(role=role, summary=text_of(message), tokensBefore=message.get("tokens_before")))
    return found


def _parts(message: Mapping[str, Any], calls: list[Json]) -> Iterator[Json]:
    thinking = message.get("reasoning_summary")
    if thinking:
        yield {"type": "thinking", "thinking": thinking}
    shown = message.get("display_content")
    if shown:
        yield {"type": "text", "text": to_text(shown)}
    for part in to_list(message.get("content")):
        if isinstance(part, dict) and part.get("type") == "image":
            yield present(type="image", data=part.get("data"), mimeType=part.get("media_type"), alt=part.get("alt"))
        elif not shown and (text := to_text(part.get("text") if isinstance(part, dict) else part)):
            yield {"type": "text", "text": text}
    for call in calls:
        yield {"type": "toolCall", "id": call["toolCallId"], "name": call["toolName"], "arguments": call["args"]}


def _tool_result(message: Mapping[str, Any], call: Json) -> Json:
    text, name = text_of(message), to_text(message.get("name"))
    return present(
        role="toolResult",
        toolCallId=message.get("tool_call_id"),
        toolName=_WIRE_NAMES.get(name, name),
        isError=text.startswith(_ERRORS),
        content=[{"type": "text", "text": text}],
        details=_changes(call, text) or None,
    )
