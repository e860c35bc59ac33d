"""A plugin's or a transport's durable values, in Kward's `state.json`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from kward_host.base.clock import timestamp
from kward_host.base.files import short_digest
from kward_host.base.values import freeze, thaw, to_text
from kward_host.plugins.state_file import StateFile

T = TypeVar("T")

_CLAIMS = 10_000
KEY = re.compile(r"[A-Za-z0-9][A-Za-z0-9:._-]*")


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
