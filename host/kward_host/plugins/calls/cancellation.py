"""A token by which work learns that it should stop."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from typing import ClassVar


class Cancelled(Exception):
    """Raised by `raise_if_cancelled`."""


class Cancellation:
    """Tells one command, tool or background task to stop. Any thread may use it, and it never resets."""

    Cancelled: ClassVar[type[Exception]] = Cancelled

    def __init__(self) -> None:
        self._set = threading.Event()
        self._lock = threading.Lock()
        self._listeners: list[Callable[[], object]] = []

    @property
    def cancelled(self) -> bool:
        return self._set.is_set()

    def cancel(self) -> None:
        with self._lock:
            self._set.set()
            listeners, self._listeners = self._listeners, []
        for listener in listeners:
            with contextlib.suppress(Exception):  # One plugin's listener must not keep the others from hearing.
                listener()

    def on_cancel(self, listener: Callable[[], object]) -> None:
        """Call `listener` on cancellation, or at once if that has happened."""
        with self._lock:
            if not self.cancelled:
                self._listeners.append(listener)
                return
        listener()

    def raise_if_cancelled(self) -> None:
        if self.cancelled:
            raise Cancelled("cancelled")

    def wait(self, seconds: float | None = None) -> bool:
        """Sleep, but wake on cancellation, and say whether it came. For plain functions only."""
        return self._set.wait(seconds)
