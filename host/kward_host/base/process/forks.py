"""Keep a server's descriptors, and its life, from the children that Python plugins fork."""

from __future__ import annotations

import os
import signal
import threading
from collections.abc import Callable, Iterable
from functools import partial

from kward_host.base.errors import UsageError


def refuse_in_a_fork(pid: int) -> None:
    """`pid` is the process that opened a host. A fork has none of its threads, and shares its pipes to Ruby."""
    if os.getpid() != pid:
        raise UsageError("This host was opened before a fork, so it belongs to the parent. Open one in each process.")


def keep_from_forks(descriptors: Callable[[], Iterable[int]]) -> None:
    """Each child forked from now on lets go of the `descriptors` of that moment."""
    os.register_at_fork(after_in_child=lambda: _let_go(descriptors()))


def keep_signals_from_forks(*numbers: int) -> None:
    """With our loop's handlers, a child would ignore these signals, and pass them on to us."""

    def restore_defaults() -> None:
        signal.set_wakeup_fd(-1)
        for number in numbers:
            signal.signal(number, signal.SIG_DFL)

    os.register_at_fork(after_in_child=restore_defaults)


def end_forks_with_this_process() -> None:
    """A pool's workers would wait for ever once we are killed. A child that leaves our process group is spared."""
    read_end, write_end = os.pipe()
    keep_from_forks(lambda: [write_end])
    wait = partial(_exit_at_end_of_file, read_end, os.getpgrp())
    os.register_at_fork(after_in_child=lambda: threading.Thread(target=wait, daemon=True).start())


def _let_go(descriptors: Iterable[int]) -> None:
    """The numbers stay taken, since objects in the child still have them and may close them."""
    with open(os.devnull, "rb") as nothing:
        for descriptor in descriptors:
            if descriptor >= 0:
                os.dup2(nothing.fileno(), descriptor, inheritable=False)


def _exit_at_end_of_file(descriptor: int, group: int) -> None:
    try:
        os.read(descriptor, 1)
    except OSError:  # The child has closed its descriptors, as a daemon does.
        return
    if os.getpgrp() == group:
        os._exit(1)
