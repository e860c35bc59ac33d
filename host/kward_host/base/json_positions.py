"""Find the line of a value in JSON text that is known to be valid."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

_GAP = re.compile(r"[\s,:]*")
_skip_value = json.JSONDecoder().raw_decode


@dataclass(frozen=True)
class Place:
    """A value's place. Indexing with something that it lacks gives the nearest place that there is."""

    text: str
    start: int = 0
    line: int | None = None

    def __getitem__(self, key: str | int) -> Place:
        return self._members.get(key, self)

    @cached_property
    def _members(self) -> dict[str | int, Place]:
        return dict(self._scan())

    def _scan(self) -> Iterator[tuple[str | int, Place]]:
        text, at = self.text, self._after_gap(self.start)
        if not text.startswith(("{", "["), at):
            return
        in_object, line, counted = text[at] == "{", self.line or 1, self.start
        at += 1
        for index in range(len(text)):
            key: str | int = index
            at = self._after_gap(at)
            if text[at] in "]}":
                return
            if in_object:
                key, at = _skip_value(text, at)
                at = self._after_gap(at)
            line, counted = line + text.count("\n", counted, at), at
            yield key, Place(text, at, line)
            at = _skip_value(text, at)[1]

    def _after_gap(self, at: int) -> int:
        gap = _GAP.match(self.text, at)
        return gap.end() if gap else at
