"""The bottom of the terminal: live lines, the prompt and the footer. All else is printed above it."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import TextIO

from prompt_toolkit.application import Application, in_terminal
from prompt_toolkit.application.current import set_app
from prompt_toolkit.buffer import Buffer
from prompt_toolkit.completion import DynamicCompleter
from prompt_toolkit.filters import Condition
from prompt_toolkit.formatted_text import ANSI, StyleAndTextTuples, to_formatted_text
from prompt_toolkit.history import History
from prompt_toolkit.input import create_input
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.layout import ConditionalContainer, HSplit, Layout, VerticalAlign, Window
from prompt_toolkit.layout.controls import BufferControl, FormattedTextControl
from prompt_toolkit.layout.menus import CompletionsMenu
from prompt_toolkit.layout.processors import AfterInput, BeforeInput
from prompt_toolkit.output.vt100 import Vt100_Output

from kward_host.base.tasks.concurrency import settle
from kward_host.frontends.console.completion import Completions
from kward_host.frontends.shared.terminal.text import one_line

_DIM = "fg:ansibrightblack"
_SHOWN_CHOICES = 10


@dataclass
class _Question:
    prompt: str
    choices: Sequence[str]
    answer: asyncio.Future[str | None] = field(default_factory=asyncio.Future)
    chosen: int = 0


def stacked(rows: Sequence[StyleAndTextTuples]) -> StyleAndTextTuples:
    return [part for row in rows for part in (("", "\n"), *row)][1:]


class Screen:
    """Only the loop's thread may use it. Text for `print` must be safe already."""

    def __init__(self, keys: TextIO, terminal: TextIO, history: History) -> None:
        self.lines: asyncio.Queue[str | None] = asyncio.Queue()  # None is Ctrl-D.
        self.on_interrupt: Callable[[], bool] = lambda: False
        self.completions: Completions | None = None
        self.prompt = "> "
        self.busy = False
        self.footer: StyleAndTextTuples = []
        self.bars: dict[str, str] = {}
        self.overlay: Callable[[str], None] | None = None  # Prints instead, while a canvas has the terminal.
        self.input = create_input(keys)
        self.output = Vt100_Output.from_pty(terminal)
        self.output.enable_cpr = False  # We take only the rows that we fill, so the cursor's place does not matter.
        self._unfinished = ""
        self._question: _Question | None = None
        completer = DynamicCompleter(lambda: self.completions)
        self._line = Buffer(
            history=history,
            completer=completer,
            complete_while_typing=True,
            multiline=False,
            accept_handler=self._accept,
        )
        # Answers have a buffer of their own, so that nothing typed ahead is taken for one, and none enters the history.
        self._reply = Buffer(multiline=False, accept_handler=self._accept_reply)
        self.app: Application[None] = Application(
            self._layout(), key_bindings=self._keys(), input=self.input, output=self.output, erase_when_done=True
        )

    @property
    def columns(self) -> int:
        return self.output.get_size().columns

    def print(self, text: str) -> None:
        """The end of the text stays live until its line is finished, which is how a reply streams."""
        lines, newline, self._unfinished = (self._unfinished + text).rpartition("\n")
        if newline:
            self.print_lines(lines + newline)
        self.app.invalidate()

    def print_lines(self, lines: str) -> None:
        if self.overlay:
            self.overlay(lines)
            return
        if self.app.is_running:
            self.app.renderer.erase()
        self.output.write_raw(lines)
        self.output.flush()
        self.app.invalidate()

    async def ask(self, prompt: str, choices: Sequence[str] = ()) -> str | None:
        """The typed line, or None if cancelled. With choices, an empty line is the number of the marked one."""
        self._question = question = _Question(prompt, choices)
        self._reply.reset()
        self.app.layout.focus(self._reply)
        self.app.invalidate()
        try:
            return await question.answer
        finally:
            self._question = None
            self.app.layout.focus(self._line)
            self.app.invalidate()

    @asynccontextmanager
    async def given_up(self) -> AsyncIterator[None]:
        """Leave the terminal to the caller, in raw mode, and put everything back afterwards."""
        with set_app(self.app):
            async with in_terminal():
                with self.input.raw_mode():
                    yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Neither read nor draw, with the terminal in its ordinary mode. Lines are still printed.

        Unlike `given_up` it awaits nothing, since a debugger in an `async` handler has stopped the loop itself.
        """
        app = self.app
        if not app.is_running:
            yield
            return
        was_aside, app._running_in_terminal = app._running_in_terminal, True
        app.renderer.erase()
        try:
            with self.input.detach(), self.input.cooked_mode():
                yield
        finally:
            app._running_in_terminal = was_aside
            app.renderer.reset()
            app.invalidate()

    def _accept(self, buffer: Buffer) -> bool:
        self.lines.put_nowait(buffer.text)
        return False

    def _accept_reply(self, buffer: Buffer) -> bool:
        question = self._question
        if question:
            text = buffer.text or (str(question.chosen + 1) if question.choices else "")
            shown = question.choices[question.chosen] if question.choices and not buffer.text else one_line(text)
            self.print_lines(f"{question.prompt}{shown}\n")
            settle(question.answer, text)
        return False

    def _live(self) -> StyleAndTextTuples:
        rows: list[StyleAndTextTuples] = [to_formatted_text(ANSI(self._unfinished))] if self._unfinished else []
        rows += [[("", bar)] for bar in self.bars.values()]
        question = self._question
        if question:
            first = max(question.chosen - _SHOWN_CHOICES + 1, 0)
            for index, choice in list(enumerate(question.choices))[first : first + _SHOWN_CHOICES]:
                marked = index == question.chosen
                rows.append([("bold fg:ansicyan" if marked else "", f"{'>' if marked else ' '} {index + 1}. {choice}")])
        return stacked(rows)

    def _layout(self) -> Layout:
        asking = Condition(lambda: self._question is not None)

        def lead() -> StyleAndTextTuples:
            return [(_DIM, "... ")] if self.busy else [("bold fg:ansigreen", self.prompt)]

        def hint() -> StyleAndTextTuples:
            return [(_DIM, self.completions.hint(self._line.text) if self.completions else "")]

        def row(
            content: BufferControl | FormattedTextControl, shown: Condition, wrap: bool = True
        ) -> ConditionalContainer:
            return ConditionalContainer(Window(content, wrap_lines=wrap, dont_extend_height=True), shown)

        line = BufferControl(self._line, input_processors=[BeforeInput(lead), AfterInput(hint)])
        reply = BufferControl(
            self._reply, [BeforeInput(lambda: self._question.prompt if self._question else "", "bold")]
        )
        rows = [
            row(FormattedTextControl(self._live), Condition(lambda: bool(self._live()))),
            row(line, Condition(lambda: not asking())),
            row(reply, asking),
            CompletionsMenu(max_height=8),
            row(FormattedTextControl(lambda: self.footer), Condition(lambda: bool(self.footer)), wrap=False),
        ]
        return Layout(HSplit(rows, align=VerticalAlign.TOP), focused_element=line)

    def _keys(self) -> KeyBindings:
        keys = KeyBindings()
        asking = Condition(lambda: self._question is not None)
        choosing = Condition(lambda: bool(self._question and self._question.choices))
        empty = Condition(lambda: not self.app.current_buffer.text)

        @keys.add("c-c")
        def interrupt(_event: KeyPressEvent) -> None:
            if not self.on_interrupt():
                self._line.reset()

        @keys.add("c-d", filter=empty & ~asking)
        def leave(_event: KeyPressEvent) -> None:
            self.lines.put_nowait(None)

        @keys.add("c-d", filter=empty & asking)
        @keys.add("escape", filter=asking, eager=True)
        def decline(_event: KeyPressEvent) -> None:
            question = self._question
            if question:
                self.print_lines(f"{question.prompt}(cancelled)\n")
                settle(question.answer, None)

        @keys.add("up", filter=choosing)
        @keys.add("down", filter=choosing)
        def move(event: KeyPressEvent) -> None:
            question = self._question
            if question:
                step = 1 if event.key_sequence[0].key == "down" else -1
                question.chosen = (question.chosen + step) % len(question.choices)

        return keys
