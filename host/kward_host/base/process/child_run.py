"""Run a program to its end, under a deadline."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from kward_host.base.errors import HostError
from kward_host.base.process.child import Child
from kward_host.base.tasks.concurrency import settle


class Output:
    """Takes what one run writes. This one keeps all of it. A subclass may raise HostError to end the run."""

    def __init__(self) -> None:
        self.stdout = bytearray()
        self.stderr = bytearray()

    def on_stdout(self, data: bytes) -> None:
        """`data` is empty at the end of the stream."""
        self.stdout += data

    def on_stderr(self, data: bytes) -> None:
        self.stderr += data

    def is_complete(self, status: int) -> bool:
        """Asked when the program has exited, and after each later write by a process that it left behind."""
        return True


async def run_to_end(
    argv: Sequence[str],
    output: Output,
    *,
    cwd: str,
    env: Mapping[Any, Any],
    seconds: float,
    stdin: bytes = b"",
    kill_strays: bool = False,
) -> int | None:
    """Returns the exit status, or None at the deadline. Raises OSError if the program cannot start.

    A deadline, an error or a cancellation kills the program's group, and with `kill_strays` those that have left it.
    """
    loop = asyncio.get_running_loop()
    ended: asyncio.Future[int | None] = loop.create_future()
    exit_status: int | None = None

    def on_exit(status: int) -> None:
        nonlocal exit_status
        exit_status = status
        if output.is_complete(status):
            settle(ended, status)

    def reader(take: Callable[[bytes], None]) -> Callable[[bytes], None]:
        def read(data: bytes) -> None:
            try:
                take(data)
            except HostError as error:
                child.close()
                settle(ended, error)
            if exit_status is not None:
                on_exit(exit_status)

        return read

    child = Child(
        argv, cwd=cwd, env=env, on_stdout=reader(output.on_stdout), on_stderr=reader(output.on_stderr), on_exit=on_exit
    )
    timer = loop.call_later(seconds, settle, ended, None)
    status = None
    try:
        child.write(stdin, last=True)
        status = await ended
    finally:
        timer.cancel()
        if status is None:
            child.kill(strays=kill_strays)
        child.close()
    return status
