"""One event of another agent, on its way through a session."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from kward_host.base.values import to_text
from kward_host.foreign.protocol import ForeignAgent, Reply
from kward_host.foreign.tools import ToolCall
from kward_host.frontends.shared.refusals import Refusals
from kward_host.pipeline.extra_rounds import ExtraRounds
from kward_host.pipeline.frontend import Frontend
from kward_host.pipeline.outcome import Outcome, guard_failures
from kward_host.pipeline.tools.tool_calls import Ending
from kward_host.session import Session


@dataclass
class SessionMemory:
    """What is remembered between the events of one of an agent's sessions."""

    prompt: str | None = None
    rounds: ExtraRounds = field(default_factory=ExtraRounds)
    sent_back_for: str | None = None
    told: set[str] = field(default_factory=set)  # What the user hears only once.
    approved_asks: dict[str, list[list[str]]] = field(default_factory=dict)  # By the id of an approved command.


class _ReplyFrontend(Frontend):
    """Puts what plugins say in the reply."""

    def __init__(self, name: str, can_ask: bool, reply: Reply, also: Frontend) -> None:
        self.name = name
        self.forwards_asks = can_ask
        self._reply = reply
        self._also = also

    async def say(self, text: str) -> None:
        self._reply.notes.append(text)
        await self._also.say(text)


class Translation:
    """Sends Kward's events for one event of another agent, and gathers in `reply` what the hooks want."""

    def __init__(
        self, agent: ForeignAgent, event: Mapping[str, Any], session: Session, memory: SessionMemory, **context: Any
    ) -> None:
        """`context` goes into each event. Its `workspace` is the agent's, if that is not the session's own."""
        self.agent = agent
        self.event = event
        self.session = session
        self.memory = memory
        self.reply = Reply()
        self.root: str = context["workspace"]["root"] if "workspace" in context else str(session.workspace)
        self.turn = _present(
            id=event.get("turn_id") or event.get("prompt_id"), tool=event.get("tool_name"), trigger=event.get("trigger")
        )
        model = _present(model=event.get("model"), id=event.get("agent_id"), type=event.get("agent_type"))
        self._context: dict[str, Any] = {"agent": model, **context}
        self._event_id: str | None = None
        session.frontend = _ReplyFrontend(agent.name, agent.asks_the_user(event), self.reply, session.frontend)
        session.id, session.path = event.get("session_id"), event.get("transcript_path")

    async def emit(self, name: str, payload: Mapping[str, Any]) -> Outcome:
        return self._gather(await self.session.emit(name, payload, turn=self.turn, **self._context))

    async def check(self, call: ToolCall) -> Outcome:
        outcome = await self.session.check_tool(
            call.name,
            call.arguments,
            tool_call_id=self.event.get("tool_use_id"),
            server_name=call.server,
            remote_name=call.remote,
            cwd=call.cwd,
            turn={**self.turn, **call.facts},
            **self._context,
        )
        return self._gather(outcome)

    async def end_tool(self, ending: Ending, call: ToolCall) -> str:
        """The text that the model should get."""
        outcome = self._gather(await self.session.end_tool(ending, turn={**self.turn, **call.facts}, **self._context))
        self.reply.notes += guard_failures(outcome)
        return outcome.result

    def refuse(self, event: str, reason: str, *, audited_as: str, event_id: str | None = None) -> None:
        """Deny what the hooks did not, and log what the agent got. `audited_as` holds no hook's or user's words."""
        self.reply.block = reason
        self.record(event, audited_as, event_id=event_id)

    def record(self, event: str, message: str, *, event_id: str | None = None, decision: str = "deny") -> None:
        """Log a decision that the agent gets in place of the hooks' own."""
        audit, secrets = self.session.audit_log, self.session.secrets
        Refusals(audit.append if audit else None, self.root, secrets).record(
            event,
            message,
            decision=decision,
            frontend=self.agent.name,
            session=to_text(self.session.id),
            event_id=event_id or self._event_id,
        )

    def tell_hints(self, outcome: Outcome) -> None:
        """For an outcome whose reason the agent may give to its model. Only the user sees a note."""
        self.reply.notes += [hint for hint in outcome.hints if hint not in self.reply.notes]

    def _gather(self, outcome: Outcome) -> Outcome:
        self._event_id = outcome.event_id
        self.reply.notes += outcome.warnings
        self.reply.context += outcome.context
        return outcome


def _present(**fields: Any) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value}
