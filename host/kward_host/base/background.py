"""Work that nobody awaits, kept in an anyio task group so that none of it can die unseen."""

from __future__ import annotations

import asyncio
import contextvars
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from kward_host.base.errors import Diagnostic, Report, describe_defect

_CANCEL_SECONDS = 1


class BackgroundTask:
    """A handle on one piece of background work. It outlives the work."""

    def __init__(self, work: Coroutine[Any, Any, object], purpose: str) -> None:
        self.purpose = purpose
        self.ended = asyncio.Event()
        self._work = work
        self._running: asyncio.Task[Any] | None = None
        self._cancelled = False

    def cancel(self) -> None:
        """Raises CancelledError in the work once, as asyncio does, so that its cleanup can still await."""
        self._cancelled = True
        if self._running and not self.ended.is_set():
            self._running.cancel()

    async def run(self) -> None:
        if self._cancelled:
            self._work.close()
        else:
            self._running = asyncio.current_task()
            await self._work


class BackgroundTasks:
    """A task group that lives until `close`. Work that fails is reported, and the rest goes on.

    The group is entered in a task of its own, because a host may be opened in one task and closed in another.
    That task starts with the first piece of work, so a short command that has none never imports anyio.
    """

    def __init__(self, report: Report) -> None:
        self.unfinished: set[BackgroundTask] = set()
        self._report = report
        self._arrivals: asyncio.Queue[tuple[BackgroundTask, contextvars.Context] | None] = asyncio.Queue()
        self._owner: asyncio.Task[None] | None = None
        self._closed = False

    def start(self, work: Coroutine[Any, Any, object], purpose: str) -> BackgroundTask:
        """`purpose` names the work if it fails, as in "watching files". After `close`, the work does not run."""
        task = BackgroundTask(work, purpose)
        if self._closed:
            work.close()
            task.ended.set()
            return task
        self.unfinished.add(task)
        self._arrivals.put_nowait((task, contextvars.copy_context()))
        if self._owner is None:
            self._owner = asyncio.create_task(self._own_group(), context=contextvars.Context())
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
        if self._owner:
            self._arrivals.put_nowait(None)
            await asyncio.wait([self._owner], timeout=_CANCEL_SECONDS)

    async def _own_group(self) -> None:
        import anyio

        async with anyio.create_task_group() as group:
            while arrival := await self._arrivals.get():
                task, context = arrival
                context.run(group.start_soon, self._supervise, task)

    async def _supervise(self, task: BackgroundTask) -> None:
        try:
            await task.run()
        except asyncio.CancelledError:
            pass  # It ends this work alone. In the group it would cancel all the rest.
        except Exception as error:
            self._report(Diagnostic(f"kward-host stopped {task.purpose}: {describe_defect(error)}", level="error"))
        finally:
            self.unfinished.discard(task)
            task.ended.set()
