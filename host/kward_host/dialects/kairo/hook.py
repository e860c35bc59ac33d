"""One action of an active bundle: a Kward event in its words, and its reply as a decision."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from kward_host.base.errors import Failure
from kward_host.dialects.claude import events as claude_events
from kward_host.dialects.claude.events import BLOCKING_EXIT, counterpart_of, new_arguments, tool_inputs, tool_name
from kward_host.dialects.kairo.replies import Reply, blocking_reply, read_reply
from kward_host.dialects.kairo.revision import Revision
from kward_host.handlers.command import CommandHook
from kward_host.handlers.model import ModelHook, unfenced
from kward_host.handlers.runners import Handler
from kward_host.pipeline.decision import ALLOW, Decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.scope import Scope

_A_BLOCK_MEANS = claude_events.A_BLOCK_MEANS | {"PRE_REASONING": "deny"}


@dataclass(frozen=True)
class KairoHook:
    event: str
    revision: Revision
    handler_in: Callable[[str], Handler]  # For a workspace. Raises ValueError.

    language = "kairo"

    async def decide(self, event: Event, scope: Scope) -> Decision:
        fault = await scope.workers.in_thread(self.revision.fault)
        if fault:
            raise Failure(fault.removesuffix("."))
        try:
            handler = self.handler_in(scope.root)
        except ValueError as error:
            raise Failure(str(error).removesuffix(".")) from None
        for given in (inputs := self._inputs(event, scope)):
            reply = await _run(handler, given, scope)
            if reply.block is not None:
                return Decision(_A_BLOCK_MEANS.get(self.event, "allow"), reply.block)
            shown = given.get("input" if reply.names == "kairo" else "tool_input")
            if reply.new_input is not None and reply.new_input != shown:
                if len(inputs) > 1:
                    raise Failure("One edit of several cannot be modified")
                return Decision("modify", payload=_changes(reply.new_input, reply.names, shown or {}, event, scope))
        return ALLOW

    def _inputs(self, event: Event, scope: Scope) -> list[dict[str, Any]]:
        """Claude Code's payloads, with Kairo Code's fields beside them."""
        inputs = [each | {"sessionId": each["session_id"]} for each in claude_events.inputs(self.event, event, scope)]
        if not event.name.startswith("tool_call"):
            return inputs
        name = tool_name(event, "kairo")
        for given, own in zip(inputs, tool_inputs(event, scope.root, "kairo"), strict=True):
            place = {"workingDirectory": given["cwd"]} if event["tool_name"] == "run_shell_command" else {}
            given |= {"toolName": name, "input": {**own, **place}}
            given |= {"result": event["content"]} if "content" in event else {}
        return inputs


async def _run(handler: Handler, given: Mapping[str, Any], scope: Scope) -> Reply:
    if not isinstance(handler, CommandHook):
        text = await handler.ask(given, scope)
        return read_reply(unfenced(text) if isinstance(handler, ModelHook) else text)
    ended = await handler.run(json.dumps(given, ensure_ascii=False).encode(), scope, {})
    if ended.status == BLOCKING_EXIT:
        return blocking_reply(ended.stdout.decode("utf-8-sig", "replace"), ended.stderr)
    return read_reply(ended.output().decode("utf-8-sig", "replace"))


def _changes(
    new: Mapping[str, Any], names: str, shown: Mapping[str, Any], event: Event, scope: Scope
) -> dict[str, Any]:
    """A change that cannot be made whole fails, since it may be a redaction."""
    if event.name == "turn_start" and isinstance(new.get("prompt"), str):
        return {"input": new["prompt"]}
    if event.name != "tool_call_before":
        raise Failure("Only a tool's input before its call, and a prompt as text, can be modified")
    tool = counterpart_of(event, names)
    if tool:
        known = {*tool.names.values(), *(["edits"] if tool.lists_edits else tool.edit.values())}
        alien = {key for key, value in new.items() if key not in known and value != shown.get(key)}
        wrong = alien or {key for key in known - {"timeout"} if key in shown and new.get(key) is None}
        if wrong:
            fault = "changes what the tool does not have" if alien else "replaces the whole input, and lacks"
            raise Failure(f"The new input {fault}", ", ".join(sorted(wrong)))
    return {"arguments": new_arguments(new, event, scope.root, names)}
