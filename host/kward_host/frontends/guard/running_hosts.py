"""List this machine's warm hosts, and stop them."""

from __future__ import annotations

import fcntl
import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kward_host.frontends.guard.run_folder import key_in, key_of, run_folder

_GRACE_SECONDS = 10
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class RunningHost:
    """A warm host as its lock describes it. On a full disk, only its pid could be noted."""

    lock: Path
    pid: int
    workspace: str | None = None
    config: str | None = None

    @property
    def log(self) -> Path:
        return self.lock.with_suffix(".log")

    def is_running(self) -> bool:
        """A host holds its lock for as long as it lives, so the pid is not a stranger's while the lock has it."""
        return _is_held(self.lock) and _noted_in(self.lock) == self


def running_hosts() -> list[RunningHost]:
    noted = [_noted_in(lock) for lock in sorted(Path(run_folder()).glob("*.lock"))]
    return [host for host in noted if host and host.is_running()]


def stop_hosts(hosts: Sequence[RunningHost]) -> list[RunningHost]:
    """Ask them to end, and kill those that do not. Returns any that are running even so."""
    running = list(hosts)
    for signal_number in (signal.SIGTERM, signal.SIGKILL):
        for host in running:
            with suppress(ProcessLookupError, PermissionError):
                os.kill(host.pid, signal_number)
                os.kill(host.pid, signal.SIGCONT)  # A suspended process would not see it.
        deadline = time.monotonic() + _GRACE_SECONDS
        while running and time.monotonic() < deadline:
            time.sleep(_POLL_SECONDS)
            running = [host for host in running if host.is_running()]
    return running


def _noted_in(lock: Path) -> RunningHost | None:
    """None for a host of another machine that shares the home folder."""
    try:
        pid, _, rest = os.fsdecode(lock.read_bytes()).partition("\n")
        workspace, _, config = rest.rpartition("\n")
        if pid.isdecimal() and key_in(lock.stem) == key_of(workspace, config):
            return RunningHost(lock, int(pid), workspace, config)
        pid, _, machine = os.readlink(lock.with_suffix(".pid")).partition("@")
    except FileNotFoundError:
        return None
    return RunningHost(lock, int(pid)) if pid.isdecimal() and machine == os.uname().nodename else None


def _is_held(lock: Path) -> bool:
    try:
        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        return False
    return False
