"""A plugin's or a transport's durable values, in Kward's `state.json`."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from kward_host.base.clock import timestamp
from kward_host.base.errors import HostError
from kward_host.base.files import json_bytes, locked, parse_object, read_bytes, short_digest, write_bytes
from kward_host.base.values import freeze, thaw, to_text

T = TypeVar("T")

_CLAIMS = 10_000
KEY = re.compile(r"[A-Za-z0-9][A-Za-z0-9:._-]*")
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


class Storage:
    """Every call goes to the file, so several hosts can share it. Given a dict, it keeps the values there."""

    def __init__(self, place: Path | dict[str, Any], prefix: str = "") -> None:
        self._place = place if isinstance(place, dict) else StateFile(place)
        self._prefix = prefix
        self._state()  # A damaged file must skip the plugin before anything can overwrite it.

    def get(self, key: str) -> Any:
        """A copy of the value, or None."""
        return thaw(self._state()["values"].get(self._prefix + _checked(key)))

    def put(self, key: str, value: T) -> T:
        """Write the value at once, and return it."""
        key, stored = self._prefix + _checked(key), freeze(value)
        with self._changing("values") as values:
            values[key] = stored
        return value

    def delete(self, key: str) -> Any:
        """Remove the value, and return what it was."""
        key = self._prefix + _checked(key)
        if key not in self._state()["values"]:
            return None
        with self._changing("values") as values:
            return thaw(values.pop(key, None))

    @property
    def is_empty(self) -> bool:
        return not any(key.startswith(self._prefix) for key in self._state()["values"])

    def claim(self, key: str, max_keys: int = _CLAIMS) -> bool:
        """True the first time only, so that a message which is delivered twice is answered once."""
        if max_keys < 1:
            raise ValueError("max_keys must be positive")
        key = self._prefix + _checked(key)
        if key in self._state().get("processed", ()):
            return False
        with self._changing("processed") as claimed:
            is_first = key not in claimed
            claimed.setdefault(key, timestamp())
            for old in list(claimed)[:-max_keys]:
                del claimed[old]
        return is_first

    def copy_of_state(self) -> dict[str, Any]:
        """For another `Storage` to keep its values in."""
        state: dict[str, Any] = thaw(self._state())
        return state

    @contextmanager
    def _changing(self, section: str) -> Iterator[dict[str, Any]]:
        if isinstance(self._place, dict):
            yield self._place.setdefault(section, {})
        else:
            with self._place.changing(section) as entries:
                yield entries

    def _state(self) -> dict[str, Any]:
        return {"values": {}} | self._place if isinstance(self._place, dict) else self._place.read()


def scoped_key(namespace: str, key: str) -> str:
    """The key under which a scope of a storage keeps `key`."""
    return scope_prefix(namespace) + _checked(key)


def scope_prefix(namespace: str) -> str:
    return f"scope.{short_digest(namespace)}."


def _checked(key: Any) -> str:
    text = to_text(key)
    if not KEY.fullmatch(text):
        raise ValueError(f"storage key is required: a letter or digit, then those and :._- (got {text!r})")
    return text
