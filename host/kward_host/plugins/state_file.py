"""Kward's `state.json`, read and written so that one change to a large state costs little."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kward_host.base.errors import HostError
from kward_host.base.files import locked, parse_object, read_bytes, write_bytes

_SECTIONS = ("values", "processed")


class StateFile:
    """Every call reads the file, since another host may have written it. Only new content is parsed or encoded."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._parsed: tuple[bytes | None, dict[str, Any]] = (None, {"values": {}})
        # For each section, its entries as they were last written, and the text of each.
        self._encoded: dict[str, tuple[Mapping[str, Any], dict[str, str]]] = {}

    def read(self) -> dict[str, Any]:
        """The state, which the caller must not change. Raises HostError."""
        data = read_bytes(self._path, limit=None)
        known, state = self._parsed
        if data != known:
            state = self._parse(data)
            self._parsed = data, state
        return state

    @contextmanager
    def changing(self, section: str) -> Iterator[dict[str, Any]]:
        """Yields a section's entries to add, replace or remove, and then writes the file. Raises HostError."""
        with locked(self._path):
            state = self.read()
            entries = dict(state.get(section, {}))
            yield entries
            state = state | {section: entries}
            data = self._encode(state).encode(errors="backslashreplace")
            write_bytes(self._path, data)
            self._parsed = data, state

    def _parse(self, data: bytes | None) -> dict[str, Any]:
        try:
            state: dict[str, Any] = {"values": {}} | ({} if data is None else parse_object(data, self._path))
        except HostError as error:
            raise HostError(f"Invalid plugin state {error}") from None
        for name in _SECTIONS:
            if not isinstance(state.get(name, {}), dict):
                raise HostError(f'Invalid plugin state {self._path}: "{name}" must be an object. Mend or remove it.')
        return state

    def _encode(self, state: Mapping[str, Any]) -> str:
        members = []
        for name, value in state.items():
            if name in _SECTIONS and value:
                members.append(f'"{name}": {_object_of(self._section_members(name, value), depth=1)}')
            else:
                members += _members({name: value}, depth=0)
        return _object_of(members, depth=0) + "\n"

    def _section_members(self, section: str, entries: Mapping[str, Any]) -> list[str]:
        """Python encodes indented JSON slowly, so an entry keeps its text for as long as it keeps its value."""
        before, texts = self._encoded.get(section, ({}, {}))
        new = {key: value for key, value in entries.items() if key not in before or before[key] is not value}
        texts.update(zip(new, _members(new, depth=1), strict=True))
        for removed in before.keys() - entries.keys():
            del texts[removed]
        self._encoded[section] = entries, texts
        return [texts[key] for key in entries]


def _members(entries: Mapping[str, Any], depth: int) -> list[str]:
    """The text of each `"key": value`, for an object that stands at this depth."""
    # A JSON string holds no line break, so only this object's own keys begin a line with exactly one indent.
    members = re.split(r',\n  (?=")', json.dumps(entries, indent=2, ensure_ascii=False)[len("{\n  ") : -len("\n}")])
    return [member.replace("\n", "\n" + "  " * depth) for member in members] if entries else []


def _object_of(members: list[str], depth: int) -> str:
    line = "\n" + "  " * depth
    return f"{{{line}  " + f",{line}  ".join(members) + f"{line}}}"
