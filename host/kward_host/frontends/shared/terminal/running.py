"""Run a command's work: on a loop of its own, or on the console's."""

from __future__ import annotations

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable, Coroutine, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

import click

from kward_host.base.errors import HostError
from kward_host.base.tasks.own_loop import run_own_loop
from kward_host.frontends.shared.terminal.output import complain

if TYPE_CHECKING:
    from kward_host.host import Host
    from kward_host.session import Session

T = TypeVar("T")

NOT_ALLOWED = 2  # The exit status.
_ENDED_EARLY = "A Python plugin ended the process before the command had finished. Remove its call of exit."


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
        with _no_silent_exit():
            return run_own_loop(until_told_to_end())
    except asyncio.CancelledError:
        raise click.Abort from None
    except SystemExit:
        raise HostError(_ENDED_EARLY) from None


@contextmanager
def _no_silent_exit() -> Iterator[None]:
    """The status 0 means "allowed", so a Python plugin that calls `os._exit(0)` must not give it."""
    real_exit, pid = os._exit, os.getpid()

    def exit_with_error(status: int) -> NoReturn:
        if os.getpid() != pid:
            real_exit(status)
        complain("error", _ENDED_EARLY)
        real_exit(1)

    os._exit = exit_with_error
    try:
        yield
    finally:
        os._exit = real_exit
