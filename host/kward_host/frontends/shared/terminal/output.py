"""Write to a terminal or a pipe. Colour is for terminals, and foreign text never controls one."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any, TextIO

import click

from kward_host.base.config import debugging
from kward_host.base.errors import Diagnostic
from kward_host.base.secrets.known import redacted
from kward_host.base.text_width import text_width
from kward_host.frontends.shared.terminal.excerpts import excerpts
from kward_host.frontends.shared.terminal.text import one_line, safe

_COLOURS = {
    **dict.fromkeys(("allow", "allowed", "ok", "success"), "green"),
    **dict.fromkeys(("deny", "not allowed", "error", "failed"), "red"),
    **dict.fromkeys(("ask", "warn", "warning", "disabled", "observed"), "yellow"),
    **dict.fromkeys(("modify", "notice"), "cyan"),
}

_redirects: list[tuple[TextIO, TextIO]] = []


@contextmanager
def redirected(out: TextIO, err: TextIO) -> Iterator[None]:
    """Send all that this module writes to these streams."""
    _redirects.append((out, err))
    try:
        yield
    finally:
        _redirects.pop()


@contextmanager
def private_stdout() -> Iterator[None]:
    """Send what Python plugins and their children print to stderr, as with Ruby's, so that stdout stays ours."""
    sys.stdout.flush()
    with open(os.dup(1), "w", encoding=sys.stdout.encoding, errors="backslashreplace") as ours:
        os.dup2(2, 1)
        try:
            with _filtered_stderr() as errors, redirected(ours, errors), redirect_stdout(sys.stderr):
                yield
        finally:
            os.dup2(ours.fileno(), 1)


@contextmanager
def _filtered_stderr() -> Iterator[TextIO]:
    """Yields our own stderr. On a terminal, what plugins print must not be able to redraw an approval.

    A debugger needs the terminal as it is.
    """
    if not sys.stderr.isatty() or debugging():
        yield sys.stderr
        return
    from kward_host.frontends.shared.terminal.capture import captured

    with captured(lambda lines: _put(terminal, safe(lines)), terminal_fd=2) as terminal:
        yield terminal


@contextmanager
def private_stdin() -> Iterator[TextIO]:
    """So that no plugin, or child of one, can take what is meant for us."""
    # It is never closed: a thread may be blocked in a read of it when the program ends.
    ours = open(os.dup(0), encoding=sys.stdin.encoding, errors="replace", closefd=False)  # noqa: SIM115
    with open(os.devnull) as nothing:
        os.dup2(nothing.fileno(), 0)
    try:
        yield ours
    finally:
        os.dup2(ours.fileno(), 0)


def stderr_is_terminal() -> bool:
    return _stream(to_stderr=True).isatty()


def coloured(word: str) -> str:
    colour = _COLOURS.get(word.strip())
    return click.style(word, fg=colour) if colour else word


def write(text: str = "", *, to_stderr: bool = False, end: str = "\n") -> None:
    """For our own text, in which anything foreign is `safe` already."""
    stream = _stream(to_stderr)
    if not stream.isatty() or os.environ.get("NO_COLOR"):
        text = click.unstyle(text)
    _put(stream, text + end)


def write_foreign(text: str, *, to_stderr: bool = False, end: str = "\n") -> None:
    """A plugin's text: unchanged in a pipe, and harmless on a terminal."""
    stream = _stream(to_stderr)
    _put(stream, (safe(text) if stream.isatty() else text) + end)


def write_json(value: Any) -> None:
    write(json.dumps(value, indent=2))


def complain(level: str, text: str, *, to_stderr: bool = True) -> None:
    """A plugin's fault comes with the source that it points at."""
    lead = "" if level == "log" else f"{coloured(level)}: "
    text = redacted(text)
    source = excerpts(text) if level in ("error", "warning", "not allowed") else ()
    lines = [lead + safe(text).replace("\n", "\n  "), *(click.style(safe(line), dim=True) for line in source)]
    write("\n".join(lines), to_stderr=to_stderr)


def show_diagnostic(diagnostic: Diagnostic) -> None:
    complain(diagnostic.level, str(diagnostic))


def write_table(header: Sequence[str], rows: Sequence[Sequence[object]], indent: str = "") -> None:
    cells = [[one_line("" if cell is None else str(cell)) for cell in row] for row in (header, *rows) if row]
    widths = [max(map(text_width, column)) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        padded = [cell + " " * (width - text_width(cell)) for cell, width in zip(row[:-1], widths, strict=False)]
        padded.append(row[-1])
        if header and number == 0:
            write(indent + click.style("  ".join(padded).rstrip(), dim=True))
        else:
            write(indent + "  ".join(map(coloured, padded)).rstrip())


def _stream(to_stderr: bool) -> TextIO:
    return (_redirects[-1] if _redirects else (sys.stdout, sys.stderr))[to_stderr]


def _put(stream: TextIO, text: str) -> None:
    stream.write(text.encode(stream.encoding, "backslashreplace").decode(stream.encoding))
    stream.flush()
