"""Where the page finds past decisions."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

from kward_host.base.home import Home
from kward_host.pipeline.audit.log import read_records

_REMEMBERED_EVENTS = 500


class Past:
    """The audit log. A host with no home has none, so the records of its last events are kept in memory."""

    def __init__(self, home: Home | None) -> None:
        self._home = home
        self._remembered: deque[str] = deque(maxlen=_REMEMBERED_EVENTS)

    def remember(self, lines: str) -> None:
        self._remembered.appendleft(lines)

    def records(self) -> Iterator[Mapping[str, Any]]:
        """Newest first. Another thread may read them."""
        if self._home:
            return read_records(self._home.logs)
        events = list(self._remembered)
        return (json.loads(line) for lines in events for line in reversed(lines.split("\n")) if line)
