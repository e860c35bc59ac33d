"""The one path by which a call is put to the user."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from kward_host.base.errors import Diagnostic
from kward_host.base.values import thaw
from kward_host.pipeline.frontend import supports
from kward_host.pipeline.scope import Scope

# What came of an ask, in the words of the audit log.
ApprovalAnswer = Literal["approved", "declined", "forwarded", "nobody to ask", "not needed"]


async def ask_for_approval(
    scope: Scope, event_id: str, event: str, payload: Mapping[str, Any], asks: Sequence[tuple[str, str | None]]
) -> ApprovalAnswer:
    """`asks` has the id and message of each hook that asked. Only an explicit yes approves."""
    frontend = scope.session.frontend
    if not supports(frontend, "approve"):
        return "forwarded" if frontend.forwards_asks else "nobody to ask"
    from kward_host.requests import Approval, Ask

    request = Approval(
        event_id=event_id,
        event=event,
        payload=thaw(payload),
        asks=[Ask(hook_id=hook_id, message=message) for hook_id, message in asks],
    )
    try:
        return "approved" if await frontend.approve(request) is True else "declined"
    except Exception as error:
        scope.report(Diagnostic(f"The frontend's approve failed, which counts as no: {error!r}"))
        return "nobody to ask"
