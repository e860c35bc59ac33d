"""Work that is nearly always quick starts on the event loop, and starts again in a thread if it turns out not to be."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

_ON_THE_LOOP_SECONDS = 0.005


class TakesLong(BaseException):
    """It is no `Exception`, so that code which turns faults into decisions lets it pass."""


class _Attempt(threading.local):
    deadline: float | None = None


_attempt = _Attempt()


def hurried(work: Callable[[], T]) -> T:
    """Raises TakesLong. So `work` must be safe to do again."""
    outer, _attempt.deadline = _attempt.deadline, time.thread_time() + _ON_THE_LOOP_SECONDS
    try:
        return work()
    finally:
        _attempt.deadline = outer


def is_late(by: float) -> bool:
    """Whether hurried work has had its time when `time.thread_time` reaches `by`."""
    return _attempt.deadline is not None and by > _attempt.deadline
