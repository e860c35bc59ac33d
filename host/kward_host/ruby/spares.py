"""Ruby processes that are started ahead of the next reload, since Ruby's start is most of a reload's time."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from kward_host.base.concurrency import Workers
from kward_host.base.errors import HostError
from kward_host.base.files import version_of
from kward_host.ruby.interpreter import Interpreter
from kward_host.ruby.process import ShimProcess

# In the home folder, these tell a version manager which Ruby to start.
_VERSION_FILES = (".ruby-version", ".tool-versions", ".rbenv/version", ".config/mise/config.toml")


class _Spare(NamedTuple):
    process: ShimProcess
    conditions: object  # What it was started under.


class SpareRubies:
    """One host's spares. Each has loaded the shim and no plugin, and gets its working folder only when it is taken."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._spares: dict[str, _Spare] = {}  # By Ruby's path.

    def keep_ready(self, interpreters: Iterable[Interpreter]) -> None:
        """Have one spare for each of these, and no other. A bundle gets none, since it is resolved as Ruby starts."""
        wanted = {each.path: each for each in interpreters if not each.gemfile}
        for path in self._spares.keys() - wanted.keys():
            self._spares.pop(path).process.kill("was not needed")
        for path in wanted.keys() - self._spares.keys():
            with suppress(OSError, HostError):  # The load that needs this Ruby will meet the same fault, and report it.
                conditions = _conditions(wanted[path])
                self._spares[path] = _Spare(ShimProcess(wanted[path], self._workers).as_spare(), conditions)

    def take(self, interpreter: Interpreter) -> ShimProcess | None:
        """Returns None unless there is a live spare that is just as a process started now would be."""
        spare = self._spares.pop(interpreter.path, None)
        if spare is None:
            return None
        if spare.process.death or spare.conditions != _conditions(interpreter):
            spare.process.kill("was out of date")
            return None
        return spare.process


def _conditions(interpreter: Interpreter) -> object:
    files = (interpreter.path, *(os.path.join(interpreter.cwd, name) for name in _VERSION_FILES))
    return interpreter, interpreter.environment(), [version_of(file) for file in files]
