"""One hook written for LXZ: a Kward event in its words, and its reply as a decision."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

from kward_host.base.config import Document, deadline
from kward_host.base.errors import Diagnostic
from kward_host.base.files import short_digest
from kward_host.base.values import to_text
from kward_host.dialects.handler_factory import HandlerFactory
from kward_host.dialects.lxz.definition import KWARD_EVENTS, Definition
from kward_host.dialects.protocol import HookFile, Reading
from kward_host.dialects.replies import JsonReply, ReplyNotes, invalid_reply
from kward_host.handlers.command import CommandHook
from kward_host.handlers.output import compact_json
from kward_host.handlers.runners import Handler, HandlerRunner
from kward_host.pipeline.decision import ALLOW, Decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.scope import Scope

_REPLIES = '{"action":"continue"} or {"action":"block","reason":"<why>"}'
_REPLY_KEYS = ("action", "reason")


def read_lxz_hook(document: Document, reading: Reading, into: HookFile) -> None:
    """Raises HostError."""
    definition = Definition.of(document)
    if not definition.enabled:
        return
    event, about = KWARD_EVENTS.get(definition.event), f"the hook {definition.name}"
    for note in definition.unread:
        reading.report(Diagnostic(f"{about}: {note}", document.name))
    if event is None:
        message = f"{about} never runs here: {definition.event} is none of {', '.join(KWARD_EVENTS)}."
        if definition.event.startswith(("After", "On", "Session")):
            into.advice.append(Diagnostic(message, document.name, level="notice"))
        else:  # It may be meant as a guard.
            reading.report(Diagnostic(message, document.name))
        return
    blocks, handler = event.endswith("_before"), _handler(definition, reading.factory, reading.secrets)
    lenient = definition.kind == "Http"
    if not event.startswith("tool_call"):
        advice = f"{about} runs here, but LXZ itself may never fire {definition.event}."
        into.advice.append(Diagnostic(advice, document.name, level="notice"))
    if lenient and blocks:
        advice = f"{about} is Http, so if it breaks the action goes ahead. Use Command for a guard."
        into.advice.append(Diagnostic(advice, document.name, level="notice"))
    hook_id = _free_id(document.name, into)
    decider = LxzHook(definition.event, handler, ReplyNotes(hook_id, document.name, None), blocks, lenient)
    into.hooks.append(
        Hook(
            id=hook_id,
            event=event,
            order=100,
            description=f"LXZ's {definition.event}: {definition.name}",
            failure_policy="deny" if blocks and not lenient else "warn",
            source=document.name,
            path=document.name,
            line=None,
            selector=None,
            runner=HandlerRunner(decider),
            target=handler,
        )
    )


def _free_id(path: str, into: HookFile) -> str:
    """The id is the file's name, so that hooks run in the order of their files. A folder above may use it too."""
    name = f"lxz:{to_text(path.rpartition('/')[2])}"
    return f"{name}-{short_digest(path)[:6]}" if any(hook.id == name for hook in into.hooks) else name


def _handler(definition: Definition, factory: HandlerFactory, secrets: set[str]) -> Handler:
    seconds, options = deadline(definition.seconds), definition.options
    if definition.kind == "Http":
        return factory.http_hook(options, seconds, secrets)
    if definition.kind == "Prompt":
        return factory.model_hook("prompt", options, seconds, _REPLIES, allows_fence=False)
    if definition.kind == "Mcp":
        return factory.mcp_hook(options, seconds)
    return factory.command_hook(definition.argv, {}, seconds, confined=True)


@dataclass(frozen=True)
class LxzHook:
    """Decides an event by its handler's reply. It lives as long as its generation."""

    event: str
    handler: Handler
    notes: ReplyNotes
    can_block: bool
    lenient: bool  # Whether its reply may have other keys, and a block no reason.

    language = "lxz"

    async def decide(self, event: Event, scope: Scope) -> Decision:
        given = self._data(event)
        if isinstance(self.handler, CommandHook):
            output = await replace(self.handler, env={"LXZ_HOOK_DATA": compact_json(given)}).run(b"", scope)
        else:
            output = await self.handler.ask(given, scope)
        output.check_status()
        reason, notes = read_reply(output.text, self.lenient)
        self.notes.report(notes, scope)
        if reason is None:
            return ALLOW
        return Decision("deny" if self.can_block else "warn", reason)

    def _data(self, event: Event) -> dict[str, Any]:
        arguments = (event["arguments"] or {}) if event.name.startswith("tool_call") else event.payload
        return {
            "event": self.event,
            "tool_name": event["tool_name"],
            "args": compact_json(arguments),
            "session_id": event.session.get("id"),
            "run_id": event.turn.get("id"),
            "event_id": event.id,
            "sequence": None,
            "occurred_at": f"{event.timestamp:%FT%TZ}",
        }


def read_reply(text: str, lenient: bool) -> tuple[str | None, list[str]]:
    """The reason for a block, or None to continue; and notes on what was not read. Raises Failure."""
    reply = JsonReply.parse(text)
    if reply and not reply.repeated:
        action, reason = reply.fields.get("action"), reply.fields.get("reason")
        reason = to_text(reason).strip() if isinstance(reason, str) else ""
        unread = reply.fields_besides(_REPLY_KEYS)
        if action == "continue" and (lenient or len(reply.fields) == 1):
            reply.check_for_a_hidden_refusal(unread)
            return None, reply.notes(unread, _REPLY_KEYS)
        if action == "block" and (lenient or (reason and not unread)):
            return reason or "An LXZ hook blocked this.", reply.notes(unread, _REPLY_KEYS)
    raise invalid_reply(text or "no output", f"reply with exactly {_REPLIES}")
