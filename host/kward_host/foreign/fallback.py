"""The safe answer when no hook could decide: a tool does not run, and nothing else is disturbed."""

from __future__ import annotations

import json
import re
from typing import Any

from kward_host.base.errors import UsageError
from kward_host.base.json_input import check_json_size
from kward_host.base.limits import MIB
from kward_host.base.values import freeze
from kward_host.foreign.known import AGENTS, BEFORE_A_TOOL
from kward_host.foreign.protocol import Reply
from kward_host.pipeline.tools.withholding import NOT_CHECKED

# For the user alone: a model that reads it may well obey it.
_WAY_OUT = "To go on without what is broken: kward-host hooks disable ID|FILE --for 15m"
_NAMED = re.compile(rb'"hook_event_name"\s*:\s*"(\w+)"')
_TOOL = re.compile(rb'"tool_name"\s*:\s*"([\w-]+)"')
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


def withholding_answer(agent_name: str, event: str, data: bytes, reason: str) -> bytes | None:
    """For a user who has a guard of results. None unless the event brings a result. `data` may be anything."""
    agent = AGENTS[agent_name]
    event = event or _event_in(data[:MIB]) or ""
    role = agent.role_of(event)
    if role not in ("after_tool", "tool_failure"):
        return None
    new_result = agent.new_result(_readable_part(data), NOT_CHECKED) if role == "after_tool" else None
    fate = f"{agent.title} cannot withhold it, so its model got it" if new_result is None else "it is withheld"
    notes = [f"kward-host could not check this result, and {fate}: {reason}", _WAY_OUT]
    return json.dumps(agent.answer(event, Reply(new_result=new_result, notes=notes))).encode()


def _readable_part(data: bytes) -> dict[str, Any]:
    try:
        check_json_size(data, "The event")
        return dict(freeze(json.loads(data)))
    except (UsageError, ValueError, TypeError, RecursionError):
        tool = _TOOL.search(data[:MIB].partition(b'"tool_input"')[0])
        return {"tool_name": tool[1].decode() if tool else ""}


def _event_in(data: bytes) -> str | None:
    try:
        name = json.loads(data)["hook_event_name"]
    except (ValueError, LookupError, TypeError, RecursionError):
        # In cut JSON, a name that follows a tool's input may be the model's own text.
        found = _NAMED.search(data.partition(b'"tool_input"')[0])
        return found[1].decode() if found else None
    return name if isinstance(name, str) else None
