"""Where a secret stands in a text, and the windows in which a text is searched."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

# No other thread runs during one search, so each covers only this many characters.
WINDOW = 1 << 16


class Finding(NamedTuple):
    start: int
    end: int
    name: str
    public: int = 0  # How many of its first characters only tell its kind, as `ghp_` does.


def windows(text: str) -> Iterator[tuple[int, int]]:
    return ((start, start + WINDOW) for start in range(0, len(text), WINDOW))
