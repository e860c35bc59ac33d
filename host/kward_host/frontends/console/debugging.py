"""Step aside while a plugin's debugger has the terminal."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial

from kward_host.base.process.terminal_loan import paused_for_debuggers
from kward_host.base.tasks.concurrency import Workers
from kward_host.frontends.console.screen import Screen


def yielding_to_debuggers(screen: Screen, workers: Workers) -> AbstractContextManager[None]:
    return paused_for_debuggers(partial(_paused_from_any_thread, screen, workers))


@contextmanager
def _paused_from_any_thread(screen: Screen, workers: Workers) -> Iterator[None]:
    def on_loop(function: Callable[[], object]) -> None:
        async def call() -> None:
            function()

        if workers.on_loop:
            function()
        else:
            workers.wait_for(call())

    stack = ExitStack()
    on_loop(lambda: stack.enter_context(screen.paused()))
    try:
        yield
    finally:
        on_loop(stack.close)
