"""What a hook is given."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

ENVELOPE = ("session", "turn", "workspace", "frontend", "agent")


@dataclass(frozen=True, init=False)
class Event:
    """Read-only all the way down. `event[key]` is a payload field, or None."""

    id: str
    name: str
    phase: str
    created: float
    session: Mapping[str, Any]
    turn: Mapping[str, Any]
    workspace: Mapping[str, Any]
    frontend: Mapping[str, Any]
    agent: Mapping[str, Any]
    payload: Mapping[str, Any]

    def __init__(self, **fields: Any) -> None:
        # A frozen dataclass sets its fields one call at a time, which is a large part of a quick event.
        object.__setattr__(self, "__dict__", fields)

    def __getitem__(self, key: str) -> Any:
        return self.payload.get(key)

    def __contains__(self, key: str) -> bool:
        return key in self.payload

    __iter__ = None  # Or Python would iterate through `__getitem__` for ever.

    @property
    def timestamp(self) -> datetime:
        return datetime.fromtimestamp(self.created, UTC)

    def to_dict(self) -> dict[str, Any]:
        """The event as command and HTTP hooks get it."""
        head = {"id": self.id, "name": self.name, "phase": self.phase, "timestamp": f"{self.timestamp:%FT%TZ}"}
        return head | {part: getattr(self, part) for part in (*ENVELOPE, "payload")}


def event_json(event: Event) -> bytes:
    return json.dumps(event.to_dict(), ensure_ascii=False, separators=(",", ":")).encode()
