"""Find many known values in a text, at little more than the cost of finding one."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping
from struct import unpack_from

from kward_host.base.secrets.finding import Finding, windows
from kward_host.base.secrets.spellings import spellings

_WORD = 4  # Bytes.
_TAIL = 2 * _WORD - 1  # Wherever this many bytes stand, one whole word of the text is among them.
_WRAP = re.compile(r"\n(?<=[A-Za-z0-9+/]{60}\n)")


class Values:
    """The text is read as machine words, and only a spelling whose end shares one with it is searched for.

    The end is used since keys of one kind begin alike.
    """

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = {each: name for value, name in names.items() for each in spellings(value)}
        self._names.update((value, name) for value, name in names.items() if value)
        self._short: list[str] = []
        self._by_word: dict[int, list[str]] = {}
        for spelling in self._names:
            tail = _bytes(spelling[-_TAIL:])
            if len(tail) < _TAIL:
                self._short.append(spelling)
                continue
            for offset in range(_WORD):
                self._by_word.setdefault(unpack_from("I", tail, offset)[0], []).append(spelling)
        self._words = frozenset(self._by_word)

    def find(self, text: str) -> Iterator[Finding]:
        if self._names:
            yield from self._find(text)
            yield from self._across_lines(text)

    def _find(self, text: str) -> Iterator[Finding]:
        for start, end in windows(text):
            data = _bytes(text[start : end + _WORD])
            shared = self._words.intersection(memoryview(data)[: len(data) // _WORD * _WORD].cast("I"))
            for spelling in {*self._short, *(each for word in shared for each in self._by_word[word])}:
                yield from self._occurrences(spelling, text, max(start - len(spelling), 0), end + _TAIL)

    def _occurrences(self, spelling: str, text: str, start: int, end: int) -> Iterator[Finding]:
        size, name = len(spelling), self._names[spelling]
        at = text.find(spelling, start, end)
        while at >= 0:
            # Of those that overlap this one, the last covers the rest.
            last = text.rfind(spelling, at, at + 2 * size - 1)
            yield Finding(at, last + size, name)
            at = text.find(spelling, last + 1 if last > at else at + size, end)

    def _across_lines(self, text: str) -> Iterator[Finding]:
        """Programs that print base64 wrap it."""
        breaks = [found.start() for window in windows(text) for found in _WRAP.finditer(text, *window)]
        if not breaks:
            return
        joined = "".join(text[start + 1 : end] for start, end in zip([-1, *breaks], [*breaks, len(text)], strict=True))
        joints = [at - number for number, at in enumerate(breaks)]
        for start, end, name, _ in self._find(joined):
            yield Finding(start + bisect_right(joints, start), end + bisect_left(joints, end), name)


def _bytes(text: str) -> bytes:
    """One for each character."""
    return text.encode("latin-1", "replace")
