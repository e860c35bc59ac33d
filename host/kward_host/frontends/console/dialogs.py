"""The console's `Frontend`: the command line's questions, asked on the screen."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from kward_host.frontends.console.screen import Screen
from kward_host.frontends.shared.terminal.output import write
from kward_host.frontends.shared.terminal.prompts import Prompter
from kward_host.frontends.shared.terminal.text import one_line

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
