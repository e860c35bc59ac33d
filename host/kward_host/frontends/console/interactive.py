"""The console on a terminal: one job at a time, with the footer and reloads going on beside it."""

from __future__ import annotations

import asyncio
import io
import os
import sys
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, TextIO, cast

import click
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory, History, InMemoryHistory

from kward_host import __version__
from kward_host.base.errors import HostError
from kward_host.base.files import make_private_folder
from kward_host.base.home import Home
from kward_host.base.tasks.concurrency import Workers
from kward_host.frontends.console.canvas import CanvasPlayer
from kward_host.frontends.console.completion import Completions
from kward_host.frontends.console.debugging import yielding_to_debuggers
from kward_host.frontends.console.interpreter import CliCommands, LineInterpreter
from kward_host.frontends.console.screen import Screen, stacked
from kward_host.frontends.shared.terminal.capture import captured
from kward_host.frontends.shared.terminal.output import complain, redirected, show_diagnostic, write
from kward_host.frontends.shared.terminal.prompts import Prompter
from kward_host.frontends.shared.terminal.text import one_line, safe
from kward_host.generations.sources import ATTENDED
from kward_host.host import Host

_FOOTER_SECONDS = 1
_REPLAY_SECONDS = 0.2
if TYPE_CHECKING:
    from kward_host import requests

_BAR = 20


class Dialogs(Prompter):
    """Asks and shows progress on the console's screen."""

    name = "console"

    def __init__(self, screen: Screen) -> None:
        super().__init__(stdout_is_taken=False)
        self._screen = screen

    async def progress(self, request: requests.Progress) -> None:
        percent = 100 if request.done and request.percent is None else request.percent
        filled = round((percent or 0) / 100 * _BAR)
        share = "    " if percent is None else f"{percent:3.0f}%"
        self._screen.bars[request.id] = f"{'█' * filled}{'░' * (_BAR - filled)} {share} {one_line(request.message)}"
        if request.done:
            write(self._screen.bars.pop(request.id))
        self._screen.app.invalidate()

    async def _read(self, prompt: str, choices: Sequence[str] = ()) -> str | None:
        async with self._one_at_a_time:
            above, newline, last = prompt.rpartition("\n")
            write(above + newline, end="")
            return await self._screen.ask(last, choices)

    async def _pick(self, title: str, choices: Sequence[str], any_text: bool) -> str | None:
        return await self._read(
            f"{title}{'Choose, or type your own' if any_text else 'Choose'} (Esc cancels): ", choices
        )


class _ScreenStream(io.TextIOBase):
    """Where our own output goes, from any thread."""

    encoding = "utf-8"

    def __init__(self, screen: Screen, workers: Workers) -> None:
        self._screen = screen
        self._workers = workers

    def isatty(self) -> bool:
        return True

    def write(self, text: str) -> int:
        self._workers.soon(self._screen.print, text)
        return len(text)


async def converse(keys: TextIO, folders: list[str], workspace: str, cli: CliCommands) -> int:
    workers, history = Workers(show_diagnostic), _history()
    cast(io.TextIOWrapper, sys.stdout).reconfigure(line_buffering=True)
    with captured(lambda lines: workers.soon(lambda: screen.print_lines(safe(lines)))) as terminal:
        screen = Screen(keys, terminal, history)
        stream = cast(TextIO, _ScreenStream(screen, workers))
        console = _Console(screen)
        with redirected(stream, stream), yielding_to_debuggers(screen, workers):
            async with Host(
                on_diagnostic=show_diagnostic, plugin_dirs=folders, workspace=workspace, watch=True, mode=ATTENDED
            ) as host:
                session = host.session(workspace)
                session.frontend = Dialogs(screen)
                await console.run(LineInterpreter(host, session, cli, CanvasPlayer(screen).play))
        await asyncio.sleep(0)  # For what plugins printed last.
    return 0


class _Console:
    _interpreter: LineInterpreter

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._job: asyncio.Task[bool] | None = None
        self._waiting: deque[str | None] = deque()
        self._status = ""
        screen.on_interrupt = self._interrupt

    async def run(self, interpreter: LineInterpreter) -> None:
        self._interpreter, screen = interpreter, self._screen
        counts = f"Plugins: {len(interpreter.host.plugins)}. Hooks: {len(interpreter.session.hooks)}."
        write(f"{click.style(f'kward-host {__version__}', bold=True)}  {counts} Saves reload. /help lists commands.")
        await interpreter.tabs.restore(switch=True)
        screen.completions = Completions(interpreter)
        self._show_state()
        # prompt_toolkit's own handler waits for Enter, and spins for ever once the terminal is gone.
        drawing = screen.app.run_async(set_exception_handler=False)
        works = (drawing, self._serve(), self._keep_fresh(), self._replay_after_saves())
        tasks = [asyncio.create_task(work) for work in works]
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            with suppress(EOFError):  # The terminal is gone.
                done.pop().result()
        finally:
            for task in (*tasks, *filter(None, [self._job])):
                task.cancel()
            await asyncio.wait(tasks)

    async def _serve(self) -> None:
        while not self._interpreter.done:
            typed = self._waiting.popleft() if self._waiting else await self._screen.lines.get()
            if typed is None:
                return
            first, *more = (
                typed.split("\n") if self._interpreter.tabs.current is None and _is_command(typed) else [typed]
            )
            self._waiting.extendleft(reversed(more))  # Pasted lines are commands of their own, but one chat message.
            write(click.style(self._screen.prompt, fg="green", bold=True) + safe(first))
            self._job = asyncio.create_task(self._interpreter.run(first))
            self._show_state()
            await self._listen_during(self._job)
            if self._job.cancelled():
                write(click.style("Cancelled.", dim=True))
            else:
                self._job.result()
            self._job = None
            self._screen.bars.clear()
            self._show_state()

    async def _listen_during(self, job: asyncio.Task[bool]) -> None:
        """A line typed meanwhile steers the turn if it can, and otherwise waits for its own."""
        while not job.done():
            typing = asyncio.ensure_future(self._screen.lines.get())
            try:
                await asyncio.wait([job, typing], return_when=asyncio.FIRST_COMPLETED)
            finally:
                typing.cancel()
            if typing.done() and not typing.cancelled():
                line = typing.result()
                if not (line and not _is_command(line) and await self._interpreter.steer(line)):
                    self._waiting.append(line)

    def _interrupt(self) -> bool:
        if self._job is None:
            return False
        self._waiting.clear()
        return self._job.cancel()

    async def _keep_fresh(self) -> None:
        while True:
            with suppress(HostError):
                if self._job is None:
                    await self._interpreter.tabs.follow_reload()
                if self._screen.overlay is None:
                    self._status = (await self._interpreter.session.status(width=self._screen.columns)).text
            self._show_state()
            await asyncio.sleep(_FOOTER_SECONDS)

    async def _replay_after_saves(self) -> None:
        while True:
            await self._interpreter.replays.follow_reload()
            await asyncio.sleep(_REPLAY_SECONDS)

    def _show_state(self) -> None:
        screen, tabs = self._screen, self._interpreter.tabs
        rows: list[StyleAndTextTuples] = []
        if tabs.slots:
            rows.append([("reverse" if in_front else "", f" {one_line(label)} ") for label, in_front in tabs.labels])
        if self._status:
            rows.append([("fg:ansibrightblack", one_line(self._status))])
        screen.footer = stacked(rows)
        screen.prompt = f"{one_line(tabs.current.label)}> " if tabs.current else "> "
        screen.busy = self._job is not None
        screen.app.invalidate()


def _is_command(line: str) -> bool:
    return line.lstrip().startswith(("/", "!"))


class _PrivateHistory(FileHistory):
    def store_string(self, string: str) -> None:
        with suppress(OSError):  # A full disk must not stop the line from running.
            super().store_string(string)


def _history() -> History:
    path = Home.of_user().history
    try:
        make_private_folder(path.parent)
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    except OSError as error:
        complain("notice", f"History is not kept: {path}: {error.strerror}.")
        return InMemoryHistory()
    return _PrivateHistory(path)
