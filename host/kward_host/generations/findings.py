"""The diagnostics of one load."""

from __future__ import annotations

from kward_host.base.errors import Diagnostic, Report


class LoadFindings:
    """Holds a load's diagnostics back until it is known that the load will serve. After that it passes them on."""

    def __init__(self, report: Report) -> None:
        self.held: list[Diagnostic] = []
        self._report = report
        self._announced = False

    def report(self, diagnostic: Diagnostic) -> None:
        is_progress = diagnostic.level == "log" or (diagnostic.level == "notice" and not diagnostic.path)
        if self._announced or is_progress:
            self._report(diagnostic)
        else:
            self.held.append(diagnostic)

    def announce(self) -> None:
        self._announced = True
        for diagnostic in self.held:
            self._report(diagnostic)
