"""An atomic update: read, let the plugin compute, and write only if the value is still the same.

That alone is correct, but a crowd would mostly lose and try again. So updates also take turns, and no turn is kept
for longer than `TURN_SECONDS`.
"""

from __future__ import annotations

import asyncio
import os
import threading
import time
from typing import Any

from kward_host.base.errors import HostError
from kward_host.base.limits import LOCK_SECONDS
from kward_host.base.tasks.concurrency import now
from kward_host.base.values import freeze
from kward_host.plugins.services.stores.protocol import TURN_SECONDS, Store, exact_text

_POLL_SECONDS = 0.002
_ON_A_LOOP_SECONDS = 0.05


class Turns:
    """For each key, the line of this process's updates. The event of the first in a line is set."""

    def __init__(self) -> None:
        self.id = os.urandom(8).hex()
        self._lines: dict[str, list[threading.Event]] = {}
        self._moved_at: dict[str, float] = {}
        self._lock = threading.RLock()

    def join(self, key: str) -> threading.Event:
        place = threading.Event()
        with self._lock:
            self._lines.setdefault(key, []).append(place)
            self._call_first(key)
        return place

    def wait(self, key: str, place: threading.Event) -> None:
        while not place.wait(TURN_SECONDS):
            with self._lock:
                if not place.is_set() and now() - self._moved_at[key] >= TURN_SECONDS:
                    self.leave(key, self._lines[key][0])

    def leave(self, key: str, place: threading.Event) -> None:
        with self._lock:
            place.set()
            if place in self._lines.get(key, ()):
                self._lines[key].remove(place)
                self._call_first(key)

    def _call_first(self, key: str) -> None:
        line = self._lines[key]
        if not line:
            del self._lines[key], self._moved_at[key]
        elif not line[0].is_set():
            self._moved_at[key] = now()
            line[0].set()


class Update:
    """One call of `storage.update`, in either language. Making it and `end` never block."""

    def __init__(self, store: Store, key: str, turns: Turns) -> None:
        self._store = store
        self._key = key
        self._turns = turns
        self._id = f"{turns.id}:{os.urandom(8).hex()}"
        self._seen = ""
        self._deadline: float | None = None
        self._place = turns.join(key)

    def wait_for_turn(self) -> None:
        """An event loop gives way only briefly, and never to its own process, whose updates may need it to finish."""
        is_on_a_loop = _is_on_a_loop()
        if not is_on_a_loop:
            self._turns.wait(self._key, self._place)
        until = now() + (_ON_A_LOOP_SECONDS if is_on_a_loop else TURN_SECONDS)
        while (reserver := self._store.reserver(self._key)) and now() < until:
            if is_on_a_loop and reserver.startswith(self._turns.id):
                return
            time.sleep(_POLL_SECONDS)

    def read(self) -> Any:
        value = self._store.get(self._key)
        self._seen = exact_text(value)
        return value

    def write(self, value: Any) -> bool:
        """False if the value has changed since `read`, and nothing was written."""
        if self._store.swap(self._key, self._seen, freeze(value), self._id):
            self.end()
            return True
        self._deadline = self._deadline or now() + LOCK_SECONDS
        if now() > self._deadline:
            raise HostError(
                f"storage.update gave up on {self._key}, which changed during each try for {LOCK_SECONDS}s. "
                "Make the block quick, and do not write that key inside it."
            )
        return False

    def end(self) -> None:
        self._turns.leave(self._key, self._place)


def _is_on_a_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True
