"""Find the call behind a row in the recording."""

from __future__ import annotations

import json
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from kward_host.pipeline.recording.files import HOUR, recording_files

_HEAD_BYTES = 200  # A line begins with its format, id and time.


def recorded_call(folder: Path, event_id: str, logged: datetime) -> dict[str, Any] | None:
    """A caller may give one id to many calls, so it is the last with that id which began before the row was logged."""
    hours = tuple((logged.astimezone(UTC) + timedelta(seconds=later)).strftime(HOUR) for later in (0, 60))
    mark, calls = f'"{event_id}"'.encode(errors="replace"), []
    for path in recording_files(folder):
        with suppress(FileNotFoundError), path.open("rb") as lines:
            for line in lines if path.name.startswith(hours) else ():
                with suppress(ValueError, LookupError, TypeError):
                    call = json.loads(line) if mark in line[:_HEAD_BYTES] else {}
                    if call["id"] == event_id and datetime.fromisoformat(call["time"]) <= logged:
                        calls.append(call)
    return max(calls, key=lambda call: call["time"], default=None)
