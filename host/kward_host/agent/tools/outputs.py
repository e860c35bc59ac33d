"""Fit long text to a model: by pages, or by keeping its ends and its errors."""

from __future__ import annotations

import re

from kward_host.base.errors import UsageError
from kward_host.base.files import digest
from kward_host.base.limits import PAGE_BYTES, PAGE_LINES, TOOL_OUTPUT_BYTES

RETRIEVE = "retrieve_tool_output"
PAGED_TOOLS = ("read_file", RETRIEVE)

_END_LINES = 40
_AROUND_ERRORS = 2
_ERROR_LINES = 60
_LINE_LENGTH = 200
_ERROR_WORDS = re.compile(r"error|fail|exception|fatal|traceback|panic|warning", re.IGNORECASE)


def lines_of(text: str) -> list[str]:
    """With their ends. Only a line feed ends a line, as in editors."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def page(text: str, offset: int, limit: int | None) -> str:
    lines = lines_of(text)
    if offset > max(len(lines), 1):
        raise UsageError(f"there are only {len(lines)} lines.")
    shown: list[str] = []
    room = PAGE_BYTES
    for line in lines[offset - 1 :][: min(limit or PAGE_LINES, PAGE_LINES)]:
        room -= len(line.encode())
        if room < 0:
            if not shown:
                shown.append(line[: PAGE_BYTES // 4] + " [the rest of this line is cut]\n")
            break
        shown.append(line)
    last = offset - 1 + len(shown)
    more = f"\n[Lines {offset} to {last} of {len(lines)}. Go on with offset={last + 1}.]"
    return "".join(shown) + (more if last < len(lines) else "")


def is_long(text: str) -> bool:
    return len(text.encode()) > TOOL_OUTPUT_BYTES


def output_id(text: str) -> str:
    return f"toolout_{digest(text.encode())[:16]}"


def shortened(text: str, *, is_repeat: bool) -> str:
    where = f'{RETRIEVE} with id "{output_id(text)}" gives the whole.'
    if is_repeat:
        first_line = text.partition("\n")[0]
        return f"{first_line[:_LINE_LENGTH]}\n[The same output as before. {where}]"
    lines = text.split("\n")
    middle = range(_END_LINES, len(lines) - _END_LINES)
    hits = (number for number in middle if _ERROR_WORDS.search(lines[number]))
    near = {other for number in hits for other in range(number - _AROUND_ERRORS, number + _AROUND_ERRORS + 1)}
    near = set(sorted(near)[:_ERROR_LINES])
    kept: list[str] = []
    for number, line in enumerate(lines):
        if number not in middle or number in near:
            kept.append(line if len(line) <= _LINE_LENGTH else line[:_LINE_LENGTH] + " [...]")
        elif number - 1 not in middle or number - 1 in near:
            kept.append(f"[... from line {number + 1} ...]")
    return "\n".join([*kept, f"[Shortened from {len(lines)} lines. {where}]"])
