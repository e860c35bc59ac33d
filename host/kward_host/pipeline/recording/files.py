"""The files of the recording: one or more for each hour, appended to by several processes, and pruned."""

from __future__ import annotations

import json
import os
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from kward_host.base.clock import timestamp
from kward_host.base.files import append_lines, end_last_line, locked, make_private_folder, write_bytes
from kward_host.base.limits import MIB, RECORDED_CALL_BYTES, RECORDING_BYTES, RECORDING_DAYS
from kward_host.pipeline.recording.call import FORMAT, RecordedCall
from kward_host.pipeline.recording.masking import masked_call

HOUR = "%Y-%m-%dT%H"  # How a file's name begins, in UTC.
_DAY_SECONDS = 86400
_FILE_BYTES = RECORDING_BYTES // 20  # Pruning takes a whole file, so this much is lost at a time.


class RecordingFiles:
    """One writer of the recording, for one thread."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._pruned_for: Path | None = None
        self._bytes_since_pruning = 0

    def append(self, call: RecordedCall, secrets: Collection[str] = ()) -> None:
        """Raises OSError."""
        line = _line(call, secrets)
        make_private_folder(self.folder)
        path = self._current_file()
        if path != self._pruned_for or self._bytes_since_pruning > MIB:
            self._prune()
            self._pruned_for, self._bytes_since_pruning = path, 0
        with open(path, "a+b", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            end_last_line(file.fileno())
            append_lines(file.fileno(), line)
        self._bytes_since_pruning += len(line)

    def _current_file(self) -> Path:
        hour = time.strftime(HOUR, time.gmtime())
        latest = max(self.folder.glob(f"{hour}*.jsonl"), default=self.folder / f"{hour}.jsonl")
        with suppress(FileNotFoundError):
            if latest.stat().st_size >= _FILE_BYTES:
                number = latest.stem.partition("_")[2]
                return self.folder / f"{hour}_{int(number) + 1 if number.isdecimal() else 1:05}.jsonl"
        return latest

    def _prune(self) -> None:
        oldest, room = time.time() - RECORDING_DAYS * _DAY_SECONDS, RECORDING_BYTES
        for path in reversed(recording_files(self.folder)):
            with suppress(FileNotFoundError):  # Another writer has pruned it.
                status = path.stat()
                if status.st_mtime < oldest or (status.st_size > room and room < 2 * _FILE_BYTES):
                    path.unlink()
                elif status.st_size > room:
                    _keep_the_end(path, room - _FILE_BYTES)
                room -= status.st_size


def _keep_the_end(path: Path, size: int) -> None:
    """For a file so large that it holds much of the recording, as one from before files had a limit may."""
    with locked(path.with_name("pruning")):
        status, data = path.stat(), path.read_bytes()
        if end := data[-size:].partition(b"\n")[2]:
            write_bytes(path, end)
            os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
        else:
            path.unlink()


def recording_files(folder: Path) -> list[Path]:
    """Oldest first."""
    return sorted(folder.glob("????-??-??T??*.jsonl"))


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
