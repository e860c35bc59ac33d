"""Open the console: on a terminal, or on lines from a pipe."""

from __future__ import annotations

import os
from typing import TextIO

from kward_host.base.tasks.concurrency import Workers
from kward_host.frontends.console.interpreter import CliCommands, LineInterpreter
from kward_host.frontends.shared.terminal.output import private_stdin, private_stdout, show_diagnostic
from kward_host.frontends.shared.terminal.prompts import Printer
from kward_host.frontends.shared.terminal.running import run_loop
from kward_host.generations.sources import ATTENDED
from kward_host.host import Host


def open_console(folders: list[str], workspace: str, cli: CliCommands) -> int:
    on_terminal = os.isatty(0) and os.isatty(1) and os.environ.get("TERM") != "dumb"
    with private_stdin() as keys:
        if on_terminal:
            from kward_host.frontends.console.interactive import converse

            return run_loop(lambda: converse(keys, folders, workspace, cli))
        with private_stdout():
            return run_loop(lambda: _follow(keys, folders, workspace, cli))


async def _follow(lines: TextIO, folders: list[str], workspace: str, cli: CliCommands) -> int:
    """Run each line in turn. Nobody can be asked, and a failure does not stop the lines after it."""
    workers, failed = Workers(show_diagnostic), False
    async with Host(on_diagnostic=show_diagnostic, plugin_dirs=folders, workspace=workspace, mode=ATTENDED) as host:
        session = host.session(workspace)
        session.frontend = Printer(stdout_is_taken=False)
        session.frontend.name = "console"
        interpreter = LineInterpreter(host, session, cli, canvas=None)
        await interpreter.tabs.restore(switch=False)
        while not interpreter.done and (line := await workers.in_thread(lines.readline)):
            failed |= not await interpreter.run(line.removeprefix("\ufeff").rstrip("\r\n"))
    return int(failed)
