"""What a hook is sent: a Kward event, as Claude Code would have put it."""

from __future__ import annotations

import os
import re
from typing import Any

from kward_host.base.values import to_text
from kward_host.dialects.claude.events import VIA, from_claude, is_about_a_tool, matcher_subject
from kward_host.dialects.claude.tools import CLAUDE_TOOLS
from kward_host.dialects.fields import Fields
from kward_host.foreign import claude_code
from kward_host.foreign.results import result_text, with_text
from kward_host.pipeline.catalog import RESULT_FIELDS
from kward_host.pipeline.event import Event
from kward_host.pipeline.scope import Scope

_KWARD_SHELL_RESULT = re.compile(
    r"Exit status: -?\d+(?:\n\nSTDOUT:\n(?P<stdout>.*?))?(?:\n\nSTDERR:\n(?P<stderr>.*))?", re.DOTALL
)


def hook_inputs(name: str, event: Event, scope: Scope) -> list[dict[str, Any]]:
    """For a hook of the event `name`. Usually one: see `ToolNames.inputs`. Raises Failure.

    What Claude Code itself sent is passed on, changed only by earlier hooks.
    """
    native = scope.origin.native if from_claude(event) else {}
    common = {
        "session_id": event.session.get("id") or f"kward-host-{os.getpid()}-{scope.key}",
        "cwd": scope.root,
        "transcript_path": event.session.get("path"),
        "permission_mode": "default",
    }
    given = {**common, **_event_fields(name, event), **native, "hook_event_name": name}
    if scope.origin.via:
        given[VIA] = scope.origin.via
    if not is_about_a_tool(event.name):
        return [given]
    if "error" in native and event.name in RESULT_FIELDS:
        given["error"] = event[RESULT_FIELDS[event.name]]
    extras = native.get("tool_input", {}) if CLAUDE_TOOLS.counterpart(event) else {}
    inputs = [given | {"tool_input": {**extras, **call}} for call in CLAUDE_TOOLS.inputs(event, scope.root)]
    if event.name != "tool_call_after":
        return inputs
    return [each | {"tool_response": _tool_response(each, event)} for each in inputs]


def text_of_output(output: object, event: Event) -> str:
    """A hook's new `tool_response` as the event's text. A result of Kward's shell tool keeps its form."""
    old = to_text(event.payload.get("content"))
    if not (_KWARD_SHELL_RESULT.fullmatch(old) and isinstance(output, dict) and "stdout" in output):
        return result_text(output)
    streams = [f"{name.upper()}:\n{to_text(output[name])}" for name in ("stdout", "stderr") if output.get(name)]
    return "\n\n".join([old.partition("\n")[0], *streams])


def _event_fields(name: str, event: Event) -> dict[str, Any]:
    if is_about_a_tool(event.name):
        return _tool_fields(event)
    subject = matcher_subject(name, event)
    agent = {"agent_id": event["worker_id"], "agent_type": subject}
    fields: dict[str, dict[str, Any]] = {
        "SessionStart": {"source": subject},
        "UserPromptSubmit": {"prompt": event["input"]},
        "Stop": {"stop_hook_active": bool(event.turn.get("rounds")), "last_assistant_message": event["answer"]},
        "PreCompact": {"trigger": subject, "custom_instructions": event["instructions"]},
        "PostCompact": {"trigger": subject},
        "SubagentStart": agent,
        "SubagentStop": agent | {"agent_transcript_path": event["session_path"], "stop_hook_active": False},
    }
    return fields.get(name, dict(event.payload))


def _tool_fields(event: Event) -> dict[str, Any]:
    fields = {"tool_name": CLAUDE_TOOLS.name(event), "tool_use_id": event["tool_call_id"]}
    if event["source"] == "mcp":
        fields["mcp_server"] = {"name": event["server_name"]}
    if event.name == "tool_call_error":
        fields |= {"error": event["error"], "is_interrupt": False}
    return fields


def _tool_response(given: Fields, event: Event) -> object:
    text, tool_input = to_text(event["content"]), given["tool_input"]
    if "tool_response" in given:
        native = given["tool_response"]
        return native if text == result_text(native) else with_text(native, text) or text
    response = claude_code.tool_response(CLAUDE_TOOLS.name(event), tool_input, text, is_mcp=event["source"] == "mcp")
    streams = _KWARD_SHELL_RESULT.fullmatch(text)
    if streams and isinstance(response, dict) and "stdout" in response:
        return response | {name: stream.rstrip("\n") for name, stream in streams.groupdict("").items()}
    return response
