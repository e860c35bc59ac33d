"""`!command`: a shell command, checked and reported to the hooks as an agent's would be."""

from __future__ import annotations

import asyncio
import codecs
import os
from collections.abc import Callable

from kward_host.base.child import Child, describe_exit, for_system
from kward_host.base.concurrency import settle
from kward_host.base.config import is_positive
from kward_host.base.errors import HostError, UsageError, timed_out
from kward_host.base.limits import HOOK_OUTPUT_BYTES, MIB
from kward_host.frontends.cli.output import complain, safe, write, write_foreign
from kward_host.pipeline.outcome import Outcome
from kward_host.pipeline.tool_calls import after_events, own_event
from kward_host.session import DECLINED, Session, refusal

_TOOL = "run_shell_command"


async def run_shell(session: Session, command: str) -> bool:
    if not command:
        raise UsageError("Type a shell command after the !, as in !ls.")
    outcome = await session.check_tool(_TOOL, {"command": command})
    _show_warnings(outcome)
    if not outcome.allowed:
        complain("not allowed", DECLINED + refusal(outcome, _TOOL))
        return False
    stage = own_event(outcome.payload, str(session.workspace))
    assert stage
    final, seconds = stage[1]["command"], stage[1]["timeout_seconds"]
    if not is_positive(seconds) or "\0" in final:
        raise HostError("A hook left the command with a NUL, or its timeout_seconds as something other than a number.")
    if final != command:
        write(f"A hook changed it to: {safe(final)}")
    status, content = await _execute(final, str(session.workspace), seconds)
    for name, payload in after_events(outcome.payload, str(session.workspace), None, content):
        _show_warnings(await session.emit(name, payload))
    if status:
        complain("failed", describe_exit(status))
    return status == 0


def _show_warnings(outcome: Outcome) -> None:
    for text in outcome.warnings:
        complain("warning", text)


async def _execute(command: str, workspace: str, seconds: float) -> tuple[int, str]:
    """The exit status, and the result as Kward's shell tool words it."""
    ended: asyncio.Future[int] = asyncio.get_running_loop().create_future()
    outputs = {"STDOUT": bytearray(), "STDERR": bytearray()}

    def reader(name: str) -> Callable[[bytes], None]:
        decode = codecs.getincrementaldecoder("utf-8")("replace").decode

        def take(data: bytes) -> None:
            if len(kept := outputs[name]) < HOOK_OUTPUT_BYTES:
                kept += data
                cut = f"\n[cut at {HOOK_OUTPUT_BYTES // MIB} MiB]\n" * (len(kept) >= HOOK_OUTPUT_BYTES)
                write_foreign(decode(data) + cut, to_stderr=name == "STDERR", end="")

        return take

    child = Child(
        ["/bin/sh", "-c", for_system(command)],
        cwd=workspace,
        env=os.environ | {"PWD": workspace},
        on_stdout=reader("STDOUT"),
        on_stderr=reader("STDERR"),
        on_exit=lambda status: settle(ended, status),
    )
    try:
        child.write(b"", last=True)
        await asyncio.wait([ended], timeout=seconds)
        if not ended.done():
            complain("warning", str(timed_out(seconds)))
    finally:
        if not ended.done():
            child.kill()
        child.close()
        if any(output and not output.endswith(b"\n") for output in outputs.values()):
            write()
    status = ended.result() if ended.done() else -9
    sections = [f"{name}:\n{output.decode(errors='replace')}" for name, output in outputs.items() if output]
    return status, "\n\n".join([f"Exit status: {status}", *sections])
