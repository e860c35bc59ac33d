"""Record that the user has switched something off or on. It needs no running host."""

from __future__ import annotations

from contextlib import closing

from kward_host.base.errors import Report
from kward_host.base.home import Home
from kward_host.pipeline.audit.log import AuditLog
from kward_host.pipeline.audit.records import switch_line


def audit_switch(home: Home, report: Report, kind: str, target: str, until: float | None = None) -> None:
    with closing(AuditLog(home.logs, report)) as log:
        log.append(switch_line(kind, target, until))
