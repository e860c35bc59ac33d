"""What a refusal means to Kward, at each event."""

from __future__ import annotations

from kward_host.dialects.claude.replies import Reply
from kward_host.foreign.protocol import ForeignEvent
from kward_host.pipeline.decision import Decision


def decision_on_refusal(reply: Reply, row: ForeignEvent, author: str) -> Decision:
    """Where nothing can be stopped it is a warning. `author` names the format, for a refusal with no reason."""
    if "halt" in reply.verdicts and "turn_end" in row.kward_events:  # There a deny means the opposite: one more round.
        return Decision("allow", reply.reason or None)
    if reply.verdicts & {"block", "halt"}:
        return Decision(row.block_means or "warn", reply.reason or f"A {author} hook blocked this.")
    deferred = f"A {author} hook deferred this call. Nothing here can resume it, so it does not run. {reply.reason}"
    return Decision(row.block_means or "warn", deferred.strip())
