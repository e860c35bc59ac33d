"""One action of an active bundle: it runs the handler, and turns the reply into a decision."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from kward_host.base.errors import Failure
from kward_host.bundles.contents import Contents
from kward_host.dialects.claude.decisions import decision_on_refusal
from kward_host.dialects.claude.events import is_about_a_tool
from kward_host.dialects.claude.inputs import hook_inputs
from kward_host.dialects.claude.replies import Reply, ReplyFormat, Verdict, read_reply
from kward_host.dialects.claude.tools import CLAUDE_TOOLS, ToolNames
from kward_host.dialects.fields import Fields
from kward_host.dialects.kairo.events import EVENTS, KAIRO_TOOLS
from kward_host.dialects.pinned import verify
from kward_host.dialects.replies import ReplyNotes, invalid_reply
from kward_host.handlers.output import HookOutput
from kward_host.handlers.runners import Handler
from kward_host.pipeline.decision import ALLOW, Decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.scope import Scope

MODEL_ANSWERS = '{"decision": "continue"} or {"decision": "block", "reason": "<why>"}'
_WORDS: Mapping[str | bool, Verdict] = {
    "continue": "allow",
    "allow": "allow",
    "approve": "allow",
    "modify": "modify",
    "block": "block",
    "deny": "block",
    "abort": "block",
}
# Each key for a new input, with the key under which the action saw the old one, and the names that both use.
_NEW_INPUTS = {"updatedInput": ("tool_input", CLAUDE_TOOLS), "modifiedInput": ("input", KAIRO_TOOLS)}
_REPLIES = ReplyFormat(
    verdicts={
        "decision": _WORDS,
        "permissionDecision": _WORDS,
        "continue": {True: "allow", False: "halt"},
        "ok": {True: "allow", False: "block"},
    },
    reasons=("permissionDecisionReason", "reason", "stopReason"),
    new_inputs=tuple(_NEW_INPUTS),
    others=("hookEventName", "additionalContext", "systemMessage", "suppressOutput"),  # Kairo Code drops them too.
    expected="an action may only continue, block or modify",
    is_loose=True,
)


@dataclass(frozen=True)
class KairoHook:
    """Decides an event by its handler's reply. It lives as long as its generation, or a turn that keeps it."""

    event: str
    revision: Contents
    handler_in: Callable[[str], Handler]  # For a workspace. Raises ValueError.
    notes: ReplyNotes

    language = "kairo"

    async def decide(self, event: Event, scope: Scope) -> Decision:
        await verify(self.revision.fault, scope.workers)
        try:
            handler = self.handler_in(scope.root)
        except ValueError as error:
            raise Failure(str(error).removesuffix(".")) from None
        inputs = self._inputs(event, scope)
        for given in inputs:
            reply = read_action_reply(await handler.ask(given, scope))
            self.notes.report(reply.notes, scope)
            if reply.refuses:
                return decision_on_refusal(reply, EVENTS[self.event], "Kairo Code")
            if reply.new_input is None:
                continue
            shown_as, tools = _NEW_INPUTS[reply.new_input_key]
            if reply.new_input != given.get(shown_as):
                if len(inputs) > 1:
                    raise Failure("One edit of several cannot be modified")
                changes = _changes(reply.new_input, given.get(shown_as, {}), tools, event, scope.root)
                return Decision("modify", payload=changes)
        return ALLOW

    def _inputs(self, event: Event, scope: Scope) -> list[dict[str, Any]]:
        """Claude Code's payloads, with Kairo Code's fields beside them."""
        inputs = [each | {"sessionId": each["session_id"]} for each in hook_inputs(self.event, event, scope)]
        if not is_about_a_tool(event.name):
            return inputs
        calls = KAIRO_TOOLS.inputs(event, scope.root)
        if len(inputs) == 1:  # Claude Code's MultiEdit is one call there, and several here.
            inputs = [dict(inputs[0]) for _ in calls]
        for given, call in zip(inputs, calls, strict=True):
            given |= {"toolName": KAIRO_TOOLS.name(event), "input": dict(call)}
            if event["tool_name"] == "run_shell_command":
                given["input"]["workingDirectory"] = given["cwd"]
            if "content" in event:
                given["result"] = event["content"]
        return inputs


def read_action_reply(output: HookOutput) -> Reply:
    """Stricter than Claude Code: anything but a clear decision raises Failure."""
    reply = read_reply(output, _REPLIES)
    if reply.refuses:
        return reply
    output.check_status()
    if reply.plain_text:
        raise invalid_reply(output.text, f"reply with {MODEL_ANSWERS}")
    if reply.new_input is not None:
        return reply
    if "modify" in reply.verdicts:
        raise invalid_reply(output.text, "a modify needs modifiedInput")
    if not reply.verdicts and (reply.notes or reply.fields.keys() - _REPLIES.others):
        raise invalid_reply(output.text, f"it has no decision; reply with {MODEL_ANSWERS}")
    return reply


def _changes(new: Fields, shown: Fields, tools: ToolNames, event: Event, root: str) -> dict[str, Any]:
    """A change that cannot be made whole fails, since it may be a redaction."""
    if event.name == "turn_start" and isinstance(new.get("prompt"), str):
        return {"input": new["prompt"]}
    if event.name != "tool_call_before":
        raise Failure("Only a tool's input before its call, and a prompt as text, can be modified")
    left_out = tools.changes_left_out(new, shown, event)
    if left_out:
        raise Failure("The new input changes what the tool does not have", ", ".join(left_out))
    return {"arguments": tools.changed_arguments(new, shown, event, root)}
