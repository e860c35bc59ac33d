"""A conversation's file: JSON lines, appended as they happen, so that a kill loses no finished message."""

from __future__ import annotations

import fcntl
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO
from uuid import uuid4

from kward_host.backends.model_types import Message
from kward_host.base.clock import timestamp
from kward_host.base.errors import HostError, UsageError
from kward_host.base.files import append_lines, end_last_line, make_private_folder, parse_object, read_bytes, version_of

VERSION = 1
_FIELDS: dict[str, dict[str, Any]] = {
    "session": {"version": int, "id": str, "workspace": str, "created_at": str},
    "message": {"id": str, "message": dict},
    "compaction": {"id": str, "message": dict},
    "name": {"name": str | None},
    "tool_output": {"id": str, "content": str},
}


class Transcript:
    """With no `path`, it lives in memory. The file is made when there is something to keep."""

    def __init__(self, header: Mapping[str, Any], path: Path | None) -> None:
        self.header = header
        self.path = path
        self.name: str | None = None
        self.messages: list[Message] = []  # What the model sees: after a compaction, its summary and what it kept.
        self.ids: list[str] = []  # One for each of those.
        self.outputs: dict[str, str] = {}  # The originals of shortened tool results.
        self._file: BinaryIO | None = None
        self._version: object = None
        self._whole_bytes = 0

    @classmethod
    def new(cls, folder: Path | None, workspace: Path, parent: Transcript | None = None) -> Transcript:
        now, own_id = timestamp(), str(uuid4())
        header = {"type": "session", "version": VERSION, "id": own_id, "workspace": str(workspace), "created_at": now}
        if parent:
            header |= {"parent_id": parent.id, "parent_path": parent.path and str(parent.path)}
        return cls(header, folder and folder / f"{now[:19].replace(':', '-')}_{own_id}.jsonl")

    @classmethod
    def read(cls, path: Path) -> Transcript:
        transcript = cls({}, path)
        transcript._load()
        if not transcript.header:
            raise UsageError(f"There is no saved session at {path}.")
        return transcript

    @property
    def id(self) -> str:
        return str(self.header["id"])

    def add(self, message: Message) -> None:
        self._append({"type": "message", "id": _entry_id(), "at": timestamp(), "message": message})

    def rename(self, name: str | None) -> None:
        self._append({"type": "name", "name": name})

    def keep_output(self, output_id: str, content: str) -> None:
        self._append({"type": "tool_output", "id": output_id, "content": content})

    def compact(self, summary: str, first_kept: int, tokens: int) -> None:
        """The messages before `first_kept` give way to the summary, and stay in the file."""
        message = {"role": "compactionSummary", "summary": summary, "tokens_before": tokens}
        kept = {"first_kept_entry_id": self.ids[first_kept]} if first_kept < len(self.ids) else {}
        self._append(
            {"type": "compaction", "id": _entry_id(), "message": message | kept | {"from_hook": False, "details": {}}}
        )

    def copy(self, count: int) -> Transcript:
        """A new transcript with the first messages of this one."""
        copy = Transcript.new(self.path and self.path.parent, Path(self.header["workspace"]), self)
        messages = zip(self.ids[:count], self.messages, strict=False)
        copy._append(
            *({"type": "tool_output", "id": key, "content": text} for key, text in self.outputs.items()),
            *({"type": "message", "id": key, "message": message} for key, message in messages),
        )
        return copy

    def discard_if_empty(self) -> None:
        """Unless somebody else has written to it."""
        if self.path and not (self.messages or self.name) and version_of(self.path) == self._version:
            with suppress(OSError):
                self.path.unlink()

    @contextmanager
    def held(self) -> Iterator[None]:
        """Be the file's only writer, with all that others have added to it."""
        if self.path is None or self._file:
            yield
            return
        with self._disk():
            make_private_folder(self.path.parent)
            file = open(os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b", buffering=0)  # noqa: SIM115
        try:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise HostError(f"A turn is running in {self.path} elsewhere. Wait for it, or use /clone.") from None
            self._file = file
            self._catch_up(file)
            yield
        finally:
            self._file = None
            file.close()

    def _catch_up(self, file: BinaryIO) -> None:
        assert self.path
        if os.fstat(file.fileno()).st_size == 0:  # New, or deleted since.
            named = [{"type": "name", "name": self.name}] if self.name else []
            kept = zip(self.ids, self.messages, strict=True)
            self._whole_bytes = 0
            self._write([self.header, *named, *({"type": "message", "id": k, "message": m} for k, m in kept)])
        elif version_of(self.path) != self._version:
            self._load()

    def _append(self, *entries: Mapping[str, Any]) -> None:
        with self.held():
            self._write(entries)
        for entry in entries:
            self._take(entry)

    def _write(self, entries: Sequence[Mapping[str, Any]]) -> None:
        if self._file is None or self.path is None:
            return
        lines = "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries)
        data = lines.encode(errors="backslashreplace")
        with self._disk():
            self._file.truncate(self._whole_bytes)  # Drops a line that a kill or a full disk cut short.
            end_last_line(self._file.fileno())
            append_lines(self._file.fileno(), data)
            self._whole_bytes = os.fstat(self._file.fileno()).st_size
        self._version = version_of(self.path)

    def _load(self) -> None:
        assert self.path
        self._version = version_of(self.path)
        data = read_bytes(self.path, limit=None) or b""
        lines, self._whole_bytes = data.split(b"\n"), len(data)
        entries: list[dict[str, Any]] = []
        for number, line in enumerate(lines, 1):
            try:
                if line.strip():
                    entries.append(_entry(line, self.path, is_first=not entries))
            except _Unreadable as error:
                if number < len(lines) or not entries:
                    raise HostError(f"{self.path}:{number}: {error}") from None
                self._whole_bytes -= len(line)
        self.messages[:], self.ids[:] = [], []
        for entry in entries:
            self._take(entry)

    def _take(self, entry: Mapping[str, Any]) -> None:
        match entry["type"]:
            case "session":
                self.header = entry
            case "name":
                self.name = entry["name"]
            case "tool_output":
                self.outputs[entry["id"]] = entry["content"]
            case "message":
                self.messages.append(entry["message"])
                self.ids.append(entry["id"])
            case "compaction":
                first = entry["message"].get("first_kept_entry_id")
                end = self.ids.index(first) if first in self.ids else len(self.ids)
                self.messages[:end], self.ids[:end] = [entry["message"]], [entry["id"]]

    @contextmanager
    def _disk(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise HostError(f"The session cannot be saved in {self.path}: {error.strerror}.") from None


class _Unreadable(Exception):
    pass


def _entry(line: bytes, path: Path, *, is_first: bool) -> dict[str, Any]:
    try:
        entry = parse_object(line, path)
    except HostError as error:
        raise _Unreadable(f"{str(error).partition(':1: ')[2] or error} Each line must be one JSON object.") from None
    if is_first and (entry.get("type"), "workspace" in entry) != ("session", True):
        raise _Unreadable("this is not a session of kward-host, whose format is not Kward's.")
    if is_first and entry.get("version") != VERSION:
        raise _Unreadable(f"the format's version is {entry.get('version')!r}, not {VERSION}. Upgrade kward-host.")
    fields = _FIELDS.get(str(entry.get("type")), {})
    wrong = [key for key, kind in fields.items() if not isinstance(entry.get(key, ...), kind)] if fields else ["type"]
    if wrong:
        raise _Unreadable(f'the "{wrong[0]}" of this entry is missing or wrong. Fix or remove the line.')
    return entry


def _entry_id() -> str:
    return os.urandom(4).hex()
