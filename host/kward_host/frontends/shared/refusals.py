"""Refusals that a frontend makes itself, each recorded in the audit log. It needs no running host."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial

from kward_host.base.errors import HostError, Report
from kward_host.base.home import Home
from kward_host.base.limits import MIB
from kward_host.foreign.fallback import safe_answer
from kward_host.pipeline.audit.redaction import Redactor
from kward_host.pipeline.audit.refusals import audit_without_a_host, refusal_line

_SESSION_ID = re.compile(rb'"session_id"\s*:\s*"([^"\\]{1,500})"')


class HooksNotLoaded(HostError):
    """The hooks cannot load. The message may quote a plugin or config file, so the audit log does not get it."""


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
        return f"kward-host could not check this call: {Redactor([payload], self.secrets).quote(str(error))}"

    def safe_answer(self, agent: str, event: str, data: bytes, error: HostError, payload: object = None) -> bytes:
        """What another agent gets when no hook could decide its event. `event` and `data` may be anything."""
        head = data[:MIB]  # An event may have been refused because it is too large to parse.
        answer = safe_answer(agent, event, head, str(error))
        is_only_a_message = json.loads(answer).keys() <= {"systemMessage"}
        if not is_only_a_message:
            found = _SESSION_ID.search(head.partition(b'"tool_input"')[0])
            session = found[1].decode(errors="replace") if found else ""
            self.record("tool_call_before", self.reason_for_log(error, payload), frontend=agent, session=session)
        return answer
