"""One hook written for Claude Code: a Kward event in its words, and its output as a decision."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kward_host.base.errors import Failure
from kward_host.base.values import freeze, to_list, to_text
from kward_host.dialects.agents.tools import COUNTERPARTS, Counterpart
from kward_host.handlers.command import CommandHook
from kward_host.handlers.http import HttpHook
from kward_host.pipeline.decision import ALLOW, Decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.outcome import combine
from kward_host.pipeline.patterns import PatternError, Regexp
from kward_host.pipeline.scope import Scope
from kward_host.pipeline.selectors import Selector

# The Kward events behind each of Claude's, with what a matcher sees there if that is fixed.
KWARD_EVENTS: dict[str, dict[str, str | None]] = {
    "SessionStart": {
        "session_create": "startup",
        "session_resume": "resume",
        "session_fork": "fork",
        "session_compact_after": "compact",
    },
    "UserPromptSubmit": {"turn_start": None},
    "PreToolUse": {"tool_call_before": None},
    "PostToolUse": {"tool_call_after": None},
    "PostToolUseFailure": {"tool_call_error": None},
    "Stop": {"turn_end": None},
    "PreCompact": {"session_compact_before": None},
    "PostCompact": {"session_compact_after": None},
    "SubagentStart": {"worker_job_start_after": None},
    "SubagentStop": {"worker_job_ready_for_review": None, "worker_job_failed": None},
}
_A_BLOCK_MEANS = {
    **dict.fromkeys(("UserPromptSubmit", "PreToolUse", "Stop", "PreCompact"), "deny"),
    **dict.fromkeys(("PostToolUse", "PostToolUseFailure"), "warn"),
}
_BLOCKING_EXIT = 2


def _counterpart(event: Event) -> Counterpart | None:
    """The tool that Claude Code itself used, else its usual one for the job."""
    fitting = [each for each in COUNTERPARTS["claude-code"] if each.ours == event["tool_name"]]
    return next((each for each in fitting if each.theirs == event.turn.get("tool")), fitting[0] if fitting else None)


def _tool_name(event: Event) -> str:
    if event["source"] == "mcp":
        return f"mcp__{event['server_name']}__{event['remote_name']}"
    return counterpart.theirs if (counterpart := _counterpart(event)) else to_text(event["tool_name"])


def names_in(matcher: str) -> list[str]:
    return re.split(r"\s*[|,]\s*", matcher)


class ClaudeSelector(Selector):
    def __init__(self, event: str, matcher: str, claude_runs_it: bool, project: Path | None) -> None:
        super().__init__({})
        self._event, self._matcher, self._claude_runs_it, self._project = event, matcher, claude_runs_it, project
        self._names = names_in(matcher) if re.fullmatch(r"[\w|, -]*", matcher) else None
        try:
            self._pattern = None if self._names or matcher == "*" else Regexp(matcher)
        except PatternError as error:
            raise ValueError(f"its matcher {matcher} cannot be used: {error}") from None

    def subject(self, event: Event) -> str | None:
        """What the matcher sees. None where Claude ignores it."""
        if event.name.startswith("tool_call"):
            return _tool_name(event)
        if self._event.endswith("Compact"):
            return to_text(event.turn.get("trigger")) or "manual"
        return to_text(event["role"]) if event.name.startswith("worker") else KWARD_EVENTS[self._event][event.name]

    def mismatch(self, event: Event) -> str | None:
        if self._claude_runs_it and event.frontend.get("name") == "claude-code":
            return "Claude Code runs it itself"
        if self._project and event.workspace.get("root") != str(self._project):
            return f"it belongs to {self._project}"
        subject = self.subject(event)
        if subject is None or self._matcher in ("", "*"):
            return None
        matches = self._pattern.search(subject) if self._pattern else subject in (self._names or ())
        return None if matches else f"its matcher is {self._matcher}, and the event has {subject}"

    def explain(self, key: str, event: Event) -> str:
        return key


@dataclass(frozen=True)
class ClaudeHook:
    event: str
    handler: CommandHook | HttpHook
    selector: ClaudeSelector

    language = "claude-code"

    async def decide(self, event: Event, scope: Scope) -> Decision:
        decisions: list[Decision] = []
        inputs = self._inputs(event, scope)
        for given in inputs:
            output, blocked = await self._run(json.dumps(given, ensure_ascii=False).encode(), scope)
            decisions.append(self._read(output, blocked, event, scope, given if len(inputs) == 1 else None))
            if decisions[-1].decision == "deny":
                break
        context = [text for decision in decisions for text in decision.context or ()]
        return replace(combine(decisions), context=context) if context else combine(decisions)

    async def _run(self, data: bytes, scope: Scope) -> tuple[str, str | None]:
        """Its output, and the reason if it blocked by its exit status."""
        if isinstance(self.handler, HttpHook):
            return (await self.handler.post(data)).decode("utf-8-sig", "replace"), None
        ended = await self.handler.run(data, scope, {"CLAUDE_PROJECT_DIR": scope.root})
        if ended.status == _BLOCKING_EXIT:
            return "", ended.stderr or "A Claude Code hook blocked this."
        return ended.output().decode("utf-8-sig", "replace"), None

    def _inputs(self, event: Event, scope: Scope) -> list[dict[str, Any]]:
        """Usually one. An edit of several parts is shown as one Edit for each."""
        native = scope.native if event.frontend.get("name") == "claude-code" else {}
        session = {"session_id": event.session.get("id") or f"kward-host-{os.getpid()}-{scope.key}", "cwd": scope.root}
        given = {**session, "transcript_path": event.session.get("path"), **self._fields(event), **native}
        given["hook_event_name"] = self.event
        if not event.name.startswith("tool_call"):
            return [given]
        arguments, counterpart = event["arguments"] or {}, _counterpart(event)
        if counterpart is None:
            return [given | {"tool_input": arguments}]
        taken = {key: value for key, value in arguments.items() if key in counterpart.names and value is not None}
        edits = to_list(arguments.get("edits")) or [{"old_text": "", "new_text": ""}]
        try:
            parts = [
                counterpart.fields(taken | ({"edits": [edit]} if counterpart.edit else {}), scope.root)
                for edit in edits
            ]
        except ValueError as error:
            raise Failure(f"The call cannot be shown to a Claude Code hook, because of {error}") from None
        return [given | {"tool_input": {**native.get("tool_input", {}), **part}} for part in parts]

    def _fields(self, event: Event) -> dict[str, Any]:
        subject = self.selector.subject(event)
        tool = {"tool_name": subject, "tool_use_id": event["tool_call_id"]}
        agent = {"agent_id": event["worker_id"], "agent_type": subject}
        fields: dict[str, dict[str, Any]] = {
            "SessionStart": {"source": subject},
            "UserPromptSubmit": {"prompt": event["input"]},
            "PreToolUse": tool,
            "PostToolUse": tool | {"tool_response": event["content"]},
            "PostToolUseFailure": tool | {"error": event["error"]},
            "Stop": {"stop_hook_active": bool(event.turn.get("rounds")), "last_assistant_message": event["answer"]},
            "PreCompact": {"trigger": subject, "custom_instructions": event["instructions"]},
            "PostCompact": {"trigger": subject},
            "SubagentStart": agent,
            "SubagentStop": agent | {"agent_transcript_path": event["session_path"], "stop_hook_active": False},
        }
        return fields[self.event]

    def _read(
        self, text: str, blocked: str | None, event: Event, scope: Scope, shown: Mapping[str, Any] | None
    ) -> Decision:
        output = _parse(text := text.strip())
        own = output["hookSpecificOutput"] if isinstance(output.get("hookSpecificOutput"), dict) else {}
        plain = text if not text.startswith("{") and self.event in ("SessionStart", "UserPromptSubmit") else None
        context = [to_text(each) for each in (plain, own.get("additionalContext")) if each] or None
        if output.get("systemMessage"):
            scope.show("say", to_text(output["systemMessage"]))
        permission, reason = own.get("permissionDecision"), own.get("permissionDecisionReason") or output.get("reason")
        if permission not in (None, "allow", "deny", "ask") or output.get("decision") not in (
            None,
            "approve",
            "block",
            "deny",
        ):
            raise Failure("Unknown hook decision", to_text(permission or output["decision"])[:200])
        stops = output.get("continue") is False and self.event != "Stop"
        if blocked or stops or permission == "deny" or output.get("decision") in ("block", "deny"):
            message = to_text(blocked or reason or output.get("stopReason")) or None
            return Decision(_A_BLOCK_MEANS.get(self.event, "allow"), message, context=context)
        changed = own.get("updatedInput") if self.event == "PreToolUse" else None
        if changed is not None and (shown is None or changed != shown["tool_input"]):
            if shown is None or permission == "ask" or not isinstance(changed, dict):
                return Decision("deny", "A Claude Code hook changed this call in a way that cannot be applied.")
            return Decision("modify", payload={"arguments": _arguments(changed, event, scope.root)}, context=context)
        if permission == "ask":
            return Decision("ask", to_text(reason) or None, context=context)
        return Decision("allow", context=context) if context else ALLOW


def _parse(text: str) -> Mapping[str, Any]:
    """Plain text is no decision, as in Claude Code. Broken JSON is a failure, since it may be a deny."""
    try:
        output: Mapping[str, Any] = freeze(json.loads(text)) if text.startswith("{") else {}
    except (ValueError, RecursionError):
        raise Failure("Command hook returned invalid JSON", text[:200]) from None
    return output


def _arguments(changed: Mapping[str, Any], event: Event, root: str) -> Mapping[str, Any]:
    """`updatedInput` replaces the whole input, and a modification merges: what it left out becomes null."""
    counterpart = _counterpart(event)
    new = counterpart.arguments(changed, root, root) if counterpart else changed
    return {
        **dict.fromkeys(key for key in event["arguments"] or () if not counterpart or key in counterpart.names),
        **new,
    }
