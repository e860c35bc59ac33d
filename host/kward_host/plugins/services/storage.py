"""A plugin's or a transport's durable values."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any, TypeVar

from kward_host.base.files import short_digest
from kward_host.base.values import freeze, to_text
from kward_host.plugins.services.stores.protocol import Store
from kward_host.plugins.services.updating import Turns, Update

T = TypeVar("T")

_CLAIMS = 10_000
KEY = re.compile(r"[A-Za-z0-9][A-Za-z0-9:._-]*")


class Storage:
    """Every call goes to the file or the server, so several hosts can share it."""

    def __init__(self, store: Store, prefix: str = "") -> None:
        self._store = store
        self._prefix = prefix
        self._turns = Turns()

    def get(self, key: str) -> Any:
        """A copy of the value, or None."""
        return self._store.get(self._full(key))

    def put(self, key: str, value: T) -> T:
        """Write the value at once, and return it."""
        self._store.put(self._full(key), freeze(value))
        return value

    def update(self, key: str, change: Callable[[Any], T]) -> T:
        """Replace the value with `change(value)` atomically, and return that. `change` may be called again."""
        if not callable(change):
            raise TypeError('storage.update takes a function, as in update("n", lambda old: (old or 0) + 1)')
        update = begin_update(self, key)
        try:
            update.wait_for_turn()
            while True:
                value = change(update.read())
                if update.write(value):
                    return value
        finally:
            update.end()

    def delete(self, key: str) -> Any:
        """Remove the value, and return what it was."""
        return self._store.delete(self._full(key))

    def claim(self, key: str, max_keys: int = _CLAIMS) -> bool:
        """True the first time only, so that a message which is delivered twice is answered once."""
        if max_keys < 1:
            raise ValueError("max_keys must be positive")
        return self._store.claim(self._full(key), max_keys)

    @property
    def is_empty(self) -> bool:
        return not self._store.has_keys(self._prefix)

    def _full(self, key: str) -> str:
        return self._prefix + _checked(key)


def begin_update(storage: Storage, key: str) -> Update:
    """Also for the bridge, whose plugins compute the new value in another process. The caller must end it."""
    return Update(storage._store, storage._full(key), storage._turns)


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
