"""`kward-host approve`. It loads no plugin."""

from __future__ import annotations

import json
import os
import sys

import click

from kward_host.base.errors import UsageError
from kward_host.base.home import Home
from kward_host.foreign.known import AGENTS
from kward_host.frontends.shared.terminal.output import show_diagnostic, write
from kward_host.frontends.shared.terminal.text import one_line, safe
from kward_host.frontends.shared.translation.approval_codes import (
    APPROVED_MINUTES,
    ApprovalCodes,
    AskedCall,
    approval_line,
)
from kward_host.pipeline.audit.refusals import audit_without_a_host

_NOT_APPROVED = 2


@click.command()
@click.argument("code")
def approve(code: str) -> int:
    """Let one call through an ask, in an agent that cannot ask you.

    Such a call is denied with a CODE. This shows the call first, and works only on a terminal.
    """
    _require_the_user()
    home, name = Home.of_user(), code.strip().upper()
    codes = ApprovalCodes(home)
    call = codes.waiting_call(name)
    _show(call)
    if not click.confirm("Allow this call once?", default=False):
        write("Not approved.")
        return _NOT_APPROVED
    audit_without_a_host(home, show_diagnostic, approval_line("approve", name, codes.approve(name)))
    write(f"Approved. Have {one_line(call.agent)} repeat the call within {APPROVED_MINUTES} minutes.")
    return 0


def _require_the_user() -> None:
    """An agent's shell may well be a terminal, so the variable that each agent sets there counts too."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("Only the user can approve a call, so this works only on a terminal, with no pipe.")
    for agent in AGENTS.values():
        if agent.shell_variable in os.environ:
            raise UsageError(
                f"Only the user can approve a call, and {agent.shell_variable} shows that {agent.title} started "
                "this shell. The user must run it in a terminal of their own."
            )


def _show(call: AskedCall) -> None:
    """All of it, with each line of a value marked, so that no value can pass for our own words."""
    write(f"{one_line(call.agent)} wants to use {one_line(call.tool)} in {one_line(call.cwd)}")
    for name, value in call.tool_input.items():
        write(f"  {one_line(name)}:")
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for line in text.split("\n"):
            write(f"    | {safe(line)}")
    if call.path:
        write(f"The file is {one_line(call.path)}")
    for hook_id, message in call.asks:
        write(f"{one_line(hook_id)} asks: {one_line(message)}")
