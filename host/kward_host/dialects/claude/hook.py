"""One hook written for Claude Code: it runs the handler, and turns the reply into a decision."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from kward_host.base.errors import Failure
from kward_host.base.values import to_text
from kward_host.dialects.claude.decisions import decision_on_refusal
from kward_host.dialects.claude.inputs import hook_inputs, text_of_output
from kward_host.dialects.claude.replies import Reply, ReplyFormat, read_reply
from kward_host.dialects.claude.tools import CLAUDE_TOOLS
from kward_host.dialects.fields import Fields
from kward_host.dialects.replies import ReplyNotes, invalid_reply
from kward_host.foreign import claude_code
from kward_host.handlers.model import ModelHook
from kward_host.handlers.output import HookOutput, looks_like_a_refusal
from kward_host.handlers.runners import Handler
from kward_host.pipeline.catalog import RESULT_FIELDS
from kward_host.pipeline.decision import ALLOW, EXCERPT, Decision, DecisionName
from kward_host.pipeline.event import Event
from kward_host.pipeline.outcome import combine
from kward_host.pipeline.scope import Scope

LANGUAGE = claude_code.AGENT.name
CONTEXT = "hookSpecificOutput.additionalContext"
_EVENT_NAME = "hookSpecificOutput.hookEventName"
_PERMISSION = "hookSpecificOutput.permissionDecision"
_NEW_OUTPUT = "hookSpecificOutput.updatedToolOutput"
_NEW_MCP_OUTPUT = "hookSpecificOutput.updatedMCPToolOutput"
# These steer Claude Code's own screen, classifier or scheduling.
_NO_DIFFERENCE = (
    "suppressOutput",
    "terminalSequence",
    "async",
    "asyncTimeout",
    "hookSpecificOutput.sessionTitle",
    "hookSpecificOutput.classifierContext",
    "hookSpecificOutput.reloadSkills",
    "hookSpecificOutput.watchPaths",
)
PROGRAM_REPLIES = ReplyFormat(
    verdicts={
        "decision": {"approve": "allow", "block": "block", "deny": "block"},
        _PERMISSION: {"allow": "allow", "ask": "ask", "defer": "defer", "deny": "block"},
        "continue": {True: "allow", False: "halt"},
    },
    reasons=("hookSpecificOutput.permissionDecisionReason", "reason", "stopReason"),
    new_inputs=("hookSpecificOutput.updatedInput",),
    others=("systemMessage", CONTEXT, _EVENT_NAME, _NEW_OUTPUT, _NEW_MCP_OUTPUT, *_NO_DIFFERENCE),
    expected="decision is approve or block, permissionDecision is allow, deny, ask or defer, and continue is a boolean",
)
MODEL_ANSWERS = '{"ok": true} or {"ok": false, "reason": "<why>"}'
_MODEL_REPLIES = ReplyFormat(
    verdicts={"ok": {True: "allow", False: "block"}, "decision": {"approve": "allow", "block": "block"}},
    reasons=("reason",),
    new_inputs=(),
    others=("impossible",),
    expected=f"answer with {MODEL_ANSWERS}",
)

# The handler for one run: its paths, variables and arguments depend on the caller and on what it is sent.
HandlerFor = Callable[[Fields, Scope], Handler]


@dataclass(frozen=True)
class ClaudeHook:
    """Decides an event by its handler's reply. It lives as long as its generation."""

    event: str
    handler_for: HandlerFor
    notes: ReplyNotes
    fails_closed: bool

    language = LANGUAGE

    async def decide(self, event: Event, scope: Scope) -> Decision:
        decisions: list[Decision] = []
        inputs = hook_inputs(self.event, event, scope)
        for given in inputs:
            handler = self.handler_for(given, scope)
            output = await handler.ask(given, scope)
            try:
                reply = self._read_answer(output) if isinstance(handler, ModelHook) else self._read_output(output)
            except Failure as failure:
                raise output.standing(failure) from None
            self.notes.report([*reply.notes, *self._remarks(reply)], scope)
            if reply.fields.get("systemMessage"):
                scope.show("say", to_text(reply.fields["systemMessage"]))
            decision = self._decision(reply, given, len(inputs) > 1, event, scope)
            decisions.append(replace(decision, context=self._context(reply)))
            if decision.decision == "deny":
                break
        context = [text for decision in decisions for text in decision.context]
        combined = replace(combine(decisions), context=context or None)
        return ALLOW if combined == ALLOW else combined

    def _read_output(self, output: HookOutput) -> Reply:
        """Plain text is no decision, as in Claude Code, unless it contains a refusal."""
        reply = read_reply(output, PROGRAM_REPLIES)
        if not reply.refuses and (self.fails_closed or not reply.fields):
            output.check_status()
        if claude_code.EVENTS[self.event].block_means and looks_like_a_refusal(reply.plain_text):
            raise Failure("A refusal hides behind other output", output.text[:EXCERPT], "print the JSON object alone")
        return reply

    def _read_answer(self, output: HookOutput) -> Reply:
        reply = read_reply(output, _MODEL_REPLIES)
        if not reply.verdicts:
            raise invalid_reply(output.text, _MODEL_REPLIES.expected)
        gives_up = self.event == "Stop" and reply.fields.get("impossible") is True
        return replace(reply, verdicts=frozenset({"halt"})) if gives_up else reply

    def _decision(self, reply: Reply, given: Fields, is_one_of_several: bool, event: Event, scope: Scope) -> Decision:
        new_output = self._new_output(reply, event, scope)
        if new_output not in (None, given.get("tool_response")):
            if reply.refuses and reply.reason:  # It would have been the message of a warning.
                scope.show("say", reply.reason)
            return Decision("modify", payload={RESULT_FIELDS[event.name]: text_of_output(new_output, event)})
        if reply.refuses:
            return decision_on_refusal(reply, claude_code.EVENTS[self.event], claude_code.AGENT.title)
        if self.event == "Stop" and reply.fields.get(CONTEXT):  # Claude Code goes on working with it.
            return Decision("deny", to_text(reply.fields[CONTEXT]))
        decision = Decision("ask", reply.reason or None) if "ask" in reply.verdicts else ALLOW
        if self.event != "PreToolUse" or reply.new_input in (None, given["tool_input"]):
            return decision
        try:
            if is_one_of_several:
                raise Failure("One edit of several cannot be modified")
            arguments = self._changed_arguments(reply.new_input or {}, given["tool_input"], event, scope)
        except Failure as failure:  # It may be a redaction, so the call must not run as it is.
            return Decision("deny", f"A Claude Code hook changed this call in a way that cannot be applied. {failure}")
        word: DecisionName = "ask" if decision.decision == "ask" else "modify"
        return replace(decision, decision=word, payload={"arguments": arguments})

    def _new_output(self, reply: Reply, event: Event, scope: Scope) -> object | None:
        key = next((key for key in (_NEW_OUTPUT, _NEW_MCP_OUTPUT) if reply.fields.get(key) is not None), None)
        if key is None:
            return None
        if event.name in RESULT_FIELDS and (key == _NEW_OUTPUT or event["source"] == "mcp"):
            output: object = reply.fields[key]
            return output
        self.notes.report([f"its {key.partition('.')[2]} is not applied, since this event has no such output."], scope)
        return None

    def _changed_arguments(self, new: Fields, shown: Fields, event: Event, scope: Scope) -> Fields:
        left_out = [key for key in CLAUDE_TOOLS.changes_left_out(new, shown, event) if key != "description"]
        self.notes.report((f"its updatedInput changes {key}, which cannot be applied." for key in left_out), scope)
        return CLAUDE_TOOLS.changed_arguments(new, shown, event, scope.root)

    def _context(self, reply: Reply) -> list[str]:
        """What Claude Code would pass to the model."""
        texts = [reply.fields.get(CONTEXT)] if self.event != "Stop" else []
        if self.event in ("SessionStart", "UserPromptSubmit"):
            texts.append(reply.plain_text)
        if self.event in ("PostToolUse", "PostToolUseFailure") and reply.refuses:
            texts.append(reply.reason)
        return [to_text(text) for text in texts if text]

    def _remarks(self, reply: Reply) -> list[str]:
        """A sentence for each part of the reply that has no effect here, or would have none in Claude Code."""
        remarks = []
        if reply.fields.get("decision") == "deny":
            remarks.append('its "decision": "deny" is obeyed here, but not by Claude Code. Write "block".')
        if reply.fields.get(_PERMISSION) not in (None, "allow") and reply.fields.get(_EVENT_NAME) != self.event:
            remarks.append(f'Claude Code would ignore its hookSpecificOutput. Add "hookEventName": "{self.event}".')
        if reply.new_input is not None and self.event != "PreToolUse":
            remarks.append("its updatedInput is not applied, since only PreToolUse can change a call.")
        return remarks
