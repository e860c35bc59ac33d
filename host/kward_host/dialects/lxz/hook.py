"""One hook written for LXZ: a Kward event in its words, and its reply as a decision."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Any

from kward_host.base.config import Document, deadline
from kward_host.base.errors import Diagnostic, Failure, Report
from kward_host.base.files import short_digest
from kward_host.base.values import to_text
from kward_host.dialects.handler_factory import HandlerFactory
from kward_host.dialects.lxz.definition import KWARD_EVENTS, Definition
from kward_host.dialects.protocol import HookFile
from kward_host.handlers.command import CommandHook
from kward_host.handlers.runners import Handler, HandlerRunner
from kward_host.pipeline.decision import ALLOW, Decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.scope import Scope

_REPLIES = '{"action":"continue"} or {"action":"block","reason":"<why>"}'


def read_lxz_hook(
    document: Document, into: HookFile, factory: HandlerFactory, secrets: set[str], report: Report
) -> None:
    """Raises HostError."""
    definition = Definition.of(document)
    if not definition.enabled:
        return
    event, about = KWARD_EVENTS.get(definition.event), f"the hook {definition.name}"
    if event is None:
        message = f"{about} never runs here: {definition.event} is none of {', '.join(KWARD_EVENTS)}."
        if definition.event.startswith(("After", "On", "Session")):
            into.advice.append(Diagnostic(message, document.name, level="notice"))
        else:  # It may be meant as a guard.
            report(Diagnostic(message, document.name))
        return
    blocks, handler = event.endswith("_before"), _handler(definition, factory, secrets)
    lenient = definition.kind == "Http"
    notes = {
        f"{about} runs here, but LXZ itself may never fire {definition.event}.": not event.startswith("tool_call"),
        f"{about} is Http, so if it breaks the action goes ahead. Use Command for a guard.": lenient and blocks,
    }
    into.advice += [Diagnostic(note, document.name, level="notice") for note, holds in notes.items() if holds]
    into.hooks.append(
        Hook(
            id=_free_id(document.name, into),
            event=event,
            order=100,
            description=f"LXZ's {definition.event}: {definition.name}",
            failure_policy="deny" if blocks and not lenient else "warn",
            source=document.name,
            path=document.name,
            line=None,
            selector=None,
            runner=HandlerRunner(LxzHook(definition.event, handler, "deny" if blocks else "warn", lenient)),
            target=handler,
        )
    )


def _free_id(path: str, into: HookFile) -> str:
    """It is the file's name, so that hooks run in the order of their files. A folder above may use the name too."""
    name = f"lxz:{to_text(path.rpartition('/')[2])}"
    return f"{name}-{short_digest(path)[:6]}" if any(hook.id == name for hook in into.hooks) else name


def _handler(definition: Definition, factory: HandlerFactory, secrets: set[str]) -> Handler:
    seconds, options = deadline(definition.seconds), definition.options
    if definition.kind == "Http":
        return factory.http_hook(options, seconds, secrets)
    if definition.kind == "Prompt":
        return factory.model_hook("prompt", options, seconds, _REPLIES)
    if definition.kind == "Mcp":
        return factory.mcp_hook(options, seconds)
    return factory.command_hook(definition.argv, {}, seconds, confined=True)


@dataclass(frozen=True)
class LxzHook:
    event: str
    handler: Handler
    a_block_means: str
    lenient: bool

    language = "lxz"

    async def decide(self, event: Event, scope: Scope) -> Decision:
        given = self._data(event)
        if isinstance(self.handler, CommandHook):
            ended = await self.handler.run(b"", scope, {"LXZ_HOOK_DATA": _compact(given)})
            text = ended.output().decode("utf-8-sig", "replace")
        else:
            text = await self.handler.ask(given, scope)
        reason = read_reply(text, self.lenient)
        return ALLOW if reason is None else Decision(self.a_block_means, reason)

    def _data(self, event: Event) -> dict[str, Any]:
        return {
            "event": self.event,
            "tool_name": event["tool_name"],
            "args": _compact(event["arguments"] or {} if event.name.startswith("tool_call") else event.payload),
            "session_id": event.session.get("id"),
            "run_id": event.turn.get("id"),
            "event_id": event.id,
            "sequence": None,
            "occurred_at": f"{event.timestamp:%FT%TZ}",
        }


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def read_reply(text: str, lenient: bool) -> str | None:
    """The reason for a block, or None to continue. Raises Failure."""
    try:
        pairs = json.loads(text, object_pairs_hook=tuple)  # A repeated key must not hide a block.
    except (ValueError, RecursionError):
        pairs = None
    if isinstance(pairs, tuple) and len(reply := dict(pairs)) == len(pairs):
        action, reason = reply.get("action"), reply.get("reason")
        reason = to_text(reason).strip() if isinstance(reason, str) else ""
        if action == "continue" and (lenient or len(reply) == 1):
            return None
        if action == "block" and (lenient or (reason and len(reply) == 2)):
            return reason or "An LXZ hook blocked this."
    raise Failure("Invalid hook decision", text.strip()[:200] or "no output", f"reply with exactly {_REPLIES}")
