"""One of Kward's hook entries: the event as it is, and a decision in Kward's own words."""

from __future__ import annotations

from dataclasses import dataclass

from kward_host.base.errors import Failure
from kward_host.dialects.replies import JsonReply, ReplyNotes
from kward_host.handlers.output import HookOutput
from kward_host.handlers.runners import Handler
from kward_host.pipeline.decision import ALLOW, Decision, read_json_decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.scope import Scope

MODEL_REPLIES = '{"decision": "allow"} or {"decision": "deny", "message": "<why>"}'
_REPLY_KEYS = ("decision", "message", "payload", "metadata", "context")
_TITLES = {"command": "Command", "http": "HTTP", "prompt": "Prompt", "agent": "Agent", "mcp": "MCP"}


@dataclass(frozen=True)
class KwardHook:
    """Decides an event by its handler's reply. It lives as long as its generation."""

    handler: Handler
    notes: ReplyNotes

    @property
    def language(self) -> str:
        return self.handler.language

    async def decide(self, event: Event, scope: Scope) -> Decision:
        output = await self.handler.ask(event.to_dict(), scope)
        try:
            return self._read(output, scope)
        except Failure as failure:
            raise (output.standing(failure) if self.language in ("command", "http") else failure) from None

    def _read(self, output: HookOutput, scope: Scope) -> Decision:
        if not output.refuses:
            output.check_status()
        if not output.text:
            return ALLOW
        decision = read_json_decision(output.text.encode(), _TITLES[self.language])
        if decision.decision not in ("deny", "ask"):
            output.check_status()
        reply = JsonReply.parse(output.text)
        if reply:
            self._account_for_the_rest(reply, decision, scope)
        return decision

    def _account_for_the_rest(self, reply: JsonReply, decision: Decision, scope: Scope) -> None:
        unread = reply.fields_besides(_REPLY_KEYS)
        if decision.decision not in ("deny", "ask"):
            reply.check_for_a_hidden_refusal(unread)
        notes = reply.notes(unread, _REPLY_KEYS)
        if reply.fields.get("payload") and decision.decision != "modify":
            notes.append(f"its reply has a payload, which only a modify applies, and says {decision.decision}.")
        self.notes.report(notes, scope)
