"""`!command`: a shell command, checked and reported to the hooks as an agent's would be."""

from __future__ import annotations

from kward_host.agent.tools.shell import Finished, run_shell
from kward_host.agent.turn import Declined, show_warnings
from kward_host.base.config import is_positive
from kward_host.base.errors import HostError, UsageError, timed_out
from kward_host.base.process.child import describe_exit
from kward_host.frontends.shared.terminal.output import complain, write, write_foreign
from kward_host.frontends.shared.terminal.text import safe
from kward_host.pipeline.tools.tool_calls import own_event
from kward_host.pipeline.tools.tool_result import ToolResult, refusal
from kward_host.session import Session, run_checked_tool

_TOOL = "run_shell_command"


async def run_typed_command(session: Session, command: str) -> bool:
    if not command:
        raise UsageError("Type a shell command after the !, as in !ls.")
    outcome = await session.check_tool(_TOOL, {"command": command})
    show_warnings(session, outcome)
    if not outcome.allowed:
        raise Declined(ToolResult.declined(refusal(outcome, _TOOL)).text, outcome.hints)
    stage = own_event(outcome.payload, str(session.workspace))
    assert stage
    final, seconds = stage[1]["command"], stage[1]["timeout_seconds"]
    if not is_positive(seconds):
        raise HostError("A hook left the command's timeout_seconds as something other than a number.")
    if final != command:
        write(f"A hook changed it to: {safe(final)}")
    finished: Finished

    async def work() -> ToolResult:
        nonlocal finished
        finished = await _shown(final, str(session.workspace), seconds)
        return finished.result

    await run_checked_tool(session, outcome, work(), lambda after: show_warnings(session, after))
    if finished.status != 0:
        complain("failed", str(timed_out(seconds)) if finished.status is None else describe_exit(finished.status))
    return finished.status == 0


async def _shown(command: str, folder: str, seconds: float) -> Finished:
    unfinished: dict[bool, bool] = {}

    def show(text: str, is_stderr: bool) -> None:
        write_foreign(text, to_stderr=is_stderr, end="")
        unfinished[is_stderr] = not text.endswith("\n")

    try:
        return await run_shell(command, folder, seconds, show)
    finally:
        if any(unfinished.values()):
            write()
