"""Keep secrets and payload values out of texts that are logged."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator

from kward_host.base.secrets.known import masker_for
from kward_host.base.secrets.masker import REDACTED
from kward_host.base.secrets.spellings import quoted

TEXT_LENGTH = 500
_SHORT_VALUE = 3  # A value this short, such as `ls`, turns up by chance inside ordinary words.
_WINDOWS = 8  # Each costs a search for every value, so a text with more long values than this is cut early.
_REACH = 16_384  # How far from a shown part of a text a secret's shape may begin or end.
_LONGEST_ESCAPE = 12
_SHORTEST_PIECE = 5  # Among many secrets, some will hold any shorter word.

Span = tuple[int, int]


class Redactor:
    """Knows the values of one event and the host's secrets, and takes them out of a text."""

    def __init__(self, payloads: Iterable[object], secrets: Collection[str]) -> None:
        self._secrets = tuple(secrets)
        self._values = {each for payload in payloads for text in _texts_in(payload) for each in quoted(text)} - {""}

    def message(self, text: str, length: int = TEXT_LENGTH) -> str:
        """A hook's own words, cut to length, without any whole payload value or secret.

        Every value is looked for in the original text. So neither a replacement nor the cut can break a value in
        two and leave a half, whatever their order and length.
        """
        shown, at = "", 0
        for _ in range(_WINDOWS):
            end = min(at + length, len(text))
            spans = [*self._occurrences(text, at, end), *self._secrets_at(text, at, end)]
            for start, stop in sorted(spans):
                if start > at or not shown.endswith(REDACTED):
                    shown += text[at:start] + REDACTED
                at = max(at, stop)
            shown += text[at:end]
            at = max(at, end)
            if at == len(text) or len(shown) >= length:
                break
        return shown[:length]

    def quote(self, text: str) -> str:
        """An error's or a program's words. They may hold a cut or escaped value, so every shared word goes."""
        values = "\n".join(self._values).casefold()
        secrets = "\n".join(self._secrets).casefold()

        def hide_if_shared(word: re.Match[str]) -> str:
            folded = word[0].casefold()
            return REDACTED if folded in values or (len(folded) >= _SHORTEST_PIECE and folded in secrets) else word[0]

        text = re.sub(r"\\(u[0-9A-Fa-f]{4}|x[0-9A-Fa-f]{2}|[a-z])", " ", self.message(text))
        return re.sub(r"\[REDACTED\]|[^\W_]{3,}", hide_if_shared, text)

    def _secrets_at(self, text: str, start: int, end: int) -> Iterator[Span]:
        """Each secret that overlaps `text[start:end]`. Most of a huge text is never shown, and so is not searched."""
        reach = _REACH + _LONGEST_ESCAPE * max(map(len, self._secrets), default=0)
        offset = max(start - _WINDOWS * reach, 0)
        for found in masker_for(self._secrets).find(text[offset : end + reach], loosely=True):
            if offset + found.start < end and offset + found.end > start:
                yield offset + found.start, offset + found.end

    def _occurrences(self, text: str, start: int, end: int) -> Iterator[Span]:
        """Each place where a value overlaps `text[start:end]`."""
        for value in self._values:
            size = len(value)
            at = text.find(value, max(start - size + 1, 0), end + size - 1)
            while at >= 0:
                counts = size > _SHORT_VALUE or _stands_alone(text, at, at + size)
                if counts:
                    yield at, at + size
                at = text.find(value, at + (size if counts else 1), end + size - 1)


def _stands_alone(text: str, start: int, stop: int) -> bool:
    """Whether this is a word of its own, and not punctuation or a part of a longer word."""
    is_word = any(char.isalnum() for char in text[start:stop])
    return is_word and not text[max(start - 1, 0) : start].isalnum() and not text[stop : stop + 1].isalnum()


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
