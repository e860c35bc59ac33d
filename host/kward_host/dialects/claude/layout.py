"""The shape of a hook file: events, each with matcher groups, each with entries."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

from kward_host.base.config import Document
from kward_host.base.values import to_list
from kward_host.dialects.fields import Fields, unknown_keys

ENTRY_FORM = '{"matcher": "...", "hooks": [{"type": "command", "command": "..."}]}'
_GROUP_KEYS = ("matcher", "hooks")


@dataclass(frozen=True)
class Entry:
    """One handler as it is written, which may be anything."""

    event: str
    group: Fields
    value: Any
    line: int | None
    is_in_lists: bool  # False if it or its group stands alone, where a list belongs.

    @property
    def fields(self) -> Fields:
        """Raises ValueError."""
        if not isinstance(self.value, dict):
            raise ValueError(f"write it as {ENTRY_FORM}.")
        return self.value

    def unknown_group_keys(self) -> list[str]:
        return unknown_keys(self.group, _GROUP_KEYS, "its group's")


def entries(document: Document, events: Fields, *place: str | int) -> Iterator[Entry]:
    """In the file's order. `events` stands at `place` in the document."""
    for event, groups in events.items():
        for group_index, group in enumerate(to_list(groups)):
            fields = group if isinstance(group, dict) else {}
            values = fields.get("hooks", [None])
            for index, value in enumerate(to_list(values)):
                line = document.line_of(*place, event, group_index, "hooks", index)
                yield Entry(event, fields, value, line, isinstance(groups, list) and isinstance(values, list))


def unwrapped_events(document: Document, names: Collection[str]) -> dict[str, str]:
    """A message for each event that stands at the top of the file, where nothing reads it."""
    return {
        key: f'{key} is not read here, so its hooks do not run. Put it inside "hooks": {{...}}.'
        for key in document.values
        if key in names
    }
