"""What RPC and the event stream tell of an event that ran hooks. It holds no payload value."""

from __future__ import annotations

from typing import Any

from kward_host.pipeline.decision import message_for_the_user
from kward_host.pipeline.dispatch import Stage
from kward_host.pipeline.outcome import combine, warnings_of


def activity(stage: Stage) -> dict[str, dict[str, Any]]:
    event = stage.event.to_dict()
    event.pop("metadata", None)
    event["payloadKeys"] = sorted(event.pop("payload"))
    decisions = [decision for _, decision in stage.decisions]
    result = {
        "decision": combine(decisions).decision,
        "warnings": warnings_of(decisions),
        "messages": [message_for_the_user(decision) for decision in decisions if decision.message],
        "decisionCount": len(stage.steps),
    }
    return {"event": event, "result": result}
