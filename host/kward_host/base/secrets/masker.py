"""Take secrets out of a text, by their value."""

from __future__ import annotations

from collections.abc import Mapping


class Masker:
    """`values` maps each secret to its name, such as that of its variable."""

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = values

    def mask(self, text: str) -> str:
        """The text, with `[secret NAME]` in place of each secret."""
        for value in sorted(self._values, key=len, reverse=True):
            text = text.replace(value, f"[secret {self._values[value]}]")
        return text
