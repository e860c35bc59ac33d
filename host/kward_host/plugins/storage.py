"""A plugin's durable values, in Kward's `state.json`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from kward_host.base.errors import HostError
from kward_host.base.files import locked, parse_object, read_bytes, write_json
from kward_host.base.values import freeze, thaw, to_text

T = TypeVar("T")

_KEY = re.compile(r"[A-Za-z0-9][A-Za-z0-9:._-]*")


class Storage:
    """Every call goes to the file, so several hosts can share it. Given a dict, it keeps the values there."""

    def __init__(self, place: Path | dict[str, Any], prefix: str = "") -> None:
        self._place = place
        self._prefix = prefix
        self._parsed: tuple[bytes | None, dict[str, Any]] = (None, {"values": {}})
        self._state()  # A damaged file must skip the plugin before anything can overwrite it.

    def get(self, key: str) -> Any:
        """A copy of the value, or None."""
        return thaw(self._state()["values"].get(self._prefix + _checked(key)))

    def put(self, key: str, value: T) -> T:
        """Write the value at once, and return it."""
        key, stored = self._prefix + _checked(key), freeze(value)
        with self._changing() as values:
            values[key] = stored
        return value

    def delete(self, key: str) -> Any:
        """Remove the value, and return what it was."""
        if (key := self._prefix + _checked(key)) not in self._state()["values"]:
            return None
        with self._changing() as values:
            return thaw(values.pop(key, None))

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Any]]:
        if isinstance(self._place, dict):
            yield self._place
            return
        with locked(self._place):
            state = self._state()
            values = dict(state["values"])
            yield values
            write_json(self._place, state | {"values": values})

    def _state(self) -> dict[str, Any]:
        if isinstance(self._place, dict):
            return {"values": self._place}
        data = read_bytes(self._place, limit=None)
        known, state = self._parsed
        if data != known:
            try:
                state = {"values": {}} | ({} if data is None else parse_object(data, self._place))
            except HostError as error:
                raise HostError(f"Invalid plugin state {error}") from None
            if not isinstance(state["values"], dict):
                raise HostError(f'Invalid plugin state {self._place}: "values" must be an object. Mend or remove it.')
            self._parsed = data, state
        return state


def _checked(key: Any) -> str:
    if not _KEY.fullmatch(text := to_text(key)):
        raise ValueError(f"storage key is required: a letter or digit, then those and :._- (got {text!r})")
    return text
