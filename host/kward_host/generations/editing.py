"""Be quick while somebody edits plugins, and cheap while nobody does."""

from __future__ import annotations

import asyncio
import contextvars

from kward_host.base.concurrency import Workers
from kward_host.base.limits import EDITING_SECONDS
from kward_host.generations.generation import Generation
from kward_host.ruby.spare import SpareRuby


class Editing:
    """In a host that people edit beside, each load begins a time in which another is likely.

    For that time a spare Ruby waits, and the watcher looks at file events more often.
    """

    def __init__(self, workers: Workers, *, is_possible: bool) -> None:
        self.spare = SpareRuby(workers)
        self._loop = workers.loop
        self._is_possible = is_possible
        self._ending: asyncio.TimerHandle | None = None

    @property
    def is_likely(self) -> bool:
        return self._ending is not None

    def after_load(self, serving: Generation) -> None:
        """Whether or not that load came to serve."""
        if not self._is_possible:
            return
        if self._ending:
            self._ending.cancel()
        self._ending = self._loop.call_later(EDITING_SECONDS, self.end, context=contextvars.Context())
        self.spare.keep_ready(serving.ruby.process.interpreter if serving.ruby else None)

    def end(self) -> None:
        if self._ending:
            self._ending.cancel()
            self._ending = None
        self.spare.keep_ready(None)
