"""What a hook is given."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any, TypeVar

from kward_host.base.errors import UsageError
from kward_host.base.values import EMPTY, to_text
from kward_host.pipeline.call_effects import EFFECT_EVENTS, NAMED_EFFECT_EVENTS, CallEffects
from kward_host.pipeline.origin import Origin

if TYPE_CHECKING:
    from kward_host.effects import Effects, Surroundings

T = TypeVar("T")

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
    metadata: Mapping[str, Any]  # What earlier hooks have passed on with their decisions.
    _call: CallEffects | None = field(default=None, repr=False, compare=False)  # Only where there are effects.
    _origin: Origin = field(default=Origin(), repr=False, compare=False)
    _sends_effects: bool = field(default=False, repr=False, compare=False)  # Whether `to_dict` has them.

    def __init__(self, **fields: Any) -> None:
        # A frozen dataclass sets its fields one call at a time, which is a large part of a quick event.
        fields.setdefault("metadata", EMPTY)
        object.__setattr__(self, "__dict__", fields)

    def __getitem__(self, key: str) -> Any:
        return self.payload.get(key)

    def __contains__(self, key: str) -> bool:
        return key in self.payload

    __iter__ = None  # Or Python would iterate through `__getitem__` for ever.

    @property
    def timestamp(self) -> datetime:
        return datetime.fromtimestamp(self.created, UTC)

    @property
    def effects(self) -> Effects:
        """What the call will run, read, write and delete. It is worked out on first use, and kept for this payload."""
        kept = vars(self)  # Before Python 3.12, `cached_property` would make all events wait for one that is slow.
        if "effects" not in kept:
            root = to_text(self.workspace.get("root")) or "/"
            kept["effects"] = self._its_call().of(self.name, self.payload, self.turn, root)
        effects: Effects = kept["effects"]
        return effects

    @property
    def surroundings(self) -> Surroundings:
        """The workspace and the caller's environment. Unlike `effects`, every event has them."""
        from kward_host.effects import Surroundings

        return Surroundings(to_text(self.workspace.get("root")) or "/", self._origin.environment())

    async def examine(self, judge: Callable[[Effects], T]) -> T:
        """`effects.examine(judge)`, moved to a thread if the call is a slow one. So `judge` may be begun twice."""
        return await self.promptly(lambda: self.effects.examine(judge))

    async def promptly(self, work: Callable[[], T]) -> T:
        """The same for any work that reads `effects`."""
        return await self._its_call().promptly(work)

    def _its_call(self) -> CallEffects:
        if self._call is None:
            raise UsageError(f"{self.name} has no effects. These events do: {NAMED_EFFECT_EVENTS}.")
        return self._call

    def to_dict(self) -> dict[str, Any]:
        """The event as command and HTTP hooks get it."""
        head = {"id": self.id, "name": self.name, "phase": self.phase, "timestamp": f"{self.timestamp:%FT%TZ}"}
        parts = {part: getattr(self, part) for part in (*ENVELOPE, "payload")}
        if self.metadata:
            parts["metadata"] = self.metadata
        return head | parts | ({"effects": self.effects.to_dict()} if self._sends_effects else {})


def sending_effects(event: Event) -> Event:
    """The event for a hook whose entry says `"effects": true`."""
    if event.name not in EFFECT_EVENTS:
        return event
    return Event(**vars(event) | {"effects": event.effects, "_sends_effects": True})
