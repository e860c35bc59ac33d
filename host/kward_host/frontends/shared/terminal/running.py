"""Run a command's work: on a loop of its own, or on the console's."""

from __future__ import annotations

import asyncio
import signal
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

import click

from kward_host.host import Host
from kward_host.session import Session

T = TypeVar("T")

NOT_ALLOWED = 2  # The exit status.


@dataclass(frozen=True)
class ConsoleHost:
    """The console's running host. As click's `obj`, it takes the place of a host of the command's own."""

    host: Host
    session: Session
    wait_for: Callable[[Coroutine[Any, Any, Any]], Any]  # Runs work on the console's loop, from the command's thread.


def run_loop(serve: Callable[[], Awaitable[T]]) -> T:
    async def until_told_to_end() -> T:
        task = asyncio.current_task()
        assert task
        for number in (signal.SIGTERM, signal.SIGHUP):  # As Ctrl-C does, so that no hook's process is left behind.
            if signal.getsignal(number) is signal.SIG_DFL:
                task.get_loop().add_signal_handler(number, task.cancel)
        return await serve()

    try:
        return asyncio.run(until_told_to_end())
    except asyncio.CancelledError:
        raise click.Abort from None
