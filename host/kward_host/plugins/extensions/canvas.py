"""One run of an interactive command, in either language, and the rule that turns its frames into terminal lines."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from kward_host.base.errors import Failure
from kward_host.pipeline.scope import Scope
from kward_host.plugins.calls.call import Call, new_key
from kward_host.plugins.records import Extension

_MARGIN = 6
_STYLES = {
    "reset": "0",
    "bold": "1",
    "dim": "2",
    "italic": "3",
    "strikethrough": "9",
    **dict.fromkeys(("red", "failure"), "31"),
    **dict.fromkeys(("green", "success"), "32"),
    **dict.fromkeys(("yellow", "caution"), "33"),
    "blue": "34",
    **dict.fromkeys(("magenta", "tool"), "35"),
    **dict.fromkeys(("cyan", "activity"), "36"),
    **dict.fromkeys(("gray", "grey", "metadata"), "90"),
    "white": "97",
    "primary_green": "38;2;138;160;106",
    **dict.fromkeys(("bright_accent_green", "augen"), "38;2;155;255;0"),
    "dark_forest_green": "38;2;78;88;53",
    "stone": "38;2;196;192;178",
    "metal_dark": "38;2;42;42;42",
    "background": "38;2;22;24;22",
}


class CanvasRun:
    """Every method but `close` raises Failure."""

    def __init__(self, command: Extension, scope: Scope, seconds: float) -> None:
        self.rows: int = command.options["rows"]
        self.fps: float = command.options["fps"]
        self.exited = False
        self._handler = command.handler
        self._scope = scope
        self._seconds = seconds
        self._key = new_key()

    async def open(self, args: str, columns: int) -> None:
        await self._ask("open", args=args, width=max(columns - _MARGIN, 1), height=self.rows, fps=self.fps)

    async def tick(self, keys: Sequence[str]) -> list[str] | None:
        """The lines of the frame that the tick published, if it did."""
        reply = await self._ask("tick", keys=keys)
        self.exited = reply["exit"]
        return reply["frame"] and ["".join(_styled(*run) for run in row) for row in reply["frame"]]

    async def close(self) -> None:
        with suppress(Failure):
            await self._handler({"op": "close", "key": self._key}, None, self._seconds)

    async def _ask(self, op: str, **fields: Any) -> Any:
        try:
            return await self._handler({"op": op, "key": self._key, **fields}, Call(self._scope), self._seconds)
        except Failure as failure:
            raise failure.at(self._handler.plugin.path, self._handler.line) from None


def _styled(text: str, styles: Sequence[str]) -> str:
    """A style is a name or a raw SGR code. Nothing else of a plugin's can control the terminal."""
    if not text.isprintable():
        text = "".join(" " if unicodedata.category(char) in ("Cc", "Cf", "Zl", "Zp") else char for char in text)
    codes = [_STYLES.get(style, style) for style in styles]
    codes = [code for code in codes if re.fullmatch("[0-9;:]+", code)]
    return f"\x1b[{';'.join(codes)}m{text}\x1b[0m" if codes else text
