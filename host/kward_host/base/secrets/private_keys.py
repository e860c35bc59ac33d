"""Find the body of a private key, also if one end is cut off, or each line has a number or a file's name before it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kward_host.base.secrets.finding import Finding, windows

NAME = "private key"
_GAP = 240  # The most that stands between two lines of a key, such as a path from `grep`.
_DASHES = "-----"
_BREAK = r"(?:\s|\\{1,2}[nr]){1,80}+"
_LINE = re.compile(r"(?<!\\)[A-Za-z0-9+/]{40,}+={0,2}")
_BEGIN = re.compile(r"BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?!.*-----)", re.DOTALL)
_END = re.compile(r"-----END [A-Z0-9 ]{0,20}PRIVATE KEY")
_ONLY_A_BREAK = re.compile(f"(?:{_BREAK})?")
_CUT_FIRST_LINE = re.compile(rf"PRIVATE KEY-----{_BREAK}([A-Za-z0-9+/]{{16,39}}+)")
_CUT_LAST_LINE = re.compile(rf"""{_BREAK}([A-Za-z0-9+/]{{1,39}}+={{0,2}})(?=["']|\.\.\.|\s*+\Z|\s\[)""")
_LAST_LINE = re.compile(r"""(?<![\w+/])([A-Za-z0-9+/]{2,39}+={0,2})(?=["', +\\]{0,4}[\r\n]| \Z)""")

Span = tuple[int, int]


def find_private_keys(text: str) -> Iterator[Finding]:
    """The lines that name it stay, so code that only mentions them is left alone."""
    if not any(text.find("PRIVATE KEY", start, end + _GAP) >= 0 for start, end in windows(text)):
        return
    for start, end in windows(text):
        yield from (Finding(*found.span(1), NAME) for found in _CUT_FIRST_LINE.finditer(text, start, end + _GAP))
    for block in _blocks(text):
        start, end = block[0][0], block[-1][1]
        dashes = text.find(_DASHES, end, end + 2 * _GAP)
        is_closed = dashes >= 0 and _END.match(text, dashes)
        if is_closed or _BEGIN.search(text, max(start - 2 * _GAP, 0), start):
            if is_closed:
                rest = re.sub(r"\\[nr]", "\n\n", text[end:dashes])
                block += [(end + found.start(1), end + found.end(1)) for found in _LAST_LINE.finditer(rest)]
            elif cut := _CUT_LAST_LINE.match(text, end):
                block.append(cut.span(1))
            yield from _joined(block, text)


def _blocks(text: str) -> Iterator[list[Span]]:
    """Long lines of base64 that follow each other closely."""
    block: list[Span] = []
    for start, end in windows(text):
        for found in _LINE.finditer(text, start, end + _GAP):
            if block and (found.start() - block[-1][1] > _GAP or _DASHES in text[block[-1][1] : found.start()]):
                yield block
                block = []
            block.append(found.span())
    if block:
        yield block


def _joined(lines: list[Span], text: str) -> Iterator[Finding]:
    start, end = lines[0]
    for next_start, next_end in lines[1:]:
        if next_start > end and not _ONLY_A_BREAK.fullmatch(text, end, next_start):
            yield Finding(start, end, NAME)
            start = next_start
        end = max(end, next_end)
    yield Finding(start, end, NAME)
