"""What another agent gets when no hook could decide its event."""

from __future__ import annotations

import json

from kward_host.base.errors import HostError
from kward_host.foreign.fallback import UndecidedEvent
from kward_host.frontends.shared.refusals import Refusals


def undecided_answer(
    refusals: Refusals, event: UndecidedEvent, error: HostError, payload: object, *, guards_results: bool
) -> bytes:
    """A tool is denied, and so is a result that a guard should have seen. Both are recorded."""
    withholds = guards_results and event.brings_a_result
    if withholds or event.is_before_a_tool:
        name, reason = "tool_call_after" if withholds else "tool_call_before", refusals.reason_for_log(error, payload)
        refusals.record(name, reason, frontend=event.agent.name, session=event.session_id)
    return json.dumps(event.withholding_answer(str(error)) if withholds else event.safe_answer(str(error))).encode()
