"""One recorded call, which is one line of a recording."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from kward_host.pipeline.decision import Decision, DecisionName
from kward_host.pipeline.dispatch import Stage
from kward_host.pipeline.event import ENVELOPE
from kward_host.pipeline.origin import Origin
from kward_host.pipeline.outcome import combine

FORMAT = 1


@dataclass(frozen=True)
class Step:
    """A hook that did more than plainly allow, and whose decision counted."""

    event: str
    hook: str
    decision: DecisionName
    message: str | None = None
    payload: Mapping[str, Any] | None = None
    metadata: Mapping[str, Any] | None = None


@dataclass(frozen=True)
class Verdict:
    """What came of a call, before anyone was asked."""

    decision: DecisionName = "allow"
    message: str | None = None
    hook: str | None = None  # The one whose decision won.
    rewrite: Mapping[str, Any] = field(default_factory=dict)  # The new value of each field or argument that changed.
    steps: Sequence[Step] = ()


@dataclass(frozen=True)
class RecordedCall:
    """An event, or a tool call with all its stages, as its caller sent it."""

    id: str
    time: datetime
    event: str
    payload: Mapping[str, Any]
    root: str  # The session's workspace.
    verdict: Verdict
    cwd: str | None = None  # Only a tool call has one.
    context: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # The event's session, turn and so on.
    native: Mapping[str, Any] = field(default_factory=dict)  # The event as another agent sent it.
    is_masked: bool = False

    @property
    def is_tool_call(self) -> bool:
        return self.cwd is not None

    @property
    def given(self) -> Mapping[str, Any]:
        """What a rewrite applies to: a tool call's arguments, or an event's payload."""
        given: Mapping[str, Any] = self.payload["arguments"] if self.is_tool_call else self.payload
        return given


def recorded_call(
    stages: Sequence[Stage], policy: Decision | None, root: str, cwd: str | None, origin: Origin
) -> RecordedCall:
    event = stages[0].emitted
    context = {part: getattr(event, part) for part in ENVELOPE if getattr(event, part)}
    verdict = _verdict(stages, policy, is_tool_call=cwd is not None)
    return RecordedCall(
        event.id, event.timestamp, event.name, event.payload, root, verdict, cwd, context, origin.native
    )


def _verdict(stages: Sequence[Stage], policy: Decision | None, *, is_tool_call: bool) -> Verdict:
    first = stages[0]
    decided = [(stage.event.name, hook, decision) for stage in stages for hook, decision in stage.decisions]
    if policy:
        decided.append((first.event.name, "permissions", policy))
    if not decided:
        return Verdict()
    winner = combine([decision for _, _, decision in decided])
    before, after = first.emitted.payload, first.event.payload
    if is_tool_call:
        before, after = before["arguments"], after["arguments"]
    is_rewritten = winner.decision != "deny" and isinstance(after, Mapping)
    return Verdict(
        winner.decision,
        winner.message,
        next((hook for _, hook, decision in decided if decision is winner), None),
        {key: value for key, value in after.items() if value != before.get(key)} if is_rewritten else {},
        [Step(event, hook, each.decision, each.message, each.payload, each.metadata) for event, hook, each in decided],
    )
