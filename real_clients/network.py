"""A network with loopback alone, so that a client can reach nothing but the scripted model."""

from __future__ import annotations

import fcntl
import os
import shutil
import socket
import struct
import subprocess
import sys

_UNSHARE = ["unshare", "-rn"]
_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def restart_isolated(words: list[str]) -> None:
    """Become `python WORDS` in a new network namespace. Returns only if this machine allows none."""
    if shutil.which("unshare") and subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode == 0:
        os.execvp("unshare", [*_UNSHARE, sys.executable, *words])


def raise_loopback() -> None:
    """It is down in a new namespace, and `ip` may not be installed."""
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
