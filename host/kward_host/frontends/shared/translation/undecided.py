"""What another agent gets when no hook could decide its event."""

from __future__ import annotations

from kward_host.base.errors import HostError
from kward_host.foreign.fallback import withholding_answer
from kward_host.frontends.shared.refusals import Refusals


def undecided_answer(
    refusals: Refusals, agent: str, event: str, data: bytes, error: HostError, payload: object, *, guards_results: bool
) -> bytes:
    """`Refusals.safe_answer`, unless the event brings a tool's result that a guard should have seen."""
    answer = withholding_answer(agent, event, data, str(error)) if guards_results else None
    if answer is None:
        return refusals.safe_answer(agent, event, data, error, payload)
    refusals.record("tool_call_after", refusals.reason_for_log(error, payload), frontend=agent)
    return answer
