"""End the warm host when its event loop no longer runs."""

from __future__ import annotations

import faulthandler
from collections.abc import Callable

import anyio

_BEAT_SECONDS = 0.5
_GRACE_SECONDS = 2
_LONGEST_SECONDS = 24 * 3600


def end_process_in(seconds: float) -> None:
    """Replaces the last such order. Each thread's stack goes to the log first, which shows the line at fault.

    The timer is a thread of C that needs no interpreter lock, so it fires even while a plugin holds that lock.
    """
    faulthandler.dump_traceback_later(min(seconds, _LONGEST_SECONDS), exit=True, file=2)


class FreezeTimer:
    """Puts off the process's end for as long as the loop runs."""

    def __init__(self, longest_block: Callable[[], float]) -> None:
        """`longest_block` returns the seconds for which a plugin may block the loop and still meet its deadline."""
        self._longest_block = longest_block

    def postpone(self) -> None:
        end_process_in(self._longest_block() + _BEAT_SECONDS + _GRACE_SECONDS)

    async def keep_postponing(self) -> None:
        while True:
            self.postpone()
            await anyio.sleep(_BEAT_SECONDS)
