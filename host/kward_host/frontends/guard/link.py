"""Where a workspace's warm host listens, and how it is reached or started.

Every tool call of an agent pays for this module's imports, so it has almost none: not even `socket` or `typing`.
"""

import _socket
import os
import sys
import time
from _blake2 import blake2s

import kward_host

OK, STALE = b"+", b"-"
END = b"\0"
_POLL_SECONDS = 0.01


def build() -> bytes:
    """Differs after an upgrade."""
    return os.fsencode(f"{kward_host.__version__} {kward_host.__file__} {os.stat(kward_host.__file__).st_mtime_ns}")


def config_path() -> str:
    return os.path.abspath(os.path.expanduser(os.environ.get("KWARD_CONFIG_PATH") or "~/.kward/config.json"))


def run_folder() -> str:
    return os.path.expanduser("~/.kward/host/run")


def key_of(workspace: str, config: str) -> str:
    """The machine counts too, since machines can share a home folder and cannot share a socket."""
    return blake2s(os.fsencode(f"{os.uname().nodename}\0{config}\0{workspace}"), digest_size=12).hexdigest()


def enter_run_folder() -> None:
    """Sockets are named from inside it, because a socket's whole path may have only 104 bytes."""
    try:
        os.chdir(run_folder())
    except FileNotFoundError:
        for folder in ("~/.kward", "~/.kward/host", run_folder()):
            os.makedirs(os.path.expanduser(folder), 0o700, exist_ok=True)
        os.chdir(run_folder())
    status = os.stat(".")
    if status.st_uid != os.getuid():
        raise PermissionError(0, "it belongs to another user", run_folder())
    if status.st_mode & 0o077:
        os.chmod(".", 0o700)


def connect(key: str, seconds: float) -> "_socket.socket | None":
    link = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    link.settimeout(seconds)
    try:
        link.connect(f"{key}.sock")
    except (FileNotFoundError, ConnectionRefusedError, BlockingIOError):
        link.close()
        return None
    return link


def exchange(link: "_socket.socket", fields: list[bytes], body: bytes, deadline: float) -> bytes:
    """A request is its header's length, the header's fields apart by NULs, and a body up to the end."""
    header = b"\0".join(fields)
    try:
        link.settimeout(_left(deadline))
        link.sendall(len(header).to_bytes(4) + header + body)
        link.shutdown(_socket.SHUT_WR)
        parts: list[bytes] = []
        while not parts or parts[-1]:
            link.settimeout(_left(deadline))
            parts.append(link.recv(1 << 16))
    finally:
        link.close()
    return b"".join(parts)


def ask(workspace: str, fields: list[bytes], body: bytes, deadline: float) -> bytes:
    """The warm host's answer. Raises OSError. A request is sent again only if the host has said that it did nothing."""
    config = config_path()
    key = key_of(workspace, config)
    enter_run_folder()
    while True:
        link = connect(key, _left(deadline)) or (_start(key, workspace, config) and connect(key, _left(deadline)))
        reply = exchange(link, fields, body, deadline) if link else STALE
        if reply.startswith(OK) and reply.endswith(END):
            return reply[1:-1]
        if reply != STALE:
            raise ConnectionResetError
        time.sleep(_POLL_SECONDS)


def _start(key: str, workspace: str, config: str) -> bool:
    """Whoever gets the lock makes the socket and hands both to a new host, so that a race starts only one."""
    import fcntl

    lock = os.open(f"{key}.lock", os.O_RDWR | os.O_CREAT, 0o600)
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        os.ftruncate(lock, 0)
        import subprocess

        if os.path.lexists(f"{key}.sock"):
            os.unlink(f"{key}.sock")
        listener = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        listener.bind(f"{key}.sock")
        os.chmod(f"{key}.sock", 0o600)
        listener.listen(128)
        log = os.open(f"{key}.log", os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_APPEND, 0o600)
        fds = [lock, listener.fileno()]
        # With -P, a module in the workspace cannot stand in for one of ours.
        argv = [sys.executable, "-P", "-m", "kward_host.frontends.guard.daemon", key, *map(str, fds)]
        env = (
            os.environ
            | {"PWD": workspace}
            | ({"KWARD_CONFIG_PATH": config} if "KWARD_CONFIG_PATH" in os.environ else {})
        )
        host = subprocess.Popen(
            argv,
            cwd=workspace,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=fds,
            start_new_session=True,
        )
        host.returncode = 0  # It is meant to outlive us.
        os.write(lock, os.fsencode(f"{host.pid}\n{workspace}\n{config}"))
        listener.close()
        return True
    finally:
        os.close(lock)


def _left(deadline: float) -> float:
    left = deadline - time.monotonic()
    if left <= 0:
        raise TimeoutError
    return left
