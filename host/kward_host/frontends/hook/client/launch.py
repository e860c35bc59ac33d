"""Start a warm host's process."""

import os
import socket
import subprocess
import sys
from pathlib import Path

from kward_host.base.import_path import OWN_FOLDER, pythonpath
from kward_host.frontends.hook.client.run_folder import NEVER_CALLED

_WAITING_CALLS = 1024
# -E ignores a session's PYTHONHOME and its like. With -P, a module in the workspace cannot stand in for one of ours.
_PYTHON = (sys.executable, "-E", "-P", "-c")
_PROGRAM = "import sys; sys.path[:0] = sys.argv[4:]; from kward_host.__main__ import warm_host; warm_host()"


def launch(name: str, environment: dict[str, str]) -> bool:
    """Returns False if another call was first. Call it in the run folder. Raises OSError."""
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            inode = _listen(listener, f"{name}.sock")
        except FileExistsError:
            return False
        first_on_path = [OWN_FOLDER] if OWN_FOLDER in pythonpath() else []
        with open(f"{name}.log", "ab", opener=lambda path, flags: os.open(path, flags, 0o600)) as log:
            host = subprocess.Popen(
                [*_PYTHON, _PROGRAM, name, str(listener.fileno()), str(inode), *first_on_path],
                cwd=environment["PWD"],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
    host.returncode = 0  # It is meant to outlive us.
    return True


def _listen(listener: socket.socket, path: str) -> int:
    """Returns the inode. The name comes last, by a link: nobody finds it too early, and a race has one winner."""
    unfinished = Path(f"{path}.{os.getpid()}")
    unfinished.unlink(missing_ok=True)
    try:
        listener.bind(str(unfinished))
        listener.listen(_WAITING_CALLS)
        unfinished.chmod(0o600)
        os.utime(unfinished, (NEVER_CALLED, NEVER_CALLED))
        os.link(unfinished, path)
        return unfinished.stat().st_ino
    finally:
        unfinished.unlink(missing_ok=True)
