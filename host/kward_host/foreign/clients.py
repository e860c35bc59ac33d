"""What each agent calls its events, and the one form of each answer that it obeys.

It imports nothing of ours, since the hook's client side needs it when all else has failed.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

_CLAUDE_EVENTS = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreToolUse": "before_tool",
    "PostToolUse": "after_tool",
    "Stop": "stop",
    "PreCompact": "before_compact",
    "PostCompact": "after_compact",
    "SubagentStart": "subagent_start",
    "SubagentStop": "subagent_stop",
}
_GEMINI_EVENTS = {
    "SessionStart": "start",
    "BeforeAgent": "prompt",
    "BeforeTool": "before_tool",
    "AfterTool": "after_tool",
    "AfterAgent": "stop",
}
_TAKE_CONTEXT = ("start", "prompt", "before_tool", "after_tool", "tool_failure")


@dataclass
class Reply:
    """What the hooks want, before it is put in a client's words."""

    block: str | None = None
    ask: str | None = None
    new_input: Mapping[str, Any] | None = None
    context: list[str] = field(default_factory=list)  # For the model.
    notes: list[str] = field(default_factory=list)  # For the user.


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    events: Mapping[str, str]  # The role of each event that we register for.
    settings: str  # Under the home folder, or the project.
    timeout_unit: int = 1  # How many make a second.

    @property
    def can_ask(self) -> bool:
        """Codex runs the tool on an ask, and a headless Gemini hangs."""
        return self.name == "claude-code"

    def event_for(self, role: str) -> str:
        return next(event for event, its_role in self.events.items() if its_role == role)

    def answer(self, event: str, reply: Reply) -> dict[str, Any]:
        """Nothing in it ever approves in the user's place."""
        role = self.events.get(event)
        notes = {"systemMessage": "\n".join(reply.notes)} if reply.notes else {}
        if reply.block is not None:
            reason = "\n".join([reply.block, *reply.context])
            if self.name == "codex" and role == "before_tool":  # It runs the tool if a deny has any other key.
                return self._block(event, "\n".join([reason, *reply.notes]))
            return self._block(event, reason) | notes
        own: dict[str, Any] = {}
        if reply.context and role in _TAKE_CONTEXT:
            own["additionalContext"] = "\n\n".join(reply.context)
        if reply.ask is not None:
            own |= {"permissionDecision": "ask", "permissionDecisionReason": reply.ask}
        if reply.new_input is not None:
            own["tool_input" if self.name == "gemini" else "updatedInput"] = reply.new_input
            # Codex takes new input only beside an allow, and still asks its own approval.
            own |= {"permissionDecision": "allow"} if self.name == "codex" else {}
        return ({"hookSpecificOutput": {"hookEventName": event, **own}} if own else {}) | notes

    def _block(self, event: str, reason: str) -> dict[str, Any]:
        role = self.events[event]
        if role == "before_tool" and self.name == "gemini":
            return {"decision": "deny", "reason": reason}
        if role == "before_tool":
            denial = {"hookEventName": event, "permissionDecision": "deny", "permissionDecisionReason": reason}
            return {"hookSpecificOutput": denial}
        if role == "before_compact" and self.name == "codex":
            return {"continue": False, "stopReason": reason}
        return {"decision": "block", "reason": reason}


CLIENTS = {
    client.name: client
    for client in (
        Client(
            "claude-code",
            "Claude Code",
            _CLAUDE_EVENTS | {"PostToolUseFailure": "tool_failure"},
            ".claude/settings.json",
        ),
        Client("codex", "Codex", _CLAUDE_EVENTS, ".codex/hooks.json"),
        Client("gemini", "Gemini CLI", _GEMINI_EVENTS, ".gemini/settings.json", timeout_unit=1000),
    )
}
