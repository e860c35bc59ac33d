"""How a call's outcome would change, and which hook is the cause."""

from __future__ import annotations

from dataclasses import dataclass, field

from kward_host.pipeline.decision import BY_STRICTNESS
from kward_host.pipeline.recording.call import RecordedCall, Verdict


@dataclass(frozen=True)
class Replayed:
    """A past call, and what would come of it now."""

    call: RecordedCall
    now: Verdict

    @property
    def differs(self) -> bool:
        then = self.call.verdict
        return (then.decision, then.rewrite) != (self.now.decision, self.now.rewrite)

    @property
    def cause(self) -> str | None:
        """The hook that now decides more strictly, or no longer does, or rewrites in another way."""
        then, now = self.call.verdict, self.now
        if then.decision != now.decision:
            return max(then, now, key=lambda verdict: _strictness(verdict.decision)).hook
        old, new = ([(step.hook, step.payload) for step in each.steps if step.payload] for each in (then, now))
        return next(
            (hook for hook, payload in (*new, *old) if ((hook, payload) in old) != ((hook, payload) in new)), None
        )


@dataclass
class Comparison:
    """The result of one replay."""

    replayed: list[Replayed] = field(default_factory=list)
    left_out: dict[str, str] = field(default_factory=dict)  # The kind of each hook that matched and was not run.

    @property
    def changes(self) -> list[Replayed]:
        return [each for each in self.replayed if each.differs]

    def __str__(self) -> str:
        changed, total = len(self.changes), len(self.replayed)
        return f"{changed:,} of {total:,} calls {'changes' if changed == 1 else 'change'}"


def _strictness(decision: str) -> int:
    return BY_STRICTNESS.index(decision) if decision in BY_STRICTNESS else 0
