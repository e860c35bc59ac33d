"""Keep secrets and payload values out of texts that are logged."""

from __future__ import annotations

import json
import re
from collections.abc import Collection, Iterable, Iterator

REDACTED = "[REDACTED]"
TEXT_LENGTH = 500
_SHORT_VALUE = 3  # A value this short, such as `ls`, turns up by chance inside ordinary words.
_WINDOWS = 8  # Each costs a search for every value, so a text with more long values than this is cut early.
_TOKENS = (re.compile(r"""(?i)Bearer\s+([^\s"']+)"""), re.compile(r"(sk-[A-Za-z0-9_-]{8,})"))  # Kward's own rule.

Span = tuple[int, int]


def redact_tokens(text: str) -> str:
    """For a text that is not cut, and whose payload is not known."""
    for pattern in _TOKENS:
        text = pattern.sub(lambda found: found[0].removesuffix(found[1]) + REDACTED, text)
    return text


class Redactor:
    """Knows the values of one event and the host's secrets, and takes them out of a text."""

    def __init__(self, payloads: Iterable[object], secrets: Collection[str]) -> None:
        self._secrets = {spelling for secret in secrets for spelling in _spellings(secret)}
        values = {text for payload in payloads for text in _texts_in(payload)}
        self._values = self._secrets.union(*map(_spellings, values)) - {""}

    def message(self, text: str) -> str:
        """A hook's own words, cut to length, without any whole payload value or secret.

        Every value is looked for in the original text. So neither a replacement nor the cut can break a value in
        two and leave a half, whatever their order and length.
        """
        tokens = [found.span(1) for pattern in _TOKENS for found in pattern.finditer(text)]
        shown, at = "", 0
        for _ in range(_WINDOWS):
            end = min(at + TEXT_LENGTH, len(text))
            spans = [*self._occurrences(text, at, end), *(span for span in tokens if span[0] < end and span[1] > at)]
            for start, stop in sorted(spans):
                if start > at or not shown.endswith(REDACTED):
                    shown += text[at:start] + REDACTED
                at = max(at, stop)
            shown += text[at:end]
            at = max(at, end)
            if at == len(text) or len(shown) >= TEXT_LENGTH:
                break
        return shown[:TEXT_LENGTH]

    def quote(self, text: str) -> str:
        """An error's or a program's words. They may hold a cut or escaped value, so every shared word goes."""
        values = "\n".join(self._values).casefold()

        def hide_if_shared(word: re.Match[str]) -> str:
            return REDACTED if word[0].casefold() in values else word[0]

        text = re.sub(r"\\(u[0-9A-Fa-f]{4}|x[0-9A-Fa-f]{2}|[a-z])", " ", self.message(text))
        return re.sub(r"\[REDACTED\]|[^\W_]{3,}", hide_if_shared, text)

    def _occurrences(self, text: str, start: int, end: int) -> Iterator[Span]:
        """Each place where a value overlaps `text[start:end]`."""
        for value in self._values:
            size = len(value)
            at = text.find(value, max(start - size + 1, 0), end + size - 1)
            while at >= 0:
                counts = size > _SHORT_VALUE or value in self._secrets or _stands_alone(text, at, at + size)
                if counts:
                    yield at, at + size
                at = text.find(value, at + (size if counts else 1), end + size - 1)


def _stands_alone(text: str, start: int, stop: int) -> bool:
    """Whether this is a word of its own, and not punctuation or a part of a longer word."""
    is_word = any(char.isalnum() for char in text[start:stop])
    return is_word and not text[max(start - 1, 0) : start].isalnum() and not text[stop : stop + 1].isalnum()


def _spellings(value: str) -> tuple[str, ...]:
    """As it is, and as a hook gives it by `inspect`, `repr` or JSON."""
    if value.isascii() and value.isprintable() and not any(char in value for char in "\"'\\"):
        return (value,)
    return value, json.dumps(value)[1:-1], json.dumps(value, ensure_ascii=False)[1:-1], repr(value)[1:-1]


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
