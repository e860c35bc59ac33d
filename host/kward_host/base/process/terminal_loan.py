"""Lend the user's terminal to a debugger that has stopped in a plugin."""

from __future__ import annotations

import os
import signal
import termios
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress

from kward_host.base.config import debugging

TERMINAL = "/dev/tty"

# A process has one terminal, so these are the process's too.
_lent = threading.Lock()
_pauses: list[Callable[[], AbstractContextManager[object]]] = []


class TerminalUnavailable(Exception):
    """No debugger can stop now. The message completes "... did not stop, because"."""


@contextmanager
def paused_for_debuggers(pause: Callable[[], AbstractContextManager[object]]) -> Iterator[None]:
    """For a frontend that draws on the terminal. `pause` is entered, in any thread, for the length of each loan."""
    _pauses.append(pause)
    try:
        yield
    finally:
        _pauses.remove(pause)


@contextmanager
def lent_terminal(process_group: int | None = None) -> Iterator[int]:
    """Gives the terminal's descriptor. A debugger in another process needs its `process_group` in the foreground.

    It never waits for another loan, which may itself be waiting for this caller. Raises TerminalUnavailable.
    """
    if not debugging():
        raise TerminalUnavailable("debugging is off. Run kward-host with --debug, or set KWARD_HOST_DEBUG=1")
    if not _lent.acquire(blocking=False):
        raise TerminalUnavailable("another debugger has the terminal")
    with ExitStack() as stack:
        stack.callback(_lent.release)
        try:
            terminal = os.open(TERMINAL, os.O_RDWR)
        except OSError:
            raise TerminalUnavailable("kward-host has no terminal. Try the event with kward-host emit in one") from None
        stack.callback(os.close, terminal)
        if os.tcgetpgrp(terminal) != os.getpgrp():
            raise TerminalUnavailable("kward-host is a background job")
        for pause in _pauses:
            stack.enter_context(pause())
        stack.callback(_take_back, terminal, termios.tcgetattr(terminal))
        if process_group:
            os.tcsetpgrp(terminal, process_group)
        yield terminal


def _take_back(terminal: int, modes: list[object]) -> None:
    """A debugger that died has left the terminal in its own modes."""
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])  # Or the system would stop us for this.
    with suppress(OSError, termios.error):  # The terminal is gone.
        os.tcsetpgrp(terminal, os.getpgrp())
        termios.tcsetattr(terminal, termios.TCSADRAIN, modes)  # type: ignore[arg-type]
    signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


class TerminalLender:
    """Lends the terminal to one child process. `take_back` must be called when that process dies, too."""

    def __init__(self) -> None:
        self._loan = ExitStack()

    def lend(self, process_group: int) -> str | None:
        """Returns why the child cannot have the terminal, or None once it has it."""
        try:
            self._loan.enter_context(lent_terminal(process_group))
        except TerminalUnavailable as reason:
            return str(reason)
        return None

    def take_back(self) -> None:
        self._loan.close()
