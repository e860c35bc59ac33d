"""Take secrets out of a text, by their value and by their shape."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping

from kward_host.base.secrets import private_keys, shapes
from kward_host.base.secrets.finding import Finding
from kward_host.base.secrets.values import Values

REDACTED = "[REDACTED]"
_MASK = re.compile(r"\[REDACTED\]|\[secret ([^\]\n]{1,200})\]")
_LONGEST_MASK = 210


class Masker:
    """`values` maps each secret to its name, such as that of its variable.

    Making one costs more than using it, so keep it. Any thread may use it.
    """

    def __init__(self, values: Mapping[str, str]) -> None:
        self._values = Values(values)
        self._names = {*values.values(), *shapes.NAMES, private_keys.NAME}

    def mask(self, text: str) -> str:
        """The text, with `[secret NAME]` in place of each secret."""
        return replaced(text, self.find(text), lambda found: f"[secret {found.name}]")

    def find(self, text: str, *, loosely: bool = False) -> list[Finding]:
        """In order, and apart. All are found in the original, so no replacement can leave half of another secret."""
        every = [*self._values.find(text), *private_keys.find_private_keys(text)]
        every += shapes.find_shapes(text, loosely=loosely)
        merged: list[Finding] = []
        for found in sorted(every, key=lambda each: (each.start, -each.end)):  # In a tie, a value's name wins.
            if merged and found.start < merged[-1].end:
                last = merged[-1]
                public = min(last.public, found.start + found.public - last.start)
                merged[-1] = Finding(last.start, max(last.end, found.end), last.name, public)
            elif not self._is_in_a_mask(found, text):
                merged.append(found)
        return merged

    def _is_in_a_mask(self, found: Finding, text: str) -> bool:
        """Only a name of ours counts, or any text could shelter a secret by looking like a mask."""
        bracket = text.rfind("[", max(found.start - _LONGEST_MASK, 0), found.start + 1)
        mask = _MASK.match(text, bracket) if bracket >= 0 else None
        return mask is not None and found.end <= mask.end() and (mask[1] is None or mask[1] in self._names)


def replaced(text: str, findings: Iterable[Finding], replacement: Callable[[Finding], str]) -> str:
    parts: list[str] = []
    at = 0
    for found in findings:
        parts += (text[at : found.start], replacement(found))
        at = found.end
    return "".join([*parts, text[at:]])
