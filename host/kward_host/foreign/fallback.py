"""The safe answer when no hook could decide: a tool does not run, and nothing else is disturbed."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from kward_host.base.errors import UsageError
from kward_host.base.json_input import check_json_size
from kward_host.base.limits import MIB
from kward_host.base.values import EMPTY, freeze, to_text
from kward_host.foreign.known import BEFORE_A_TOOL, caller_of
from kward_host.foreign.protocol import Reply
from kward_host.pipeline.tools.withholding import NOT_CHECKED

# For the user alone: a model that reads it may well obey it.
_WAY_OUT = "To go on without what is broken: kward-host hooks disable ID|FILE --for 15m"
_TOOL_INPUT = re.compile(rb'"(?:tool_input|toolArgs)"')
_PLAIN_FIELD = re.compile(rb'"(\w{1,40})"\s*:\s*"([^"\\]{1,500})"')
_NOT_BEFORE_A_TOOL = re.compile(rb'"(stop_hook_active|prompt|source|trigger|tool_response)"\s*:')


class UndecidedEvent:
    """What can be told of an event that may be cut, garbled or too large, and the answers that are safe for it."""

    def __init__(self, entry: str, name: str, data: bytes, variables: Mapping[str, str] = EMPTY) -> None:
        """`entry` names the agent for which the entry was installed. `name` may be empty, and `data` anything."""
        sent, head = _readable_part(data), data[:MIB]
        self.agent = agent = caller_of(entry, sent, variables)
        self.name = name if name in agent.events else agent.event_name(sent, name)
        if not self.name and (_TOOL_INPUT.search(head) or not _NOT_BEFORE_A_TOOL.search(head)):
            self.name = agent.event_for("before_tool")
        self.is_before_a_tool = self.name in BEFORE_A_TOOL or name in BEFORE_A_TOOL
        self._event: Mapping[str, Any] = sent
        with suppress(ValueError, RecursionError):
            self._event = agent.read(sent)
        self.session_id = to_text(self._event.get("session_id"))

    @property
    def brings_a_result(self) -> bool:
        return self.agent.role_of(self.name) in ("after_tool", "tool_failure")

    def safe_answer(self, reason: str) -> dict[str, Any]:
        agent = self.agent
        if not self.is_before_a_tool:
            note = f"kward-host got no decision from the hooks, so this goes ahead: {reason}"
            return agent.answer(self.name, Reply(notes=[note] if self.name in agent.events else []))
        denial = f"kward-host could not check this call, so it is denied: {reason}\nSee `kward-host hooks doctor`."
        if agent.role_of(self.name) != "before_tool":  # An entry in the wrong agent's settings. Most obey this form.
            return {"decision": "block", "reason": denial, "systemMessage": _WAY_OUT}
        return agent.answer(self.name, Reply(block=denial, notes=[_WAY_OUT]))

    def withholding_answer(self, reason: str) -> dict[str, Any]:
        """For an event that `brings_a_result`, if the user has a guard of results."""
        agent = self.agent
        new_result = agent.new_result(self._event, NOT_CHECKED) if agent.role_of(self.name) == "after_tool" else None
        fate = f"{agent.title} cannot withhold it, so its model got it" if new_result is None else "it is withheld"
        notes = [f"kward-host could not check this result, and {fate}: {reason}", _WAY_OUT]
        return agent.answer(self.name, Reply(new_result=new_result, notes=notes))


def _readable_part(data: bytes) -> dict[str, Any]:
    try:
        check_json_size(data, "The event")
        return dict(freeze(json.loads(data)))
    except (UsageError, ValueError, TypeError, RecursionError):
        head = _TOOL_INPUT.split(data[:MIB], maxsplit=1)[0]  # What follows may be the model's own text.
        return {key.decode(): value.decode(errors="replace") for key, value in reversed(_PLAIN_FIELD.findall(head))}
