"""Report a decision that a hook makes and does not return, in either language."""

from __future__ import annotations

from kward_host.base.errors import Diagnostic, Report
from kward_host.pipeline.unheeded import NOT_RETURNED


class DroppedDecisions:
    """Reports each place once in a generation, since a hook may well do it for every event."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._reported: set[tuple[str, int]] = set()

    def report(self, path: str, line: int) -> None:
        if (path, line) not in self._reported:
            self._reported.add((path, line))
            self._report(Diagnostic(NOT_RETURNED, path, line))
