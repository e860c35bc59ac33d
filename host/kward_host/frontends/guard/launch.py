"""Start a warm host's process."""

import fcntl
import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from kward_host.frontends.guard.run_folder import NEVER_CALLED

_WAITING_CALLS = 1024
# With -P, a module in the workspace cannot stand in for one of ours. With -m, one on PYTHONPATH still could.
_PYTHON = (sys.executable, "-P", "-c", "from kward_host.__main__ import warm_host; warm_host()")


def launch(name: str, workspace: str, config: str, variables: dict[str, str]) -> bool:
    """Returns False if the name's lock is held. Call it in the run folder. Raises OSError.

    Whoever gets the lock makes the socket and hands both to the new host, so that a race starts only one.
    """
    with open(f"{name}.lock", "ab", buffering=0, opener=_private) as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        lock.truncate(0)
        for left_over in (f"{name}.sock", f"{name}.pid"):
            Path(left_over).unlink(missing_ok=True)
        with _listen(f"{name}.sock") as listener, open(f"{name}.log", "ab", opener=_private) as log:
            descriptors = [lock.fileno(), listener.fileno()]
            host = subprocess.Popen(
                [*_PYTHON, name, *map(str, descriptors)],
                cwd=workspace,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=descriptors,
                start_new_session=True,
            )
        try:
            lock.write(os.fsencode(f"{host.pid}\n{workspace}\n{config}"))
        except OSError:
            _note_pid_on_a_full_disk(name, host)
        host.returncode = 0  # It is meant to outlive us.
        return True


def _listen(path: str) -> socket.socket:
    """The socket gets its name last, so that nobody finds it before it listens."""
    unfinished = Path(f"{path}.new")
    unfinished.unlink(missing_ok=True)
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(unfinished))
    listener.listen(_WAITING_CALLS)
    unfinished.chmod(0o600)
    os.utime(unfinished, (NEVER_CALLED, NEVER_CALLED))
    unfinished.rename(path)
    return listener


def _note_pid_on_a_full_disk(name: str, host: "subprocess.Popen[bytes]") -> None:
    """A short link's target needs no block of the disk. A host that `daemon stop` could not find must not run."""
    try:
        os.symlink(f"{host.pid}@{os.uname().nodename}", f"{name}.pid")
    except OSError:
        host.kill()
        host.wait()
        with suppress(OSError):
            os.unlink(f"{name}.sock")
        raise


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
