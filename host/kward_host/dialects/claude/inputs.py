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
    extras = native.get("tool_input", {}) if CLAUDE_TOOLS.counterpart(event) else {}
    inputs = [given | {"tool_input": {**extras, **call}} for call in CLAUDE_TOOLS.inputs(event, scope.root)]
    if event.name != "tool_call_after" or "tool_response" in native:
        return inputs
    return [each | {"tool_response": _tool_response(each["tool_input"], event)} for each in inputs]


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


def _tool_response(tool_input: Fields, event: Event) -> object:
    text = to_text(event["content"])
    response = claude_code.tool_response(CLAUDE_TOOLS.name(event), tool_input, text, is_mcp=event["source"] == "mcp")
    streams = _KWARD_SHELL_RESULT.fullmatch(text)
    if streams and isinstance(response, dict) and "stdout" in response:
        return response | {name: stream.rstrip("\n") for name, stream in streams.groupdict("").items()}
    return response
