"""An event that reached one of our entries, read as that of the agent which really sent it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kward_host.base.errors import UsageError
from kward_host.base.values import EMPTY, to_text
from kward_host.foreign.known import BEFORE_A_TOOL, caller_of
from kward_host.foreign.protocol import ForeignAgent, Reply, Role
from kward_host.foreign.tools import Fields
from kward_host.pipeline.envelope import sendable


@dataclass(frozen=True)
class Heard:
    agent: ForeignAgent
    name: str  # The agent's own for the event.
    role: Role | None  # With None, no hook runs.
    event: Fields  # With Claude Code's names for its fields.

    @classmethod
    def through(cls, entry: str, sent: Fields, given: str = "", variables: Mapping[str, str] = EMPTY) -> Heard:
        """The entry was installed for the agent named `entry`, and for the event `given`. Raises UsageError."""
        agent = caller_of(entry, sent, variables)
        name = agent.event_name(sent, given)
        if not name:
            raise UsageError("the event has no hook_event_name.")
        if name not in agent.events and BEFORE_A_TOOL & {name, given}:
            raise UsageError(f"{name} is no event of {agent.title}. Run `kward-host install` for this agent.")
        try:
            event = agent.read(sent)
        except (ValueError, RecursionError):
            raise UsageError("the tool's arguments are not whole JSON.") from None
        return cls(agent, name, agent.role_in(name, event), event if event is sent else sendable(event, "The event"))

    @property
    def session_id(self) -> str:
        return to_text(self.event.get("session_id"))

    def answer(self, reply: Reply) -> dict[str, Any]:
        return self.agent.answer(self.name, reply)
