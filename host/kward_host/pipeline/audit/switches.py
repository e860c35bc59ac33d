"""Record that the user has switched something off or on. It needs no running host."""

from __future__ import annotations

from kward_host.base.errors import Report
from kward_host.base.home import Home
from kward_host.pipeline.audit.records import switch_line
from kward_host.pipeline.audit.refusals import audit_without_a_host


def audit_switch(home: Home, report: Report, kind: str, target: str, until: float | None = None) -> None:
    audit_without_a_host(home, report, switch_line(kind, target, until))
