"""The stores of one machine: Kward's `state.json`, and the same state in memory."""

from __future__ import annotations

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any

from kward_host.base.clock import timestamp
from kward_host.base.errors import HostError
from kward_host.base.files import json_bytes, locked, parse_object, read_bytes, write_bytes
from kward_host.base.values import thaw
from kward_host.plugins.services.stores.protocol import TURN_SECONDS, exact_text

_SECTIONS = ("values", "processed")


class _LocalStore(ABC):
    """A state that is replaced whole under a lock, and read without one."""

    @abstractmethod
    def state(self) -> Mapping[str, Any]: ...

    @abstractmethod
    def _lock(self) -> AbstractContextManager[object]: ...

    @abstractmethod
    def _write(self, state: Mapping[str, Any]) -> None: ...

    def get(self, key: str) -> Any:
        return thaw(self.state()["values"].get(key))

    def put(self, key: str, value: Any) -> None:
        with self._lock(), self._changing("values") as values:
            values[key] = value

    def delete(self, key: str) -> Any:
        if key not in self.state()["values"]:
            return None
        with self._lock(), self._changing("values") as values:
            return thaw(values.pop(key, None))

    def swap(self, key: str, seen: str, value: Any, updater: str) -> bool:
        with self._lock():
            is_unchanged = exact_text(self.state()["values"].get(key)) == seen
            self._reserve(updater, is_wanted=not is_unchanged)
            if is_unchanged:
                with self._changing("values") as values:
                    values[key] = value
            return is_unchanged

    def reserver(self, key: str) -> str | None:
        return None

    def claim(self, key: str, max_keys: int) -> bool:
        if key in self.state().get("processed", ()):
            return False
        with self._lock(), self._changing("processed") as claimed:
            is_first = key not in claimed
            claimed.setdefault(key, timestamp())
            for old in list(claimed)[:-max_keys]:
                del claimed[old]
        return is_first

    def has_keys(self, prefix: str) -> bool:
        return any(key.startswith(prefix) for key in self.state()["values"])

    def _reserve(self, updater: str, *, is_wanted: bool) -> None:
        """Only other processes need to be told."""
        return

    @contextmanager
    def _changing(self, section: str) -> Iterator[dict[str, Any]]:
        state = self.state()
        entries = dict(state.get(section, {}))
        yield entries
        self._write({**state, section: entries})


class MemoryStore(_LocalStore):
    """It begins with what `first` gives, which is called on first use."""

    def __init__(self, first: Callable[[], Mapping[str, Any]] = lambda: {"values": {}}) -> None:
        self._first = first
        self._state: Mapping[str, Any] | None = None
        self._mutex = threading.RLock()

    def state(self) -> Mapping[str, Any]:
        with self._mutex:
            if self._state is None:
                self._state = self._first()
            return self._state

    def _lock(self) -> AbstractContextManager[object]:
        return self._mutex

    def _write(self, state: Mapping[str, Any]) -> None:
        self._state = state


class FileStore(_LocalStore):
    """Every call reads the file, since another host may have written it. Only new content is parsed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._reservation = path.with_name(f".{path.name}.reserved")  # One for all keys, as the lock is.
        self._parsed: tuple[bytes | None, Mapping[str, Any]] = (None, {"values": {}})
        self.state()  # A damaged file must skip the plugin before anything can overwrite it.

    def state(self) -> Mapping[str, Any]:
        """The same object for as long as the file is the same."""
        data = read_bytes(self.path, limit=None)
        known, state = self._parsed
        if data != known:
            state = self._parse(data)
            self._parsed = data, state
        return state

    def reserver(self, key: str = "") -> str | None:
        try:
            is_fresh = abs(time.time() - self._reservation.stat().st_mtime) < TURN_SECONDS
            return self._reservation.read_text() if is_fresh else None
        except OSError:
            return None

    def _reserve(self, updater: str, *, is_wanted: bool) -> None:
        if self.reserver() not in (None, updater):
            return
        if is_wanted:
            self._reservation.write_text(updater)
        else:
            self._reservation.unlink(missing_ok=True)

    def _lock(self) -> AbstractContextManager[object]:
        return locked(self.path)

    def _write(self, state: Mapping[str, Any]) -> None:
        data = _encode(state)
        write_bytes(self.path, data)
        self._parsed = data, state

    def _parse(self, data: bytes | None) -> dict[str, Any]:
        try:
            state: dict[str, Any] = {"values": {}} | ({} if data is None else parse_object(data, self.path))
        except HostError as error:
            raise HostError(f"Invalid plugin state {error}") from None
        for name in _SECTIONS:
            if not isinstance(state.get(name, {}), dict):
                raise HostError(f'Invalid plugin state {self.path}: "{name}" must be an object. Mend or remove it.')
        return state


def _encode(state: Mapping[str, Any]) -> bytes:
    """Python's own encoder is slow when it indents."""
    from pydantic_core import PydanticSerializationError, to_json  # Most commands store nothing.

    try:
        return to_json(state, indent=2) + b"\n"
    except PydanticSerializationError:  # Another program may have written a lone surrogate.
        return json_bytes(state)
