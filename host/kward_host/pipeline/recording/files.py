"""The files of the recording: one for each hour, appended to by several processes, and pruned."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from kward_host.base.clock import timestamp
from kward_host.base.files import append_lines, end_last_line, make_private_folder
from kward_host.base.limits import MIB, RECORDED_CALL_BYTES, RECORDING_BYTES, RECORDING_DAYS
from kward_host.pipeline.recording.call import FORMAT, RecordedCall
from kward_host.pipeline.recording.masking import masked_call

_DAY_SECONDS = 86400


class RecordingFiles:
    """One writer of the recording, for one thread."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pruned_for: Path | None = None
        self._bytes_since_pruning = 0

    def append(self, call: RecordedCall, secrets: Collection[str] = ()) -> None:
        """Raises OSError."""
        path = self.folder / f"{time.strftime('%Y-%m-%dT%H', time.gmtime())}.jsonl"
        line = _line(call, secrets)
        make_private_folder(self.folder)
        if path != self._pruned_for or self._bytes_since_pruning > MIB:
            self._prune()
            self._pruned_for, self._bytes_since_pruning = path, 0
        with open(path, "a+b", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            end_last_line(file.fileno())
            append_lines(file.fileno(), line)
        self._bytes_since_pruning += len(line)

    def _prune(self) -> None:
        oldest, total = time.time() - RECORDING_DAYS * _DAY_SECONDS, 0
        for path in reversed(recording_files(self.folder)):
            with suppress(FileNotFoundError):  # Another writer has pruned it.
                status = path.stat()
                total += status.st_size
                if total > RECORDING_BYTES or status.st_mtime < oldest:
                    path.unlink()


def recording_files(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob("????-??-??T??.jsonl"))


def _line(call: RecordedCall, secrets: Collection[str]) -> bytes:
    """Masking never makes a call longer, so one that is too large is dropped without that work."""
    head = {"format": FORMAT, "id": call.id, "time": timestamp(call.time)}
    line = _json(head, call)
    if len(line) > RECORDED_CALL_BYTES:
        line = json.dumps(head | {"too_large": True})
    elif (masked := masked_call(call, secrets)) is not call:
        line = _json(head, masked)
    return f"{line}\n".encode()


def _json(head: dict[str, object], call: RecordedCall) -> str:
    verdict = vars(call.verdict) | {"steps": [vars(step) for step in call.verdict.steps]}
    return json.dumps(head | vars(call) | {"time": head["time"], "verdict": verdict}, separators=(",", ":"))
