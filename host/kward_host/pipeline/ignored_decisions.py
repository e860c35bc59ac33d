"""Say so when a hook decides something that has no effect where it stands."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from kward_host.pipeline.catalog import GUARDING, RESULT_FIELDS, EventType, phase_of
from kward_host.pipeline.decision import Decision, merge

_SHOWN_FIELDS = 10


def unheeded_parts(decision: Decision, event: EventType, payload: Mapping[str, Any]) -> Iterator[str]:
    """A sentence about the hook for each part of its decision that is not acted on."""
    yield from (f"{reason}." for reason in decision._left_out)
    reason = why_it_cannot_stop(decision.decision, event)
    if event.name in RESULT_FIELDS and decision.decision in GUARDING:
        reason = f"the tool has run already. To keep its result from the model, modify {RESULT_FIELDS[event.name]}."
    if reason:
        yield f"its {decision.decision} stops nothing, because {reason}"
    if decision.payload and event.modifiable is not None:
        wanted = merge(payload, decision.payload)
        ignored = [key for key in decision.payload if key not in event.modifiable and wanted[key] != payload.get(key)]
        if ignored:
            yield f"its change of {', '.join(ignored[:_SHOWN_FIELDS])} is ignored, because {_what_can_change(event)}"


def why_it_cannot_stop(word: str, event: EventType) -> str | None:
    """None too at the events of a result, since a guard that fails there withholds it."""
    if event.stops or event.name in RESULT_FIELDS or word not in GUARDING:
        return None
    if event.name == "turn_end":
        return None if word == "deny" else "nobody is asked at turn_end. A deny there means one more round."
    return f"nothing waits for the outcome of {event.name}. Use warn here, or an event that can stop the action."


def _what_can_change(event: EventType) -> str:
    if event.modifiable:
        return f"only {' and '.join(event.modifiable)} can be modified at {event.name}."
    if event.name in ("shell_command_after", "file_change_after", "mcp_tool_after", "mcp_tool_error"):
        return f"nothing can be modified at {event.name}. Modify a result at tool_call_{phase_of(event.name)} instead."
    instead = (
        " Modify the arguments at tool_call_before instead." if event.stops and "tool_name" in event.fields else ""
    )
    return f"nothing can be modified at {event.name}.{instead}"
