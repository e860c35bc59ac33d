"""Report what a hook does as it runs, and its author cannot have meant, in either language."""

from __future__ import annotations

from kward_host.base.errors import Diagnostic
from kward_host.base.spelling import suggest
from kward_host.plugins.registry import Registry


class Slips:
    """Reports each place once in a generation, since a hook may well do it for every event."""

    def __init__(self, registry: Registry) -> None:
        self.catalog = registry.catalog
        self._report = registry.environment.report
        self._reported: set[tuple[str, int, str]] = set()

    def dropped_decision(self, path: str, line: int) -> None:
        message = "this decision is not returned, so it has no effect. Write `return` before it, or `next` in Ruby."
        self._report_once("decision", Diagnostic(message, path, line))

    def missing_field(self, path: str, line: int, event: str, key: str) -> None:
        """A field that the event has only at times is no slip."""
        fields = self.catalog[event].fields
        if fields and key not in fields:
            advice = suggest(key, fields) or f" It has: {', '.join(fields)}."
            message = f"{event} never has the field {key[:100]}, so this reads nothing.{advice}"
            self._report_once(event, Diagnostic(message, path, line))

    def other_kind_of_key(self, path: str, line: int, given: str, real: str) -> None:
        message = f"in Kward the key {given[:100]} finds nothing here. Write {real[:100]}, which works in both."
        self._report_once("key", Diagnostic(message, path, line, "notice"))

    def _report_once(self, kind: str, slip: Diagnostic) -> None:
        place = slip.path or "", slip.line or 0, kind
        if place not in self._reported:
            self._reported.add(place)
            self._report(slip)
