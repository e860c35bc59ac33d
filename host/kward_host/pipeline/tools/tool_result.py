"""What came of a tool call."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from kward_host.base.errors import Diagnostic, HostError, Report
from kward_host.pipeline.outcome import Outcome

DECLINED = "Declined: "
_FAILED = "Error:"


@dataclass(frozen=True)
class ToolResult:
    """`text` is for the model, in Kward's words. Our own code reads `status`, and never the text."""

    text: str
    status: Literal["done", "failed", "declined"] = "done"

    @classmethod
    def failed(cls, reason: object) -> ToolResult:
        return cls(f"{_FAILED} {reason}", "failed")

    @classmethod
    def declined(cls, reason: str) -> ToolResult:
        return cls(DECLINED + reason, "declined")

    @classmethod
    def from_text(cls, text: str) -> ToolResult:
        """For a tool that is not ours and returns only text. Kward's convention is then all that marks a failure."""
        return cls(text, "failed" if text.startswith(_FAILED) else "done")


class RewrittenError(HostError):
    """Stands for an error that a tool raised, and whose text a hook has changed."""

    def __init__(self, text: str, kind: type[Exception]) -> None:
        super().__init__(text)
        self.kind = kind


def refusal(outcome: Outcome, tool: str) -> str:
    """Why a call that was not allowed does not run, as a model may read it."""
    if outcome.decision == "deny":
        return outcome.reason or f"tool call denied: {tool}"
    if any(run.decision == "ask" and run.applied for run in outcome.trace):
        return outcome.reason or f"tool call approval denied: {tool}"
    return declined_by_user(tool)


def report_hints(hints: Iterable[str], report: Report) -> None:
    """Where a model gets the reason, this is how the user learns the way out."""
    for hint in hints:
        report(Diagnostic(hint))


def declined_by_user(tool: str) -> str:
    return f"tool execution denied by user: {tool}"
