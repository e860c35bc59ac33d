"""Keep an `async` plugin from ending or holding the event loop, which it shares with the host."""

from __future__ import annotations

import asyncio
import os
import sys
import threading
import traceback
from collections.abc import Callable, Collection, Coroutine, Generator
from contextlib import suppress
from typing import Any


class ExitInTask(Exception):
    """Takes the place of SystemExit and KeyboardInterrupt, which asyncio lets out of a task and out of its loop."""


class PluginCoroutine(Coroutine[Any, Any, Any]):
    """A plugin's coroutine as a task drives it. Each task that it creates is wrapped in the same way.

    The loop's task factory is ours only while the plugin's code is running, since the loop may be an embedder's.
    """

    def __init__(self, inner: Coroutine[Any, Any, Any], loop: asyncio.AbstractEventLoop) -> None:
        self._inner = inner
        self._loop = loop
        self._pid = os.getpid()
        self._is_dropped = False
        self._outer_factory: Any = None

    def send(self, value: Any) -> Any:
        return self._step(self._inner.send, value)

    def throw(self, *error: Any) -> Any:
        if self._is_dropped:
            raise asyncio.CancelledError
        return self._step(self._inner.throw, *error)

    def close(self) -> None:
        self._inner.close()

    def drop(self) -> None:
        """Let the task's next cancellation end it without asking the plugin, which has ignored an earlier one."""
        self._is_dropped = True

    def __await__(self) -> Generator[Any, None, Any]:
        return self._inner.__await__()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._inner, name)  # asyncio and anyio look at a coroutine's frame.

    def _step(self, step: Callable[..., Any], *arguments: Any) -> Any:
        loop = self._loop
        self._outer_factory = loop.get_task_factory()
        loop.set_task_factory(self._create_task)
        try:
            return step(*arguments)
        except (SystemExit, KeyboardInterrupt) as error:
            end_if_forked(self._pid, error)
            text = f"it called exit({error.code})" if isinstance(error, SystemExit) else "KeyboardInterrupt"
            raise ExitInTask(text).with_traceback(error.__traceback__) from None
        finally:
            loop.set_task_factory(self._outer_factory)

    def _create_task(self, loop: asyncio.AbstractEventLoop, work: Any, /, **options: Any) -> Any:
        contained = work if isinstance(work, PluginCoroutine) else PluginCoroutine(work, loop)
        if self._outer_factory:
            return self._outer_factory(loop, contained, **options)
        return asyncio.Task(contained, loop=loop, **options)


def abandon(tasks: Collection[asyncio.Task[Any]]) -> None:
    """End tasks that have ignored their cancellation, without running any more of a plugin's code."""
    dropped = [work for task in tasks if isinstance(work := task.get_coro(), PluginCoroutine)]
    for work in dropped:
        work.drop()
    for task in tasks:
        task.cancel()
    if dropped:
        # Collecting a coroutine runs it once more, and one that catches everything would spin for ever.
        # At exit Python collects what a module holds, but not what a daemon thread holds.
        threading.Thread(target=_hold, args=(dropped,), name="kward-host abandoned tasks", daemon=True).start()


def _hold(_coroutines: list[PluginCoroutine]) -> None:
    threading.Event().wait()


def end_if_forked(host_pid: int, error: BaseException | None) -> None:
    """In a child that plugin code forked, the end of that code is the end of the child. It must not go on as a host."""
    if os.getpid() == host_pid:
        return
    status = 0 if error is None else 1
    with suppress(Exception):
        if isinstance(error, SystemExit) and isinstance(error.code, int | None):
            status = error.code or 0
        elif error:
            traceback.print_exception(error)
        sys.stdout.flush()
        sys.stderr.flush()
    os._exit(status & 0xFF)
