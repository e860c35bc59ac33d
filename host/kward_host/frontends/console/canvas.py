"""Play an interactive command on the terminal: keys in, frames out."""

from __future__ import annotations

import asyncio
import re

from prompt_toolkit.key_binding import KeyPress
from prompt_toolkit.keys import Keys

from kward_host.base.errors import Failure, HostError
from kward_host.base.tasks.concurrency import now, uninterrupted
from kward_host.frontends.console.screen import Screen
from kward_host.frontends.shared.terminal.output import write
from kward_host.plugins.extensions.canvas import CanvasRun
from kward_host.plugins.operations import find
from kward_host.session import Session

_INDENT = "   "
_LOOK_SECONDS = 0.05  # For a resize, and for an Escape that begins no sequence.
_NAMED = {"c-m": "return", "c-j": "enter", "c-i": "tab", "s-tab": "shift_tab", "c-h": "backspace", " ": "space"}


def key_names(press: KeyPress) -> list[str]:
    """Returns Kward's names for the keys. Modifiers on arrows and other named keys are dropped."""
    key = press.key.value if isinstance(press.key, Keys) else press.key
    if key == Keys.BracketedPaste.value:
        return [_NAMED.get(char, char) for char in press.data]
    if key in _NAMED:
        return [_NAMED[key]]
    if re.fullmatch("c-[a-z]", key):
        return [f"ctrl_{key[-1]}"]
    named = re.fullmatch("(?:[cs]-)*([a-z][a-z0-9]+)", key)
    return [named[1] if named else press.data]


class CanvasPlayer:
    """It writes to the terminal itself, and only the rows that changed: the screen's own renderer is too slow."""

    def __init__(self, screen: Screen) -> None:
        self._screen = screen
        self._output = screen.output
        self._keys: list[str] = []
        self._shown: list[str] = []
        self._stopped = False

    async def play(self, session: Session, name: str, args: str) -> None:
        size = self._output.get_size()
        self._keys, self._shown, self._stopped = [], [], False
        async with self._screen.given_up():
            self._screen.overlay = self._print_above
            ticking = asyncio.create_task(self._run(session, name, args))
            try:
                with self._screen.input.attach(lambda: self._take(self._screen.input.read_keys())):
                    while not (ticking.done() or self._stopped or self._output.get_size() != size):
                        await asyncio.wait([ticking], timeout=_LOOK_SECONDS)
                        self._take(self._screen.input.flush_keys())
            finally:
                ticking.cancel()
                await asyncio.wait([ticking])
                self._screen.overlay = None
                self._send("\r\x1b[J\x1b[?25h")
        if not ticking.cancelled():
            ticking.result()
        elif not self._stopped:
            write(f"/{name} ended, because the terminal changed its size.")

    async def _run(self, session: Session, name: str, args: str) -> None:
        """A reload starts the command again, with its new code."""
        while True:
            generation, scope = await session.started_generation(), session.scope
            command = find(generation.registry.extensions["interactive_command"], name, "command")
            run = CanvasRun(command, scope, generation.settings.hook_timeout_seconds)
            try:
                await run.open(args, self._screen.columns)
                due = now()
                while not run.exited and await session.started_generation() is generation:
                    keys, self._keys = self._keys, []
                    frame = await run.tick(keys)
                    if frame:
                        self._draw(frame)
                    due = max(due + 1 / run.fps, now())  # Frames that were missed are dropped.
                    await asyncio.sleep(0 if run.exited else due - now())
            except Failure as failure:
                if await session.started_generation() is generation:
                    raise HostError(f"Interactive command /{name} error: {failure}") from None
            finally:
                await uninterrupted(run.close())
            if run.exited:
                return

    def _take(self, presses: list[KeyPress]) -> None:
        keys = [name for press in presses for name in key_names(press)]
        self._stopped |= "ctrl_c" in keys or self._screen.input.closed
        if not self._stopped:
            self._keys += keys

    def _draw(self, frame: list[str]) -> None:
        """The cursor rests on the first row between frames."""
        frame = frame[: max(self._output.get_size().rows - 1, 1)]
        old = self._shown if len(self._shown) == len(frame) else [None] * len(frame)
        rows = ["" if row == was else f"\x1b[2K{_INDENT}{row}" for row, was in zip(frame, old, strict=True)]
        if any(rows):
            back = f"\x1b[{len(rows) - 1}A" if len(rows) > 1 else ""
            self._send("\x1b[?25l\x1b[?7l" + "\r\n".join(rows) + f"{back}\r\x1b[?7h")
        self._shown = frame

    def _print_above(self, lines: str) -> None:
        self._send(f"\r\x1b[J{lines}")
        frame, self._shown = self._shown, []
        self._draw(frame)

    def _send(self, text: str) -> None:
        self._output.write_raw(text)
        self._output.flush()
