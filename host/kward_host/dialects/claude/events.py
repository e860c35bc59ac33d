"""Claude Code's hook events, beside Kward's. Those that both have are in `foreign.claude_code.EVENTS`."""

from __future__ import annotations

from kward_host.base.errors import Level
from kward_host.base.values import to_text
from kward_host.foreign import claude_code
from kward_host.handlers.model import inside_an_agent
from kward_host.pipeline.event import Event

VIA = "kward_host_via"  # Carries the marks of the servers that an event has passed.

# Events that Kward lacks. At a gate a hook can stop something, so a guard is lost there. At a notice it cannot.
_ABSENT_GATES = (
    "ConfigChange Elicitation ElicitationResult PermissionRequest PostToolBatch PreModelSwitch Setup TaskCompleted "
    "TaskCreated TeammateIdle UserPromptExpansion WorktreeCreate WorktreeRemove"
)
_ABSENT_NOTICES = (
    "CwdChanged DirectoryAdded FileChanged InstructionsLoaded MessageDisplay Notification PermissionDenied "
    "PostModelSwitch SessionEnd StopFailure"
)
EVENT_NAMES = (*claude_code.EVENTS, *_ABSENT_GATES.split(), *_ABSENT_NOTICES.split())


def absence_level(name: str) -> Level:
    """How much it matters that a hook of this event never runs."""
    return "notice" if name in _ABSENT_NOTICES.split() else "warning"


def from_claude(event: Event) -> bool:
    """Whether Claude Code sent the event. A hook's agent works in its session, but those calls are ours."""
    return event.frontend.get("name") == claude_code.AGENT.name and not inside_an_agent()


def is_about_a_tool(kward_event: str) -> bool:
    """Whether the event has a tool's name and arguments."""
    return kward_event.startswith("tool_call")


def matcher_subject(name: str, event: Event) -> str | None:
    """What a matcher of the event `name` sees, unless that is a tool. None where a matcher is ignored."""
    row = claude_code.EVENTS.get(name)
    if row is None:
        return None
    if row.role in ("before_compact", "after_compact"):
        return to_text(event.turn.get("trigger")) or "manual"
    if row.role in ("subagent_start", "subagent_stop"):
        return to_text(event["role"])
    return row.kward_events.get(event.name)
