"""Work that nobody awaits, kept track of so that none of it can die unseen."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from kward_host.base.errors import Diagnostic, Report, describe_defect

_CANCEL_SECONDS = 1


class BackgroundTask:
    """A handle on one piece of background work. It outlives the work."""

    def __init__(self) -> None:
        self.ended = asyncio.Event()
        self._running: asyncio.Task[None] | None = None

    def cancel(self) -> None:
        """Raises CancelledError in the work once, as asyncio does, so that its cleanup can still await."""
        if self._running:
            self._running.cancel()


class BackgroundTasks:
    """Tasks that live until `close`. Work that fails is reported, and the rest goes on.

    It is no task group, because a host may be opened in one task and closed in another.
    """

    def __init__(self, report: Report) -> None:
        self.unfinished: set[BackgroundTask] = set()
        self._report = report
        self._closed = False

    def start(self, work: Coroutine[Any, Any, object], purpose: str) -> BackgroundTask:
        """`purpose` names the work if it fails, as in "watching files". After `close`, the work does not run."""
        task = BackgroundTask()
        if self._closed:
            self._end(task, work)
            return task
        self.unfinished.add(task)
        # Not `create_task`: an embedder's task factory may be eager, and our callers expect to return first.
        task._running = asyncio.Task(self._supervise(task, work, purpose))
        task._running.add_done_callback(lambda _: self._end(task, work))  # It may be cancelled before it begins.
        return task

    async def drain(self, seconds: float) -> None:
        """Wait until all the work has ended, or for this long."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self.unfinished:
                    await next(iter(self.unfinished)).ended.wait()

    async def close(self) -> None:
        """Cancel what is left, and wait briefly for it to end."""
        self._closed = True
        for task in self.unfinished:
            task.cancel()
        await self.drain(_CANCEL_SECONDS)

    async def _supervise(self, task: BackgroundTask, work: Coroutine[Any, Any, object], purpose: str) -> None:
        try:
            await work
        except Exception as error:
            self._report(Diagnostic(f"kward-host stopped {purpose}: {describe_defect(error)}", level="error"))
        finally:
            self._end(task, work)  # At once, so that nobody leaves more to do for work that has returned.

    def _end(self, task: BackgroundTask, work: Coroutine[Any, Any, object]) -> None:
        work.close()
        self.unfinished.discard(task)
        task.ended.set()
