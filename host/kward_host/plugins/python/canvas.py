"""The `ui` of a Python interactive command."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby
from typing import Any, TypeVar

from kward_host.plugins.calls.call import Call
from kward_host.plugins.python.context import Context, text_of
from kward_host.plugins.python.function import Caller

F = TypeVar("F", bound=Callable[..., Any])

_BLANK: tuple[str, tuple[Any, ...]] = (" ", ())


class Canvas:
    """The cells and keys of one run of an interactive command."""

    def __init__(self, width: int, height: int, fps: float) -> None:
        self.width = width
        self.height = height
        self.fps = fps
        self.exited = False
        self._keys: deque[str] = deque()
        self._on_tick: Callable[..., Any] | None = None
        self._frame: list[Any] | None = None
        self.clear_frame()

    def put(self, row: float, column: float, char: object, *styles: Any) -> None:
        """Outside the canvas it does nothing. A style is a name such as "red", or a raw SGR code."""
        if 0 <= int(row) < self.height and 0 <= int(column) < self.width:
            self._cells[int(row)][int(column)] = (text_of(char)[:1] or " ", styles)

    def clear_frame(self) -> None:
        self._cells = [[_BLANK] * self.width for _ in range(self.height)]

    def render(self) -> None:
        """Publish the cells as they are now."""
        runs = (groupby(row, key=lambda cell: cell[1]) for row in self._cells)
        self._frame = [[("".join(cell[0] for cell in run), [*_flat(styles)]) for styles, run in row] for row in runs]

    def poll_key(self) -> str | None:
        """The oldest key: a name such as "left" or "space", or the character."""
        return self._keys.popleft() if self._keys else None

    def exit(self) -> None:
        self.exited = True

    def on_tick(self, function: F) -> F:
        """`(ui)`: called for each frame. Returning "exit" ends the command."""
        self._on_tick = function
        return function


def _flat(styles: Any) -> Iterator[str]:
    for style in styles:
        yield from _flat(style) if isinstance(style, list | tuple) else [text_of(style)]


class Canvases:
    """The canvases that are open in one generation, by key."""

    def __init__(self) -> None:
        self._open: dict[str, Canvas] = {}

    async def perform(
        self, handler: Callable[..., Any], request: Mapping[str, Any], call: Call | None, run: Caller
    ) -> Any:
        if call is None:
            self._open.pop(request["key"], None)
            return None
        if request["op"] == "open":
            canvas = self._open[request["key"]] = Canvas(request["width"], request["height"], request["fps"])
            await run(handler, canvas, Context(call, request["args"]))
            return None
        canvas = self._open[request["key"]]
        canvas._keys += request["keys"]
        if canvas._on_tick and not canvas.exited and await run(canvas._on_tick, canvas) == "exit":
            canvas.exit()
        frame, canvas._frame = canvas._frame, None
        return {"frame": frame, "exit": canvas.exited}
