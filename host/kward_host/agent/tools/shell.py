"""Run a program to its end, with a deadline and a cap on its output."""

from __future__ import annotations

import asyncio
import codecs
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kward_host.base.child import Child, for_system
from kward_host.base.concurrency import settle
from kward_host.base.errors import UsageError, timed_out
from kward_host.base.limits import HOOK_OUTPUT_BYTES, MIB

# Hears each piece of output as it comes, and whether it is from stderr.
OnOutput = Callable[[str, bool], object]


@dataclass(frozen=True)
class Ran:
    status: int | None  # None if it was killed at its deadline.
    seconds: float
    stdout: str
    stderr: str

    @property
    def text(self) -> str:
        """As Kward's shell tool words it."""
        lead = f"Error: the command {timed_out(self.seconds)}" if self.status is None else f"Exit status: {self.status}"
        sections = {"STDOUT": self.stdout, "STDERR": self.stderr}
        return "\n\n".join([lead, *(f"{name}:\n{output}" for name, output in sections.items() if output)])


async def run_shell(command: str, folder: str, seconds: float, on_output: OnOutput | None = None) -> Ran:
    return await execute(["/bin/sh", "-c", command], folder, seconds, on_output)


async def execute(argv: Sequence[str], folder: str, seconds: float, on_output: OnOutput | None = None) -> Ran:
    """Cancelling kills the program and all that it started."""
    if any("\0" in word for word in argv):
        raise UsageError("A command cannot hold a NUL.")
    ended: asyncio.Future[int] = asyncio.get_running_loop().create_future()
    stdout, stderr = _Output(on_output, is_stderr=False), _Output(on_output, is_stderr=True)
    child = Child(
        [for_system(word) for word in argv],
        cwd=folder,
        env=os.environ | {"PWD": folder},
        on_stdout=stdout.take,
        on_stderr=stderr.take,
        on_exit=lambda status: settle(ended, status),
    )
    try:
        child.write(b"", last=True)
        await asyncio.wait([ended], timeout=seconds)
        status = ended.result() if ended.done() else None
    finally:
        if not ended.done():
            child.kill()
        child.close()
    return Ran(status, seconds, "".join(stdout.texts), "".join(stderr.texts))


class _Output:
    def __init__(self, listener: OnOutput | None, is_stderr: bool) -> None:
        self.texts: list[str] = []
        self._listener = listener
        self._is_stderr = is_stderr
        self._bytes = 0
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode

    def take(self, data: bytes) -> None:
        if self._bytes < HOOK_OUTPUT_BYTES:
            self._bytes += len(data)
            cut = f"\n[cut at {HOOK_OUTPUT_BYTES // MIB} MiB]\n" * (self._bytes >= HOOK_OUTPUT_BYTES)
            self.texts.append(text := self._decode(data, not data) + cut)
            if self._listener and text:
                self._listener(text, self._is_stderr)
