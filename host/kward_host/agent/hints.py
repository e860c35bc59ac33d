"""Keep from a model the line that says how to disable a failed guard. The model might run that command."""

from __future__ import annotations

from kward_host.base.errors import Diagnostic, Report
from kward_host.pipeline.dispatch import way_out

_HINT_START = way_out("HOOK").partition("HOOK")[0]


def split_off_hints(reason: str) -> tuple[str, list[str]]:
    """Returns the reason for the model, and the hints for the user."""
    lines = reason.split("\n")
    hints = list(dict.fromkeys(line for line in lines if line.startswith(_HINT_START)))
    return "\n".join(line for line in lines if line not in hints), hints


def without_hints(reason: str, report: Report) -> str:
    """Returns the reason for the model, and reports each hint to the user."""
    reason, hints = split_off_hints(reason)
    for hint in hints:
        report(Diagnostic(hint))
    return reason
