"""Put `os.environ` and Python's ways to start a child behind a `SharedEnvironment`, in the warm host's process."""

from __future__ import annotations

import _posixsubprocess
import functools
import os
import subprocess
from collections.abc import Callable, Iterator, MutableMapping
from contextlib import suppress
from typing import Any

from kward_host.base.child import DEPTH_VARIABLE, next_depth
from kward_host.base.environment import OtherEnvironment, SharedEnvironment, current_caller
from kward_host.base.errors import HostError

# Python, Ruby, their version managers and the C library read these where we cannot see it, mostly as they start.
_READ_UNSEEN = (
    *("HOME", "TZ", "LANG", "LC_ALL", "LC_CTYPE", "SSL_CERT_FILE", "SSL_CERT_DIR", "LD_LIBRARY_PATH"),
    *("PYTHONPATH", "PYTHONHOME", "PYTHONUTF8", "PYTHONOPTIMIZE", "PYTHONUSERBASE"),
    *("RUBYLIB", "GEM_HOME", "GEM_PATH", "RBENV_VERSION", "ASDF_RUBY_VERSION", "MISE_RUBY_VERSION"),
    DEPTH_VARIABLE,
)
_ARGUMENTS_BEFORE_ENV = 10  # Of `subprocess.Popen`.


class _Variables(MutableMapping[bytes, bytes]):
    """Stands in for the dict behind `os.environ` and `os.environb`."""

    def __init__(self, shared: SharedEnvironment) -> None:
        self._shared = shared

    def __getitem__(self, name: bytes) -> bytes:
        value = self._shared.read(os.fsdecode(name), current_caller.get())
        if value is None:
            raise KeyError(name)
        return os.fsencode(value)

    def __setitem__(self, name: bytes, value: bytes) -> None:
        self._shared.assigned[os.fsdecode(name)] = os.fsdecode(value)

    def __delitem__(self, name: bytes) -> None:
        if name not in self:
            raise KeyError(name)
        self._shared.assigned[os.fsdecode(name)] = None

    def __iter__(self) -> Iterator[bytes]:
        return map(os.fsencode, self._shared.names(current_caller.get()))

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (list(self.items()),)  # For `copy.deepcopy(os.environ)`.

    def __len__(self) -> int:
        return len(self._shared.names(current_caller.get()))


def share_environment() -> SharedEnvironment:
    """For the rest of the process's life. Call it before any plugin loads."""
    inherited = dict(os.environ)
    shared = SharedEnvironment.in_use = SharedEnvironment(inherited)
    for name in _READ_UNSEEN:
        shared.read(name, None)
    with suppress(HostError):  # Then the host refuses to open, and says why.
        shared.assigned[DEPTH_VARIABLE] = next_depth()  # For plugins' children, which may call `hook` again.
    for mapping in (os.environ, os.environb):
        vars(mapping)["_data"] = _Variables(shared)
    _give_subprocesses_the_callers_variables(shared)
    _watch_other_children(shared, inherited)
    return shared


def _give_subprocesses_the_callers_variables(shared: SharedEnvironment) -> None:
    """`subprocess.run`, `os.popen` and asyncio's subprocesses all come through `Popen`."""
    original: Callable[..., None] = subprocess.Popen.__init__

    @functools.wraps(original)
    def start(process: object, *arguments: object, **options: object) -> None:
        given = options.get("env")
        if len(arguments) <= _ARGUMENTS_BEFORE_ENV and (given is None or given is os.environ):
            options["env"] = shared.for_child(current_caller.get())
        original(process, *arguments, **options)

    subprocess.Popen.__init__ = start  # type: ignore[assignment,method-assign]


def _watch_other_children(shared: SharedEnvironment, inherited: dict[str, str]) -> None:
    """These get the process's real environment, and a pool's workers keep it, so they count as reading all of it."""

    @functools.cache
    def make_real() -> None:
        variables = shared.read_all(None)
        for name in inherited.keys() - variables.keys():
            os.unsetenv(name)
        for name, value in variables.items():
            os.putenv(name, value)

    def before_fork() -> None:
        with suppress(OtherEnvironment):  # It could not stop the fork, and the call goes to another host anyway.
            shared.read_all(current_caller.get())
        make_real()

    def after_making_real(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def wrapper(*arguments: object, **options: object) -> Any:
            shared.read_all(current_caller.get())
            make_real()
            return function(*arguments, **options)

        return wrapper

    os.system = after_making_real(os.system)
    _posixsubprocess.fork_exec = after_making_real(_posixsubprocess.fork_exec)  # For `multiprocessing`.
    os.register_at_fork(before=before_fork, after_in_child=shared.after_fork)
