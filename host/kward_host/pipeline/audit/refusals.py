"""Record a refusal that no hook made, or that differs from what the hooks decided. It needs no running host."""

from __future__ import annotations

from contextlib import closing

from kward_host.base.errors import Report
from kward_host.base.home import Home
from kward_host.pipeline.audit.fields import Secrets, caller_fields, event_fields, fields, timestamp
from kward_host.pipeline.audit.log import AuditLog
from kward_host.pipeline.audit.redaction import Redactor
from kward_host.pipeline.catalog import phase_of
from kward_host.pipeline.event_ids import new_event_id


def refusal_line(
    event: str,
    reason: str,
    *,
    decision: str = "deny",
    event_id: str | None = None,
    session: str = "",
    workspace: str = "",
    frontend: str = "",
    secrets: Secrets = (),
) -> str:
    """A `result` record with `refused` set. Give the hooks' `event_id` if they ran, so that the records go together.

    `reason` must be our own words. A hook's message or a load's error may hold values that cannot be known here.
    """
    redactor = Redactor((), secrets)
    message = redactor.message(reason)
    event_id = redactor.message(event_id or new_event_id())
    result = {"kind": "result", "decision": decision, "message": message, "warnings": [], "messages": [message]}
    parts = (
        fields({"timestamp": timestamp(), "event_id": event_id}),
        event_fields(secrets, event or "unknown", phase_of(event)),
        fields(result | {"refused": True, "handler_count": 0, "payload_keys": []}),
        caller_fields(secrets, session, workspace, frontend),
    )
    return f"{{{','.join(parts)}}}\n"


def audit_without_a_host(home: Home, report: Report, line: str) -> None:
    with closing(AuditLog(home.logs, report)) as log:
        log.append(line)
