"""Kward's `state.json`, read and written so that one change to a large state costs little."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kward_host.base.errors import HostError
from kward_host.base.files import json_bytes, locked, parse_object, read_bytes, write_bytes

_SECTIONS = ("values", "processed")


class StateFile:
    """Every call reads the file, since another host may have written it. Only new content is parsed."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._parsed: tuple[bytes | None, dict[str, Any]] = (None, {"values": {}})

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
            data = _encode(state)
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


def _encode(state: Mapping[str, Any]) -> bytes:
    """Python's own encoder is slow when it indents."""
    from pydantic_core import PydanticSerializationError, to_json  # Most commands store nothing.

    try:
        return to_json(state, indent=2) + b"\n"
    except PydanticSerializationError:  # Another program may have written a lone surrogate.
        return json_bytes(state)
