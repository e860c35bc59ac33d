"""A child process in its own group, with pipes that never block the loop."""

from __future__ import annotations

import asyncio
import contextlib
import os
import signal
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from kward_host.base.errors import HostError
from kward_host.base.limits import HOST_DEPTH

DEPTH_VARIABLE = "KWARD_HOST_DEPTH"
_GIVEN_DEPTH = os.environ.get(DEPTH_VARIABLE, "")
_READ_BYTES = 65536
_PARTS_AT_ONCE = 64
_READS_AT_EXIT = 32  # More than a pipe holds, so only a grandchild that keeps writing is cut short.


def next_depth() -> str:
    """The depth to give to children. Refuses when hooks have started hosts within hosts too often."""
    depth = int(_GIVEN_DEPTH) if _GIVEN_DEPTH.isdecimal() else 0
    if depth >= HOST_DEPTH:
        raise HostError(f"Hooks have started kward-host within itself {depth} times. Make the hook stop calling it.")
    return str(depth + 1)


def for_system(text: str) -> str:
    """Spelt so that the system gets it as UTF-8, even under an ASCII locale."""
    return os.fsdecode(text.encode(errors="surrogateescape"))


def describe_exit(status: int) -> str:
    if status >= 0:
        return f"exit {status}"
    return f"killed by signal {-status}, {signal.strsignal(-status)}"


def _descendants(pid: int) -> list[int]:
    """None where there is no /proc."""
    children: dict[int, list[int]] = {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError, IndexError):
            parent = (path / "stat").read_bytes().rpartition(b")")[2].split()[1]
            children.setdefault(int(parent), []).append(int(path.name))
    found = [pid]
    for each in found:
        found += children.pop(each, ())
    return found[1:]


class Child:
    """Output goes to the callbacks, `b""` at its end. `on_exit` comes after all that the child itself wrote.

    This is not asyncio's subprocess, which starts a thread for each child on Python 3.11 and reports an exit only
    once every grandchild has let go of the pipes.
    """

    def __init__(
        self,
        argv: Sequence[str],
        *,
        cwd: str,
        env: Mapping[Any, Any],
        on_stdout: Callable[[bytes], None],
        on_stderr: Callable[[bytes], None],
        on_exit: Callable[[int], None],
        pass_fds: Sequence[int] = (),
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._on_exit = on_exit
        self._unsent: list[bytes | memoryview] = []
        self._last_write = False
        self.status: int | None = None
        ends: list[int] = []
        try:
            for _ in range(3):
                ends += os.pipe()
            self._process = subprocess.Popen(
                argv,
                stdin=ends[0],
                stdout=ends[3],
                stderr=ends[5],
                cwd=cwd,
                env=env,
                pass_fds=pass_fds,
                process_group=0,
            )
        except BaseException:
            for end in ends:
                os.close(end)
            raise
        for end in (ends[0], ends[3], ends[5]):
            os.close(end)
        self.pid = self._process.pid
        self.stdin: int | None = ends[1]
        self._readers = {ends[2]: on_stdout, ends[4]: on_stderr}
        os.set_blocking(ends[1], False)
        for fd in self._readers:
            os.set_blocking(fd, False)
            self._loop.add_reader(fd, self._read, fd)
        self._pidfd = self._watch_exit()

    def write(self, *parts: bytes, last: bool = False, gather: bool = False) -> None:
        """Send the parts, now or when there is room. A child that does not read them is not at fault.

        With `gather` they wait for the rest of this turn of the loop, and share one system call with what it sends.
        """
        if self.stdin is None:
            return
        self._last_write = last
        waiting = bool(self._unsent)
        self._unsent += parts
        if gather and not waiting:
            self._loop.call_soon(self._start_sending)
        elif not waiting:
            self._start_sending()

    def kill(self, *, strays: bool = False) -> None:
        """End the whole group. The short wait lets a caller that is being cancelled leave no zombie."""
        descendants = _descendants(self.pid) if strays and self.status is None else []
        for pid in descendants:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.kill(pid, signal.SIGKILL)
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self.pid, signal.SIGKILL)
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(0.5)
            self._exited()

    def close(self) -> None:
        """Let go of the pipes."""
        self._close_stdin()
        for fd in list(self._readers):
            self._close_reader(fd)

    def _start_sending(self) -> None:
        if not self._send() and self.stdin is not None:
            self._loop.add_writer(self.stdin, self._send_rest)

    def _send(self) -> bool:
        try:
            while self._unsent and self.stdin is not None:
                sent = os.writev(self.stdin, self._unsent[:_PARTS_AT_ONCE])
                while self._unsent and sent >= len(self._unsent[0]):
                    sent -= len(self._unsent.pop(0))
                if sent:
                    self._unsent[0] = memoryview(self._unsent[0])[sent:]
        except BlockingIOError:
            return False
        except OSError:
            self._last_write = True
        if self._last_write:
            self._close_stdin()
        return True

    def _send_rest(self) -> None:
        if self._send() and self.stdin is not None:
            self._loop.remove_writer(self.stdin)

    def _close_stdin(self) -> None:
        if self.stdin is not None:
            self._loop.remove_writer(self.stdin)
            os.close(self.stdin)
            self.stdin = None
            self._unsent.clear()

    def _read(self, fd: int) -> bool:
        deliver = self._readers.get(fd)
        if deliver is None:
            return False
        try:
            data = os.read(fd, _READ_BYTES)
        except BlockingIOError:
            return False
        if not data:
            self._close_reader(fd)
        deliver(data)
        return bool(data)

    def _close_reader(self, fd: int) -> None:
        del self._readers[fd]
        self._loop.remove_reader(fd)
        os.close(fd)

    def _watch_exit(self) -> int | None:
        try:
            pidfd: int = getattr(os, "pidfd_open")(self.pid)  # noqa: B009 - macOS has none
        except (AttributeError, OSError):
            threading.Thread(target=self._wait_in_thread, name="kward-host child", daemon=True).start()
            return None
        self._loop.add_reader(pidfd, self._exited)
        return pidfd

    def _wait_in_thread(self) -> None:
        self._process.wait()
        with contextlib.suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self._exited)

    def _exited(self) -> None:
        if self.status is not None:
            return
        self.status = self._process.wait()
        if self._pidfd is not None:
            self._loop.remove_reader(self._pidfd)
            os.close(self._pidfd)
        for fd in list(self._readers):
            for _ in range(_READS_AT_EXIT):
                if not self._read(fd):
                    break
        self._on_exit(self.status)
