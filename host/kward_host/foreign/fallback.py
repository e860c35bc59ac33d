"""The safe answer when no hook could decide: a tool does not run, and nothing else is disturbed."""

from __future__ import annotations

import json
import re

from kward_host.foreign.known import AGENTS, BEFORE_A_TOOL
from kward_host.foreign.protocol import Reply

# For the user alone: a model that reads it may well obey it.
_WAY_OUT = "To go on without what is broken: kward-host hooks disable ID|FILE --for 15m"
_NAMED = re.compile(rb'"hook_event_name"\s*:\s*"(\w+)"')
_NOT_BEFORE_A_TOOL = re.compile(rb'"(stop_hook_active|prompt|source|trigger|tool_response)"\s*:')


def safe_answer(agent_name: str, event: str, data: bytes, reason: str) -> bytes:
    """`event` may be empty, and `data` may be anything."""
    agent = AGENTS[agent_name]
    named = _event_in(data) or ""
    strangers = agent.answer_to_stranger(named)
    if strangers:
        return json.dumps(strangers).encode()
    event = event or named
    if not event and (b'"tool_input"' in data or not _NOT_BEFORE_A_TOOL.search(data)):
        event = agent.event_for("before_tool")
    denial = f"kward-host could not check this call, so it is denied: {reason}\nSee `kward-host hooks doctor`."
    if agent.role_of(event) == "before_tool":
        reply = Reply(block=denial, notes=[_WAY_OUT])
    elif event in BEFORE_A_TOOL:  # Another agent's event. All three obey this form.
        return json.dumps({"decision": "block", "reason": denial, "systemMessage": _WAY_OUT}).encode()
    else:
        note = f"kward-host got no decision from the hooks, so this goes ahead: {reason}"
        reply = Reply(notes=[note] if event in agent.events else [])
    return json.dumps(agent.answer(event, reply)).encode()


def _event_in(data: bytes) -> str | None:
    try:
        name = json.loads(data)["hook_event_name"]
    except (ValueError, LookupError, TypeError, RecursionError):
        # In cut JSON, a name that follows a tool's input may be the model's own text.
        found = _NAMED.search(data.partition(b'"tool_input"')[0])
        return found[1].decode() if found else None
    return name if isinstance(name, str) else None
