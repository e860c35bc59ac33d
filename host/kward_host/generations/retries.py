"""When to try a load again although no file has changed."""

from __future__ import annotations

from kward_host.base.concurrency import now
from kward_host.base.limits import LONGEST_RETRY_SECONDS

_FIRST_SECONDS = 1


class RetrySchedule:
    """A plugin may fail for a cause that passes, such as a full disk or a slow machine. Each wait is twice the last."""

    def __init__(self) -> None:
        self._due_at: float | None = None
        self._seconds: float = 0

    @property
    def is_due(self) -> bool:
        return self._due_at is not None and now() >= self._due_at

    def after_load(self, *, needs_retry: bool, was_retry: bool) -> None:
        self._seconds = (
            min(max(2 * self._seconds, _FIRST_SECONDS), LONGEST_RETRY_SECONDS) if was_retry else _FIRST_SECONDS
        )
        self._due_at = now() + self._seconds if needs_retry else None
