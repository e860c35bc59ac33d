"""The event loop and the end of our own programs, which nothing that a Python plugin leaves behind can decide."""

from __future__ import annotations

import asyncio
import atexit
import os
import signal
import sys
import threading
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, NoReturn, TypeVar

from kward_host.base.limits import EXIT_SECONDS
from kward_host.base.tasks.containment import end_if_forked

# Beside a busy thread the loop waits this long at each of a call's many wake-ups. Python's default is five times it.
_TURN_SECONDS = 0.001

T = TypeVar("T")

_LEFTOVER_SECONDS = 0.5
_leftovers: list[asyncio.Task[Any]] = []  # Collecting one would run its code once more, with no loop.


def run_own_loop(work: Coroutine[Any, Any, T]) -> T:
    """As `asyncio.run`, but only the end of `work` ends the loop, and other tasks and threads are not waited for.

    Ctrl-C cancels the work and then raises KeyboardInterrupt. A second one raises at once.
    """
    sys.setswitchinterval(_TURN_SECONDS)
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    main = loop.create_task(work)
    interrupts = 0

    def on_interrupt(*_details: object) -> None:
        nonlocal interrupts
        interrupts += 1
        if interrupts > 1:
            raise KeyboardInterrupt
        loop.call_soon_threadsafe(main.cancel)

    takes_interrupts = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if takes_interrupts and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, on_interrupt)
    try:
        _run_until_done(loop, main)
    finally:
        if signal.getsignal(signal.SIGINT) is on_interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)
        _close(loop)
    if interrupts and main.cancelled():
        raise KeyboardInterrupt
    return main.result()


def end_process(status: int) -> NoReturn:
    """Exit promptly, whatever threads, tasks or `atexit` handlers plugins have left."""
    _flush()
    deadline = threading.Timer(EXIT_SECONDS, os._exit, [status])
    deadline.daemon = True
    deadline.start()
    if _leftovers:
        atexit._run_exitfuncs()
        _flush()
        os._exit(status)
    sys.exit(status)


def _run_until_done(loop: asyncio.AbstractEventLoop, task: asyncio.Task[Any]) -> None:
    pid = os.getpid()
    task.add_done_callback(lambda _: loop.stop())
    while not task.done():  # A plugin's callback may stop the loop, or call exit.
        try:
            loop.run_forever()
        except SystemExit as error:
            end_if_forked(pid, error)


def _close(loop: asyncio.AbstractEventLoop) -> None:
    async def tidy() -> None:
        others = asyncio.all_tasks() - {asyncio.current_task()}
        for task in others:
            task.cancel()
        await asyncio.wait({*others, loop.create_task(loop.shutdown_asyncgens())}, timeout=_LEFTOVER_SECONDS)

    _run_until_done(loop, loop.create_task(tidy()))
    _leftovers.extend(asyncio.all_tasks(loop))
    asyncio.set_event_loop(None)
    loop.close()


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):  # It may be closed or missing.
            stream.flush()
