"""Kward's messages and tools as pydantic-ai's, and back."""

from __future__ import annotations

import base64
import json
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from pydantic_ai import messages as ai
from pydantic_ai.tools import ToolDefinition

from kward_host.backends.model_types import Message, ModelName, tool_message
from kward_host.base.values import thaw, to_list, to_text, valid_text

_NO_RESULT = "Error: this call was interrupted. It may or may not have taken effect."
_SUMMARY_LEAD = "The conversation so far, summarised:\n\n"


def to_model(messages: Iterable[Message]) -> list[ai.ModelMessage]:
    """Providers refuse a call with no result and a result with no call, so those are repaired. Raises ValueError."""
    history: list[ai.ModelMessage] = []
    waiting: dict[str, str] = {}  # The names of the calls that have no result yet, by id.

    def close_calls() -> None:
        history.extend(ai.ModelRequest([ai.ToolReturnPart(waiting[key], _NO_RESULT, key)]) for key in waiting)
        waiting.clear()

    for message in messages:
        role = message.get("role") if isinstance(message, dict) else None
        if role == "tool":
            key = to_text(message.get("tool_call_id"))
            name = waiting.pop(key, None)
            if name:
                history.append(ai.ModelRequest([ai.ToolReturnPart(name, to_text(message.get("content")), key)]))
            continue
        close_calls()
        if role != "assistant":
            history.append(ai.ModelRequest([_request_part(role, message)]))
        elif (response := _response(message)).parts:
            history.append(response)
            waiting |= {call.tool_call_id: call.tool_name for call in response.tool_calls}
    close_calls()
    return history


def rebuilt(messages: Iterable[Message], originals: Iterable[ai.ModelMessage]) -> list[ai.ModelMessage]:
    """As `to_model`, but what is unchanged keeps what Kward's shapes cannot hold, such as signed reasoning."""

    def essence(message: ai.ModelMessage) -> str:
        keys = ("role", "content", "tool_calls", "tool_call_id")
        return repr([[each.get(key) for key in keys] for each in from_model([message])])

    known: dict[str, ai.ModelMessage] = {}
    for original in originals:
        pieces = [ai.ModelRequest([part]) for part in original.parts] if isinstance(original, ai.ModelRequest) else None
        known |= {essence(piece): piece for piece in ([original] if pieces is None else pieces)}
    return [known.get(essence(each), each) for each in to_model(messages)]


def _request_part(role: Any, message: Message) -> ai.ModelRequestPart:
    if role in ("system", "developer"):
        return ai.SystemPromptPart(to_text(message.get("content")))
    if role == "user":
        return ai.UserPromptPart(to_prompt(message.get("content")))
    if role == "compactionSummary":
        return ai.UserPromptPart(_SUMMARY_LEAD + to_text(message.get("summary")))
    raise ValueError("each message must be an object whose role is system, user, assistant or tool")


def to_prompt(content: Any) -> str | list[ai.UserContent]:
    if not isinstance(content, list):
        return to_text(content)
    return [
        ai.BinaryContent(base64.b64decode(to_text(part.get("data"))), media_type=to_text(part.get("media_type")))
        if isinstance(part, dict) and part.get("type") == "image"
        else to_text(part.get("text") if isinstance(part, dict) else part)
        for part in content
    ]


def _response(message: Message) -> ai.ModelResponse:
    text = to_text(message.get("content"))
    parts: list[ai.ModelResponsePart] = [ai.TextPart(text)] if text else []
    for call in to_list(message.get("tool_calls")):
        function = _function_of(call)
        parts.append(
            ai.ToolCallPart(to_text(function["name"]), thaw(function.get("arguments")), to_text(call.get("id")))
        )
    return ai.ModelResponse(parts)


def _function_of(entry: Any) -> Message:
    function = entry.get("function") if isinstance(entry, dict) else None
    if not (isinstance(function, dict) and function.get("name")):
        raise ValueError('each tool and tool call must be an object with a "function" that has a "name"')
    return function


def to_definition(tool: Message) -> ToolDefinition:
    """Raises ValueError."""
    function = _function_of(tool)
    return ToolDefinition(
        name=to_text(function["name"]),
        description=to_text(function.get("description")),
        parameters_json_schema=thaw(function.get("parameters") or {"type": "object", "properties": {}}),
        metadata=thaw(tool.get("metadata")),
        strict=False,
    )


def from_definition(tool: ToolDefinition) -> dict[str, Any]:
    function = {"name": tool.name, "description": tool.description or "", "parameters": tool.parameters_json_schema}
    ours = tool.metadata if tool.metadata and "displayName" in tool.metadata else None
    return {
        "type": "function",
        "function": function,
        "metadata": ours or {"source": "builtin", "displayName": tool.name},
    }


def from_model(history: Sequence[ai.ModelMessage]) -> Iterator[dict[str, Any]]:
    for message in history:
        if isinstance(message, ai.ModelResponse):
            yield from_response(message, ModelName(message.provider_name or "", message.model_name or ""))
            continue
        for part in message.parts:
            if isinstance(part, ai.SystemPromptPart):
                yield {"role": "system", "content": part.content}
            elif isinstance(part, ai.UserPromptPart):
                yield {"role": "user", "content": from_prompt(part.content)}
            elif isinstance(part, ai.ToolReturnPart):
                yield tool_message(part.tool_call_id, part.tool_name, part.model_response_str())
            elif isinstance(part, ai.RetryPromptPart) and part.tool_name:
                yield tool_message(part.tool_call_id, part.tool_name, f"Error: {part.model_response()}")
            elif isinstance(part, ai.RetryPromptPart):
                yield {"role": "user", "content": part.model_response()}


def from_prompt(content: str | Sequence[ai.UserContent] | None) -> str | list[dict[str, Any]]:
    if isinstance(content, str | None):
        return content or ""
    return [
        {"type": "image", "media_type": part.media_type, "data": part.base64}
        if isinstance(part, ai.BinaryContent) and part.is_image
        else {"type": "text", "text": part if isinstance(part, str) else _describe(part)}
        for part in content
    ]


def _describe(part: object) -> str:
    return part.content if isinstance(part, ai.TextContent) else f"[{getattr(part, 'url', type(part).__name__)}]"


def repaired(response: ai.ModelResponse) -> ai.ModelResponse:
    """Returns it with valid text, and with a name and a unique id for each call, or providers would refuse it."""
    parts, ids = [], set()
    part: Any
    for part in response.parts:
        if part.part_kind == "tool-call":
            call_id = f"call_{os.urandom(12).hex()}" if part.tool_call_id in ids else valid_text(part.tool_call_id)
            arguments = valid_text(part.args) if isinstance(part.args, str) else part.args
            part = replace(
                part, tool_name=valid_text(part.tool_name) or "unnamed", args=arguments, tool_call_id=call_id
            )
            ids.add(call_id)
        elif isinstance(part, ai.TextPart | ai.ThinkingPart):
            part = replace(part, content=valid_text(part.content))
        parts.append(part)
    return response if parts == response.parts else replace(response, parts=parts)


def from_response(response: ai.ModelResponse, name: ModelName) -> dict[str, Any]:
    message: dict[str, Any] = {"role": "assistant", "content": response.text}
    message |= {"provider": name.provider, "model": name.model}
    used = response.usage
    if used.total_tokens:
        kinds = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens", "total_tokens")
        message["usage"] = {kind: getattr(used, kind) for kind in kinds}
    if response.thinking:
        message["reasoning_summary"] = response.thinking
    if response.tool_calls:
        message["tool_calls"] = [from_call(call) for call in response.tool_calls]
    return message


def from_call(call: ai.ToolCallPart) -> dict[str, Any]:
    arguments = call.args if isinstance(call.args, str) else json.dumps(call.args or {})
    return {"id": call.tool_call_id, "type": "function", "function": {"name": call.tool_name, "arguments": arguments}}
