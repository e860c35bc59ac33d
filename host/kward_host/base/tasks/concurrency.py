"""Small tools for sharing work between the event loop and threads."""

from __future__ import annotations

import asyncio
import contextlib
import contextvars
import functools
import os
import threading
import time
from collections.abc import Callable, Coroutine
from queue import SimpleQueue
from typing import Any, Protocol, TypeVar

from kward_host.base.errors import Report
from kward_host.base.limits import STOP_TASKS_SECONDS
from kward_host.base.tasks.background import BackgroundTasks
from kward_host.base.tasks.containment import PluginCoroutine, abandon, end_if_forked

T = TypeVar("T")

_IDLE_THREADS = 8

# The clock that the Ruby shim reads too. `time.monotonic` is another one on macOS.
now: Callable[[], float] = functools.partial(time.clock_gettime, time.CLOCK_MONOTONIC)


def settle(future: asyncio.Future[T], result: T | BaseException) -> None:
    """Complete the future, unless its waiter has gone."""
    if future.done():
        return
    if isinstance(result, BaseException):
        future.set_exception(result)
    else:
        future.set_result(result)


async def uninterrupted(work: Coroutine[Any, Any, T]) -> T:
    """Finish `work` even if the caller is cancelled, and only then let the cancellation through."""
    task = asyncio.ensure_future(work)
    cancelled: asyncio.CancelledError | None = None
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError as error:
            cancelled = error
    result = task.result()
    if cancelled:
        raise cancelled
    return result


class Workers:
    """One host's loop, tasks and threads, until `close`. Threads are daemons, so none can hold the process."""

    def __init__(self, report: Report) -> None:
        self.loop = asyncio.get_running_loop()
        self.background = BackgroundTasks(report)
        self.messages = BackgroundTasks(report)  # Apart, so that closing can wait for what plugins said last.
        self.pid = os.getpid()
        self._loop_thread = threading.get_ident()
        self._idle: list[tuple[threading.Thread, SimpleQueue[Any]]] = []
        self._tasks: set[asyncio.Task[Any]] = set()
        self._closed = False

    @property
    def on_loop(self) -> bool:
        return threading.get_ident() == self._loop_thread

    def soon(self, function: Callable[..., object], *args: Any) -> None:
        """Call `function` on the loop: at once if this is the loop."""
        if self.on_loop:
            function(*args)
        else:
            with contextlib.suppress(RuntimeError):  # The loop has closed.
                self.loop.call_soon_threadsafe(function, *args)

    def in_task(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Run a plugin's or a frontend's code apart from the caller, who collects its result.

        Such code may refuse to end, so `close` waits only briefly for it.
        """
        return self.adopt(self.contained_task(work))

    def contained_task(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """As `in_task`, for a caller that itself sees the task end or has it adopted."""
        return self.loop.create_task(PluginCoroutine(work, self.loop))

    def adopt(self, task: asyncio.Task[T]) -> asyncio.Task[T]:
        """Cancel this task when the host closes."""
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        """From a thread, run `work` on the loop and block until it ends."""
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    def awaited_or_waited(self, work: Coroutine[Any, Any, Any]) -> Any:
        """For plugins: on the loop, something to await; in a thread, the result."""
        return work if self.on_loop else self.wait_for(work)

    def in_thread(self, function: Callable[[], T]) -> asyncio.Future[T]:
        future: asyncio.Future[T] = self.loop.create_future()
        self.submit(function, future)
        return future

    def submit(self, function: Callable[[], T], future: asyncio.Future[T]) -> None:
        if self._idle:
            _, inbox = self._idle.pop()
        else:
            inbox = SimpleQueue()
            threading.Thread(target=self._work, args=(inbox,), name="kward-host worker", daemon=True).start()
        inbox.put((contextvars.copy_context(), function, future))

    async def close(self) -> None:
        await self.messages.drain(STOP_TASKS_SECONDS)
        await self.messages.close()
        await self.background.close()
        self._closed = True
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            _, stubborn = await asyncio.wait(self._tasks, timeout=STOP_TASKS_SECONDS)
            abandon(stubborn)
        while self._idle:
            thread, inbox = self._idle.pop()
            inbox.put(None)
            thread.join()

    def _work(self, inbox: SimpleQueue[Any]) -> None:
        while job := inbox.get():
            context, function, future = job
            try:
                result = context.run(function)
            except BaseException as error:  # Raised again on the loop, SystemExit would end the loop.
                end_if_forked(self.pid, error)
                can_be_raised = isinstance(error, Exception) and not isinstance(error, StopIteration)
                result = error if can_be_raised else RuntimeError(repr(error))
            stay = not self._closed and len(self._idle) < _IDLE_THREADS
            if stay:
                self._idle.append((threading.current_thread(), inbox))
            self.soon(settle, future, result)
            if not stay:
                return
            del job, context, function, future, result


class Watched(Protocol):
    """Work that a `Watchdog` holds to its deadline."""

    def started(self) -> float:
        """When the step that is now running began."""

    def expire(self) -> None: ...


class Watchdog:
    """One timer for all the work under one deadline, so that quick work never pays for setting and clearing it."""

    def __init__(self, seconds: float) -> None:
        self.seconds = seconds
        self._watched: set[Watched] = set()
        self._timer: asyncio.TimerHandle | None = None
        self.forget = self._watched.discard

    def watch(self, item: Watched) -> None:
        self._watched.add(item)
        if self._timer is None:
            self._arm()

    def watch_again(self, item: Watched) -> None:
        """For work that began earlier, whose deadline may come before the timer."""
        self._disarm()
        self.watch(item)

    def close(self) -> None:
        """Work that is still running keeps its deadline."""
        if not self._watched:
            self._disarm()

    def _disarm(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None

    def _arm(self) -> None:
        delay = min(item.started() for item in self._watched) + self.seconds - now()
        self._timer = asyncio.get_running_loop().call_later(delay, self._check, context=contextvars.Context())

    def _check(self) -> None:
        self._timer = None
        for item in [item for item in self._watched if now() - item.started() >= self.seconds]:
            self._watched.discard(item)
            item.expire()
        if self._watched and self._timer is None:
            self._arm()
