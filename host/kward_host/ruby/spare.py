"""A Ruby that is started ahead of the next reload, since Ruby's start is most of a reload's time."""

from __future__ import annotations

import os
import resource
from contextlib import suppress

from kward_host.base.errors import HostError
from kward_host.base.tasks.concurrency import Workers, now
from kward_host.ruby.interpreter import Interpreter
from kward_host.ruby.process import ShimProcess

_STARTING_SECONDS = 3
_ANSWER_SECONDS = 0.3
_LIMITS = [getattr(resource, name) for name in dir(resource) if name.startswith("RLIMIT_")]


class SpareRuby:
    """One host's spare. It has loaded the shim and no plugin, and gets its folder and variables when it is taken."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._process: ShimProcess | None = None
        self._conditions: object = None  # What it was started under.
        self._started_at = 0.0

    def keep_ready(self, interpreter: Interpreter | None) -> None:
        """Have a spare of this Ruby, or none. A bundle gets none, since it is resolved as Ruby starts."""
        if interpreter is None or interpreter.gemfile:
            self._drop()
        elif not self._fits(interpreter):
            self._drop()
            with suppress(OSError, HostError):  # The load that needs this Ruby will meet the same fault, and report it.
                self._conditions, self._started_at = _conditions(interpreter), now()
                self._process = ShimProcess(interpreter, self._workers).as_spare()

    def take(self, interpreter: Interpreter) -> ShimProcess | None:
        """Returns None unless the spare is just as a process started now would be."""
        if not self._fits(interpreter):
            self._drop()
        process, self._process = self._process, None
        return process

    @property
    def patience(self) -> float:
        """The seconds after which a spare that has not answered is no quicker than a new Ruby."""
        return max(self._started_at + _STARTING_SECONDS - now(), _ANSWER_SECONDS)

    def _fits(self, interpreter: Interpreter) -> bool:
        return bool(self._process and not self._process.death and self._conditions == _conditions(interpreter))

    def _drop(self) -> None:
        if self._process:
            self._process.kill("was not needed")
            self._process = None


def _conditions(interpreter: Interpreter) -> object:
    return interpreter.conditions(), _umask(), [resource.getrlimit(limit) for limit in _LIMITS]


def _umask() -> int:
    """Setting it is the only way to read it. For that instant, another thread's new file is private at worst."""
    mask = os.umask(0o077)
    os.umask(mask)
    return mask
