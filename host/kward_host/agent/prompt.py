"""What a turn of our own agent is asked, and how it may go about it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from kward_host.backends.model_types import Message
from kward_host.plugins.records import Command


@dataclass(frozen=True)
class Prompt:
    """What starts a turn: the user's text and images, or a command's instructions."""

    text: str
    images: Sequence[Message] = ()
    shown: str | None = None  # If it is not `text`.
    command: Command | None = None  # The one that requested this turn, whose text is then a system message.

    @property
    def content(self) -> Any:
        return [{"type": "text", "text": self.text}, *self.images] if self.images else self.text

    @property
    def display(self) -> str | None:
        return self.shown or (f"/{self.command.name} {self.text}" if self.command else None)

    def message(self) -> dict[str, Any]:
        message = {"role": "user", "content": self.content}
        if self.display:
            message["display_content"] = self.display
        if self.command is None:
            return message
        origin = {"id": str(uuid4()), "command": self.command.name, "plugin_id": self.command.handler.plugin.id}
        placeholder = f"[/{self.command.name} gave instructions for one turn]"
        return message | {"content": placeholder, "plugin_system_turn": origin | {"system": self.text, "scope": "turn"}}


@dataclass(frozen=True)
class TurnOptions:
    """What a caller may choose for one turn."""

    provider: str | None = None
    model: str | None = None
    reasoning: str | None = None
    allowed_tools: Sequence[str] | None = None
    disabled_tools: Sequence[str] = ()
    approve_each: bool = False  # Every tool call that would run is put to the user.
    prompt_context: str | None = None

    def allows(self, tool: str) -> bool:
        return tool not in self.disabled_tools and (self.allowed_tools is None or tool in self.allowed_tools)


DEFAULTS = TurnOptions()
