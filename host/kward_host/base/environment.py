"""The environment variables of a process that decides for several callers, each with variables of its own.

Code may keep whatever it reads, so a variable's value is fixed by its first read. From then on the process suits only
callers that have the same value. Variables that nothing has read may differ freely from one caller to the next.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


class OtherEnvironment(RuntimeError):
    """Raised by a read for a caller whom the process no longer suits, so that no code acts on the wrong value."""

    def __init__(self) -> None:
        super().__init__("this host has another session's environment, so another host decides the call")


@dataclass
class Caller:
    """One call's variables. Work that the call began may hold it after the call has ended."""

    variables: Mapping[str, str]
    is_waiting: bool = True


current_caller: ContextVar[Caller | None] = ContextVar("current_caller", default=None)


class SharedEnvironment:
    """What has been read so far. It lives as long as the process, and any thread may use it."""

    in_use: SharedEnvironment | None = None  # The process's own, which only the warm host has.

    def __init__(self, variables: Mapping[str, str]) -> None:
        self.assigned: dict[str, str | None] = {}  # What code in the process has set or removed. It is for all.
        self._latest = variables  # Those of some caller whom the process suits. There is always one.
        self._fixed: dict[str, str | None] = {}
        self._fixed_names: frozenset[str] | None = None
        self._lock = threading.RLock()

    def admit(self, variables: Mapping[str, str]) -> bool:
        """Whether the process suits this caller. If so, reads that belong to no call get this caller's values."""
        with self._lock:
            same_names = self._fixed_names is None or self._fixed_names == variables.keys()
            suits = same_names and all(variables.get(name) == value for name, value in self._fixed.items())
            if suits:
                self._latest = variables
            return suits

    def read(self, name: str, caller: Caller | None) -> str | None:
        """Fixes the variable's value. Raises OtherEnvironment."""
        with self._lock:
            if name in self.assigned:
                return self.assigned[name]
            self._follow(caller)
            return self._fixed.setdefault(name, self._latest.get(name))

    def names(self, caller: Caller | None) -> list[str]:
        """Fixes which variables there are, and none of their values. Raises OtherEnvironment."""
        with self._lock:
            self._follow(caller)
            self._fixed_names = frozenset(self._latest)
            return list(self._with_assigned(self._latest))

    def read_all(self, caller: Caller | None) -> dict[str, str]:
        """Fixes the whole environment. Raises OtherEnvironment."""
        with self._lock:
            self.names(caller)
            self._fixed.update(self._latest)
            return self._with_assigned(self._latest)

    def for_child(self, caller: Caller | None) -> dict[str, str]:
        """For a plugin's child process. One that belongs to no call may serve them all, and may read anything."""
        if caller is None or not caller.is_waiting:
            return self.read_all(None)
        with self._lock:
            self._follow(caller)
            return self._with_assigned(caller.variables)

    def as_given(self, caller: Caller | None) -> Mapping[str, str]:
        """Fixes nothing."""
        return caller.variables if caller else self._latest

    def after_fork(self) -> None:
        """For the child, which does not have the thread that may have held the lock."""
        self._lock = threading.RLock()

    def _follow(self, caller: Caller | None) -> None:
        if caller and caller.is_waiting and not self.admit(caller.variables):
            raise OtherEnvironment

    def _with_assigned(self, variables: Mapping[str, str]) -> dict[str, str]:
        return {name: value for name, value in {**variables, **self.assigned}.items() if value is not None}


@contextmanager
def calling_with(variables: Mapping[str, str]) -> Iterator[None]:
    """Work in this block, and in the tasks and worker threads that it starts, is for a caller with these variables."""
    caller = Caller(variables)
    token = current_caller.set(caller)
    try:
        yield
    finally:
        caller.is_waiting = False
        current_caller.reset(token)


def suits_this_process(variables: Mapping[str, str]) -> bool:
    """Whether a caller with these variables can be decided for here."""
    shared = SharedEnvironment.in_use
    return shared is None or shared.admit(variables)


def callers_variables() -> Mapping[str, str]:
    """`os.environ`, for our own code that passes it to a child and sees to it that the child serves no other caller."""
    shared = SharedEnvironment.in_use
    return shared.as_given(current_caller.get()) if shared else os.environ
