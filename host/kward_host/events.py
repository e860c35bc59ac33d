"""A type for each event of the catalog, to annotate a hook with: `def guard(event: ShellCommandBefore, ctx: Context)`.

`events.pyi` has their fields. At run time every event is a plain `Event`, and these only tell them apart by name.
"""

from __future__ import annotations

from typing import Literal

from kward_host.pipeline.catalog import KWARD_EVENTS
from kward_host.pipeline.event import Event


class _ByName(type):
    event_name: str

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, Event) and instance.name == cls.event_name


EventName = Literal[tuple(event.name for event in KWARD_EVENTS)]
Match = dict

for _event in KWARD_EVENTS:
    _name = _event.name.title().replace("_", "")
    globals()[_name] = _ByName(_name, (Event,), {"event_name": _event.name, "__module__": __name__})
    globals()[f"{_name}Payload"] = dict
