"""Make foreign text fit to show, so that it cannot control a terminal or flood it."""

from __future__ import annotations

import re

_SHOWN_CHARACTERS = 200
# Control characters, and those that reorder or hide text.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def safe(text: str) -> str:
    return _UNSAFE.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return safe(text).replace("\n", "\\n").replace("\t", "\\t")


def cut(text: str) -> str:
    """Returns the start of a value that is too long to show on one line."""
    return text if len(text) <= _SHOWN_CHARACTERS else text[:_SHOWN_CHARACTERS] + "..."
