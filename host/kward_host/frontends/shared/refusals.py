"""Refusals that a frontend makes itself, each recorded in the audit log. It needs no running host."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

from kward_host.base.errors import HostError, Report, UsageError
from kward_host.base.home import Home
from kward_host.pipeline.audit.redaction import Redactor
from kward_host.pipeline.audit.refusals import audit_without_a_host, refusal_line


class HooksNotLoaded(HostError):
    """The hooks cannot load. The message may quote a plugin or config file, so the audit log does not get it."""


class UnreadableCall(UsageError):
    """Another agent's call cannot be shown to the hooks. The message is ours, and quotes at most a whole value."""


def audit_writer(home: Home, report: Report) -> Callable[[str], None]:
    return partial(audit_without_a_host, home, report)


@dataclass(frozen=True)
class Refusals:
    """Records the refusals of one frontend. It is cheap, and made for each need."""

    write: Callable[[str], None] | None  # Takes a line of the audit log. With None, nothing is recorded.
    workspace: str
    secrets: Collection[str] = ()

    def record(
        self,
        event: str,
        reason: str,
        *,
        frontend: str = "",
        session: str = "",
        event_id: str | None = None,
        decision: str = "deny",
    ) -> None:
        """`reason` must be free of payload values."""
        if self.write:
            caller = {"session": session, "workspace": self.workspace, "frontend": frontend}
            secrets = tuple(self.secrets)
            line = refusal_line(event, reason, decision=decision, event_id=event_id, secrets=secrets, **caller)
            self.write(line)

    def reason_for_log(self, error: HostError, payload: object = None) -> str:
        """Give the `payload` if the error came after it was read, since it may then quote it."""
        if isinstance(error, HooksNotLoaded):
            return "kward-host could not check this call: the hooks could not load."
        redactor = Redactor([payload], self.secrets)
        redact = redactor.message if isinstance(error, UnreadableCall) else redactor.quote
        return f"kward-host could not check this call: {redact(str(error))}"
