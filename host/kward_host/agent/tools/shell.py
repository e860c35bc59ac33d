"""Run a program for the agent or the user, and give its output as text."""

from __future__ import annotations

import codecs
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kward_host.base.errors import UsageError, timed_out
from kward_host.base.limits import HOOK_OUTPUT_BYTES, MIB
from kward_host.base.process.child import for_system
from kward_host.base.process.child_run import Output, run_to_end
from kward_host.pipeline.tools.tool_result import ToolResult

# Hears each piece of output as it comes, and whether it is from stderr.
OnOutput = Callable[[str, bool], object]


@dataclass(frozen=True)
class Finished:
    """How a program ended, and what it wrote."""

    status: int | None  # None if it was killed at its deadline.
    seconds: float
    stdout: str
    stderr: str

    @property
    def result(self) -> ToolResult:
        """In the words of Kward's shell tool, to which any exit status is a result."""
        sections = {"STDOUT": self.stdout, "STDERR": self.stderr}
        output = "".join(f"\n\n{name}:\n{text}" for name, text in sections.items() if text)
        if self.status is None:
            return ToolResult.failed(f"the command {timed_out(self.seconds)}{output}")
        return ToolResult(f"Exit status: {self.status}{output}")


async def run_shell(command: str, folder: str, seconds: float, on_output: OnOutput | None = None) -> Finished:
    return await execute(["/bin/sh", "-c", command], folder, seconds, on_output)


async def execute(argv: Sequence[str], folder: str, seconds: float, on_output: OnOutput | None = None) -> Finished:
    """Cancelling kills the program and all that it started."""
    if any("\0" in word for word in argv):
        raise UsageError("A command cannot hold a NUL.")
    output = _TextOutput(on_output)
    words = [for_system(word) for word in argv]
    status = await run_to_end(words, output, cwd=folder, env=os.environ | {"PWD": folder}, seconds=seconds)
    return Finished(status, seconds, output.stdout_text.text, output.stderr_text.text)


class _TextOutput(Output):
    def __init__(self, listener: OnOutput | None) -> None:
        super().__init__()
        self.stdout_text = _Stream(listener, is_stderr=False)
        self.stderr_text = _Stream(listener, is_stderr=True)

    def on_stdout(self, data: bytes) -> None:
        self.stdout_text.take(data)

    def on_stderr(self, data: bytes) -> None:
        self.stderr_text.take(data)


class _Stream:
    """One of the program's two streams as text, up to the limit."""

    def __init__(self, listener: OnOutput | None, is_stderr: bool) -> None:
        self.text = ""
        self._listener = listener
        self._is_stderr = is_stderr
        self._bytes = 0
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode

    def take(self, data: bytes) -> None:
        if self._bytes >= HOOK_OUTPUT_BYTES:
            return
        self._bytes += len(data)
        text = self._decode(data, not data)
        if self._bytes >= HOOK_OUTPUT_BYTES:
            text += f"\n[cut at {HOOK_OUTPUT_BYTES // MIB} MiB]\n"
        self.text += text
        if self._listener and text:
            self._listener(text, self._is_stderr)
