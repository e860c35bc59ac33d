"""Keep secrets and payload values out of texts that are logged."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from typing import Any

REDACTED = "[REDACTED]"
TEXT_LENGTH = 500
_SHORTEST_VALUE = 4  # Shorter values, such as `ls`, turn up by chance in ordinary words.


def redact(text: str) -> str:
    """Kward's own rule."""
    text = re.sub(r"""(?i)Bearer\s+[^\s"']+""", f"Bearer {REDACTED}", text)
    return re.sub(r"sk-[A-Za-z0-9_-]{8,}", REDACTED, text)


class Redactor:
    """Knows the values of one event and the host's secrets, and takes them out of a text."""

    def __init__(self, payloads: list[Any], secrets: Collection[str]) -> None:
        self._values = {*_texts_in(payloads), *secrets}

    def message(self, text: str) -> str:
        """A hook's own words, without any whole payload value or secret."""
        # A value that starts before the cut is found whole, however long it is.
        found = [v for v in self._values if len(v) >= _SHORTEST_VALUE and v in text[: len(v) + 8 * TEXT_LENGTH]]
        for value in sorted(found, key=len, reverse=True):
            text = text.replace(value, REDACTED)
        return redact(text[: 8 * TEXT_LENGTH])[:TEXT_LENGTH]

    def quote(self, text: str) -> str:
        """An error's or a program's words. They may hold a cut or escaped value, so every shared word goes."""
        values = "\n".join(self._values).casefold()
        text = re.sub(r"\\(u[0-9A-Fa-f]{4}|x[0-9A-Fa-f]{2}|[a-z])", " ", self.message(text))
        return re.sub(
            r"\[REDACTED\]|[^\W_]{3,}", lambda word: REDACTED if word[0].casefold() in values else word[0], text
        )


def _texts_in(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    elif value is not None and not isinstance(value, bool):
        yield str(value)
