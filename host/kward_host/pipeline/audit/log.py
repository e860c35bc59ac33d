"""The log's files: appended to by several processes, rotated as Kward does it, and pruned."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kward_host.base.errors import Diagnostic, Report
from kward_host.base.files import append_lines, make_private_folder
from kward_host.base.limits import AUDIT_FILE_BYTES

LOG_NAME = "hooks.jsonl"


class AuditLog:
    """One writer of the log. It keeps the current file open until `close`."""

    def __init__(self, folder: Path, report: Report) -> None:
        self.keep: int | None = None  # How many files stay. With None, as when there is no valid config, all do.
        self._folder = folder
        self._report = report
        self._path = ""
        self._fd: int | None = None
        self._inode = 0
        self._failing = False
        self._waiting: list[str] = []

    def append_soon(self, lines: str) -> None:
        """All that comes in one turn of the loop shares a write, which is done once `asyncio.sleep(0)` returns."""
        if not self._waiting:
            import asyncio  # The reader of the past uses this module too, and needs no loop.

            asyncio.get_running_loop().call_soon(self.append, "")
        self._waiting.append(lines)

    def append(self, lines: str) -> None:
        """A fault is reported, and stops nothing."""
        waiting, self._waiting = self._waiting, []
        data = "".join([*waiting, lines]).encode(errors="replace")
        try:
            fd = self._fd if self._fd is not None and self._is_current() else self._open()
            append_lines(fd, data)
            self._failing = False
        except OSError as error:
            self.close()
            if not self._failing:
                self._failing = True
                message = f"the audit log cannot be written ({error.strerror}). Hooks still decide, but unrecorded."
                self._report(Diagnostic(message, str(self._folder)))

    def close(self) -> None:
        """A later `append` opens the file again."""
        if self._fd is not None:
            os.close(self._fd)
            self._fd = None

    def _is_current(self) -> bool:
        try:
            status = os.stat(self._path)
        except OSError:
            return False
        return status.st_ino == self._inode and status.st_size < AUDIT_FILE_BYTES

    def _open(self) -> int:
        self.close()
        make_private_folder(self._folder)
        files = _log_files(self._folder)
        number = max(files, default=0)
        if number in files and files[number][1].st_size >= AUDIT_FILE_BYTES:
            number += 1
        self._path = str(self._folder / (f"hooks-{number}.jsonl" if number else LOG_NAME))
        self._fd = os.open(self._path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        self._inode = os.fstat(self._fd).st_ino
        if self.keep:
            files.pop(number, None)
            for path in _newest_first(files)[self.keep - 1 :]:
                path.unlink(missing_ok=True)
        return self._fd


def _log_files(folder: Path) -> dict[int, tuple[Path, os.stat_result]]:
    files = {}
    for path in folder.glob("hooks*.jsonl"):
        name = re.fullmatch(r"hooks(?:-([0-9]+))?\.jsonl", path.name)
        if name:
            with contextlib.suppress(FileNotFoundError):  # Another writer has pruned it.
                files[int(name[1] or 0)] = path, path.stat()
    return files


def _newest_first(files: dict[int, tuple[Path, os.stat_result]]) -> list[Path]:
    """By time and not by number, because Kward starts again at `hooks.jsonl` once that is pruned."""
    return [files[n][0] for n in sorted(files, key=lambda n: (files[n][1].st_mtime_ns, n), reverse=True)]


def oldest_first(folder: Path) -> list[Path]:
    return _newest_first(_log_files(folder))[::-1]


def record_in(line: bytes) -> dict[str, Any] | None:
    """What a killed writer left half done is passed over, also at the start of another's line."""
    for text in (line, line[max(line.rfind(b'{"timestamp"'), 0) :]):
        try:
            record = json.loads(text)
        except (ValueError, RecursionError):
            continue
        if isinstance(record, dict):
            return record
    return None


def read_records(folder: Path) -> Iterator[dict[str, Any]]:
    """The log's tail, newest first. To search it, use `history`."""
    for path in reversed(oldest_first(folder)):
        with contextlib.suppress(FileNotFoundError):
            yield from filter(None, map(record_in, reversed(path.read_bytes().splitlines())))
