"""This machine's warm hosts: how one shows that it lives, and how to list and stop them."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from kward_host.base.files import hold, is_held
from kward_host.frontends.hook.client.run_folder import config_path, run_folder, this_machine

_GRACE_SECONDS = 10
_POLL_SECONDS = 0.02
_KEPT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class RunningHost:
    """A warm host as its lock describes it. On a full disk the lock is empty, and only its name tells the pid."""

    lock: Path
    name: str
    pid: int
    workspace: str | None
    config: str | None

    @classmethod
    def of(cls, lock: Path) -> RunningHost:
        name, _, pid = lock.stem.partition(".")
        workspace, _, config = os.fsdecode(lock.read_bytes()).partition("\0")
        return cls(lock, name, int(pid), workspace or None, config or None)

    @property
    def log(self) -> Path:
        return self.lock.with_name(f"{self.name}.log")

    def is_running(self) -> bool:
        """A host holds its lock for as long as it lives, so the pid is not a stranger's while the lock is held."""
        return is_held(self.lock)


def show_as_running(name: str) -> int:
    """For the rest of this process's life. Returns the lock's descriptor."""
    lock = os.open(Path(run_folder(), f"{name}.{os.getpid()}.lock"), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600)
    with suppress(OSError):
        os.write(lock, os.fsencode(f"{os.getcwd()}\0{config_path()}"))
    hold(lock)
    return lock


def running_hosts() -> list[RunningHost]:
    return [
        RunningHost.of(lock) for lock in sorted(Path(run_folder()).glob(f"{this_machine()}*.lock")) if is_held(lock)
    ]


def forget_old_files() -> None:
    """What ended hosts and sessions have left stays for a day, so that a log can still be read."""
    folder, running = Path(run_folder()), {host.name for host in running_hosts()}
    for path in [*folder.glob(f"{this_machine()}*"), *folder.glob("*.rounds")]:
        with suppress(OSError):
            if path.name.partition(".")[0] not in running and time.time() - path.stat().st_ctime > _KEPT_SECONDS:
                path.unlink()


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
