"""What the hooks of an event, or of the stages of a tool call, add up to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from kward_host.base.values import thaw, to_text
from kward_host.pipeline.catalog import RESULT_FIELDS
from kward_host.pipeline.decision import ALLOW, BY_STRICTNESS, Decision, DecisionName, message_for_the_user
from kward_host.pipeline.dispatch import Stage


@dataclass(frozen=True)
class HookRun:
    """One row of an outcome's trace. `applied` is false if the decision had no say, as when observed."""

    id: str
    event: str
    order: int
    language: str
    source: str
    decision: DecisionName
    message: str | None
    duration_ms: float
    failed: bool
    applied: bool


def combine(decisions: Sequence[Decision]) -> Decision:
    """The first deny, else the first ask, else the last modify, else the first warn, else a plain allow."""
    for word in reversed(BY_STRICTNESS[1:]):
        for decision in reversed(decisions) if word == "modify" else decisions:
            if decision.decision == word:
                return decision
    return ALLOW


def warnings_of(decisions: Sequence[Decision]) -> list[str]:
    return [decision.message for decision in decisions if decision.decision == "warn" and decision.message]


class Outcome:
    """Act on `allowed`, with `payload`. An approved ask has the decision "ask" and is allowed."""

    def __init__(self, stages: Sequence[Stage], decisions: Sequence[Decision], approved: bool) -> None:
        self._stages = stages
        combined = combine(decisions) if decisions else ALLOW
        self.event_id: str = stages[0].event.id
        self.decision: DecisionName = combined.decision
        self.message: str | None = message_for_the_user(combined)
        self.reason: str | None = combined.message  # The message as a model may read it, without a hint.
        self.allowed: bool = approved if combined.decision == "ask" else combined.decision != "deny"
        self.warnings: list[str] = warnings_of(decisions) if decisions else []
        self.context: list[str] = (
            [text for decision in decisions for text in decision.context or ()] if decisions else []
        )

    @cached_property
    def payload(self) -> dict[str, Any]:
        """The final payload, as the caller's own copy."""
        payload: dict[str, Any] = thaw(self._stages[0].event.payload)
        return payload

    @cached_property
    def metadata(self) -> dict[str, Any]:
        """What the hooks passed on with their decisions, merged, as the caller's own copy."""
        metadata: dict[str, Any] = thaw(self._stages[0].event.metadata)
        return metadata

    @cached_property
    def arguments(self) -> dict[str, Any]:
        """For a tool call, the arguments to run it with. A mapped tool gets them under its own names."""
        arguments: dict[str, Any] = self.payload.get("arguments") or {}
        return arguments

    @cached_property
    def result(self) -> str:
        """After a tool, the text to give the model: the result or the error, as the hooks left it."""
        event = self._stages[0].event
        return to_text(event.payload.get(RESULT_FIELDS.get(event.name, "")))

    @cached_property
    def hints(self) -> list[str]:
        """For the user alone: how to go on without each failed guard that has a part in the decision."""
        return list(dict.fromkeys(each._hint for _, each in deciders(self) if each._hint))

    @cached_property
    def trace(self) -> list[HookRun]:
        return [
            HookRun(
                id=hook.id,
                event=hook.event,
                order=hook.order,
                language=hook.language,
                source=hook.source,
                decision=decided.decision.decision if decided else "allow",
                message=message_for_the_user(decided.decision) if decided else None,
                duration_ms=round(milliseconds, 3),
                failed=bool(decided and decided.failure),
                applied=decided.applied if decided else hook not in stage.chain.observed,
            )
            for stage in self._stages
            for hook, _, milliseconds, decided in stage.steps
        ]

    def to_dict(self) -> dict[str, Any]:
        names = ("event_id", "decision", "allowed", "message", "payload", "warnings", "context", "metadata")
        return {name: getattr(self, name) for name in names} | {"trace": [asdict(run) for run in self.trace]}

    def __bool__(self) -> bool:
        """`if outcome:` must not let a denied action through."""
        return self.allowed

    def __repr__(self) -> str:
        return f"Outcome(decision={self.decision!r}, allowed={self.allowed}, message={self.message!r})"


def guard_failures(outcome: Outcome) -> list[str]:
    """For the user, where a model gets no reason: why each guard failed, and how to go on without it."""
    decided = [decision for stage in outcome._stages for _, decision in stage.decisions]
    return [to_text(message_for_the_user(decision)) for decision in decided if decision._hint]


def deciders(outcome: Outcome) -> list[tuple[str, Decision]]:
    """Each hook's decision that is the outcome's too, with the hook's id: the one deny, say, or every ask."""
    decided = [pair for stage in outcome._stages for pair in stage.decisions]
    return [(hook_id, each) for hook_id, each in decided if each.decision == outcome.decision]
