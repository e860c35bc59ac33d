"""Kward's events in Claude Code's words, which Kairo Code speaks too."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any
from unicodedata import normalize

from kward_host.base.config import Document
from kward_host.base.errors import Failure
from kward_host.base.values import to_list, to_text
from kward_host.foreign.tools import COUNTERPARTS, Counterpart
from kward_host.handlers.model import inside_an_agent
from kward_host.pipeline.event import Event
from kward_host.pipeline.scope import Scope

# The Kward events behind each of Claude's, with what a matcher sees there if that is fixed.
KWARD_EVENTS: dict[str, dict[str, str | None]] = {
    "SessionStart": {
        "session_create": "startup",
        "session_resume": "resume",
        "session_fork": "fork",
        "session_compact_after": "compact",
    },
    "UserPromptSubmit": {"turn_start": None},
    "PreToolUse": {"tool_call_before": None},
    "PostToolUse": {"tool_call_after": None},
    "PostToolUseFailure": {"tool_call_error": None},
    "Stop": {"turn_end": None},
    "PreCompact": {"session_compact_before": None},
    "PostCompact": {"session_compact_after": None},
    "SubagentStart": {"worker_job_start_after": None},
    "SubagentStop": {"worker_job_ready_for_review": None, "worker_job_failed": None},
}
A_BLOCK_MEANS = {
    **dict.fromkeys(("UserPromptSubmit", "PreToolUse", "Stop", "PreCompact"), "deny"),
    **dict.fromkeys(("PostToolUse", "PostToolUseFailure"), "warn"),
}
BLOCKING_EXIT = 2
VIA = "kward_host_via"  # Carries the marks of the servers that an event has passed.
ENTRY_FORM = '{"matcher": "...", "hooks": [{"type": "command", "command": "..."}]}'


def entries(document: Document) -> Iterator[tuple[str, Mapping[str, Any], Any, int | None]]:
    """Each action in a file, in order: its event, its group, itself and its line."""
    for event, groups in document.section("hooks").items():
        for at, group in enumerate(to_list(groups)):
            fields = group if isinstance(group, dict) else {}
            for index, entry in enumerate(to_list(fields.get("hooks", [None]))):
                yield event, fields, entry, document.line_of("hooks", event, at, "hooks", index)


def from_claude(event: Event) -> bool:
    """A hook's agent works in Claude Code's session, but its calls are ours."""
    return event.frontend.get("name") == "claude-code" and not inside_an_agent()


def counterpart_of(event: Event, client: str = "claude-code") -> Counterpart | None:
    """The tool that the client itself used, else its usual one for the job."""
    fitting = [each for each in COUNTERPARTS[client] if each.ours == event["tool_name"]]
    return next((each for each in fitting if each.theirs == event.turn.get("tool")), fitting[0] if fitting else None)


def tool_name(event: Event, client: str = "claude-code") -> str:
    if event["source"] == "mcp":
        return f"mcp__{event['server_name']}__{event['remote_name']}"
    counterpart = counterpart_of(event, client)
    return counterpart.theirs if counterpart else to_text(event["tool_name"])


def tool_meant(word: str, *clients: str) -> str | None:
    """The tool that a matcher's word is a wrong spelling of."""
    plain = normalize("NFKC", word).lower().rstrip(".")
    meant = [
        each.theirs for client in clients for each in COUNTERPARTS[client] if plain in (each.theirs.lower(), each.ours)
    ]
    return meant[0] if meant and word not in meant else None


def subject(name: str, event: Event) -> str | None:
    """What a matcher of the event `name` sees. None where it is ignored."""
    if event.name.startswith("tool_call"):
        return tool_name(event)
    if name.endswith("Compact"):
        return to_text(event.turn.get("trigger")) or "manual"
    return to_text(event["role"]) if event.name.startswith("worker") else KWARD_EVENTS.get(name, {}).get(event.name)


def inputs(name: str, event: Event, scope: Scope) -> list[dict[str, Any]]:
    """What a hook is sent. Usually one: an edit of several parts is shown as one Edit for each."""
    native = scope.origin.native if from_claude(event) else {}
    session = {"session_id": event.session.get("id") or f"kward-host-{os.getpid()}-{scope.key}", "cwd": scope.root}
    given = {**session, "transcript_path": event.session.get("path"), **_fields(name, event), **native}
    given |= {"hook_event_name": name} | ({VIA: scope.origin.via} if scope.origin.via else {})
    if not event.name.startswith("tool_call"):
        return [given]
    extras = native.get("tool_input", {}) if counterpart_of(event) else {}
    return [given | {"tool_input": {**extras, **part}} for part in tool_inputs(event, scope.root)]


def tool_inputs(event: Event, root: str, client: str = "claude-code") -> list[Mapping[str, Any]]:
    """Raises Failure."""
    arguments, counterpart = event["arguments"] or {}, counterpart_of(event, client)
    if not isinstance(arguments, dict):
        raise Failure("The call cannot be shown to this hook, because its arguments are not an object")
    if counterpart is None:
        return [arguments]
    taken = {key: value for key, value in arguments.items() if key in counterpart.names and value is not None}
    edits = to_list(arguments.get("edits")) or [{"old_text": "", "new_text": ""}]
    try:
        return [counterpart.fields(taken | ({"edits": [edit]} if counterpart.edit else {}), root) for edit in edits]
    except ValueError as error:
        raise Failure(f"The call cannot be shown to this hook, because of {error}") from None


def new_arguments(changed: Mapping[str, Any], event: Event, root: str, client: str = "claude-code") -> dict[str, Any]:
    """A new input replaces the whole input, and a modification merges: what it left out becomes null."""
    counterpart = counterpart_of(event, client)
    new = counterpart.arguments(changed, root, root) if counterpart else changed
    return {
        **dict.fromkeys(key for key in event["arguments"] or () if not counterpart or key in counterpart.names),
        **new,
    }


def _fields(name: str, event: Event) -> dict[str, Any]:
    seen = subject(name, event)
    tool = {"tool_name": seen, "tool_use_id": event["tool_call_id"]}
    agent = {"agent_id": event["worker_id"], "agent_type": seen}
    fields: dict[str, dict[str, Any]] = {
        "SessionStart": {"source": seen},
        "UserPromptSubmit": {"prompt": event["input"]},
        "PreToolUse": tool,
        "PostToolUse": tool | {"tool_response": event["content"]},
        "PostToolUseFailure": tool | {"error": event["error"]},
        "Stop": {"stop_hook_active": bool(event.turn.get("rounds")), "last_assistant_message": event["answer"]},
        "PreCompact": {"trigger": seen, "custom_instructions": event["instructions"]},
        "PostCompact": {"trigger": seen},
        "SubagentStart": agent,
        "SubagentStop": agent | {"agent_transcript_path": event["session_path"], "stop_hook_active": False},
    }
    return fields.get(name, dict(event.payload))
