"""The event as a Python hook gets it, which tells when a field is read that is not there."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

from kward_host.base.values import FrozenDict
from kward_host.pipeline.event import Event
from kward_host.plugins.slips import Slips

if TYPE_CHECKING:
    from kward_host.effects import Effects


class WatchedEvent(Event):
    def __init__(self, event: Event, slips: Slips) -> None:
        payload = _Payload(event.payload)
        payload.event, payload.slips = event, slips
        object.__setattr__(self, "__dict__", vars(event) | {"payload": payload, "_watched": payload})

    _watched: _Payload

    def __getitem__(self, key: str) -> Any:
        return self._watched.read(key, None)

    @property
    def effects(self) -> Effects:
        """Those of the event itself, which all its hooks share."""
        return self._watched.event.effects


class _Payload(FrozenDict):
    __slots__ = ("event", "slips")

    event: Event
    slips: Slips

    def get(self, key: str, default: Any = None) -> Any:
        return self.read(key, default)

    def read(self, key: str, default: Any) -> Any:
        if key in self:
            return self[key]
        reader = sys._getframe(2)
        self.slips.missing_field(reader.f_code.co_filename, reader.f_lineno, self.event.name, str(key))
        return default
