"""One hook written for Claude Code: a Kward event in its words, and its output as a decision."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kward_host.base.errors import Failure
from kward_host.base.values import freeze, to_text
from kward_host.dialects.claude import events as claude_events
from kward_host.dialects.claude.events import A_BLOCK_MEANS, BLOCKING_EXIT, from_claude, new_arguments
from kward_host.handlers.command import CommandHook
from kward_host.handlers.http import HttpHook
from kward_host.patterns import PatternError, Regexp
from kward_host.pipeline.decision import ALLOW, Decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.outcome import combine
from kward_host.pipeline.scope import Scope
from kward_host.pipeline.selectors import Selector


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

    def mismatch(self, event: Event) -> str | None:
        if self._claude_runs_it and from_claude(event):
            return "Claude Code runs it itself"
        if self._project and event.workspace.get("root") != str(self._project):
            return f"it belongs to {self._project}"
        subject = claude_events.subject(self._event, event)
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

    language = "claude-code"

    async def decide(self, event: Event, scope: Scope) -> Decision:
        decisions: list[Decision] = []
        inputs = claude_events.inputs(self.event, event, scope)
        for given in inputs:
            output, blocked = await self._run(given, scope)
            decisions.append(self._read(output, blocked, event, scope, given if len(inputs) == 1 else None))
            if decisions[-1].decision == "deny":
                break
        context = [text for decision in decisions for text in decision.context or ()]
        return replace(combine(decisions), context=context) if context else combine(decisions)

    async def _run(self, given: Mapping[str, Any], scope: Scope) -> tuple[str, str | None]:
        """Its output, and the reason if it blocked by its exit status."""
        if isinstance(self.handler, HttpHook):
            return await self.handler.ask(given, scope), None
        data = json.dumps(given, ensure_ascii=False).encode()
        project = {"CLAUDE_PROJECT_DIR": scope.root}
        ended = await _with_paths(self.handler, project).run(data, scope, project)
        if ended.status == BLOCKING_EXIT:
            return "", ended.stderr or "A Claude Code hook blocked this."
        return ended.output().decode("utf-8-sig", "replace"), None

    def _read(
        self, text: str, blocked: str | None, event: Event, scope: Scope, shown: Mapping[str, Any] | None
    ) -> Decision:
        text = text.strip()
        output = _parse(text)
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
            return Decision(A_BLOCK_MEANS.get(self.event, "allow"), message, context=context)
        changed = own.get("updatedInput") if self.event == "PreToolUse" else None
        if changed is not None and (shown is None or changed != shown["tool_input"]):
            if shown is None or permission == "ask" or not isinstance(changed, dict):
                return Decision("deny", "A Claude Code hook changed this call in a way that cannot be applied.")
            return Decision("modify", payload={"arguments": new_arguments(changed, event, scope.root)}, context=context)
        if permission == "ask":
            return Decision("ask", to_text(reason) or None, context=context)
        return Decision("allow", context=context) if context else ALLOW


def _with_paths(handler: CommandHook, project: Mapping[str, str]) -> CommandHook:
    """With `args` there is no shell to expand `${CLAUDE_PROJECT_DIR}` and its kin, so they are replaced as text."""
    if handler.argv[:2] == ("/bin/sh", "-c"):
        return handler
    paths = {**handler.env, **project}
    argv = [re.sub(r"\$\{(\w+)\}", lambda found: paths.get(found[1], found[0]), word) for word in handler.argv]
    return replace(handler, argv=tuple(argv))


def _parse(text: str) -> Mapping[str, Any]:
    """Plain text is no decision, as in Claude Code. Broken JSON is a failure, since it may be a deny."""
    try:
        output: Mapping[str, Any] = freeze(json.loads(text)) if text.startswith("{") else {}
    except (ValueError, RecursionError):
        raise Failure("Command hook returned invalid JSON", text[:200]) from None
    return output
