"""The `regex` module, which is slow to import and so is loaded on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .errors import PatternError

if TYPE_CHECKING:
    from regex import Pattern


def compile_pattern(pattern: str) -> Pattern[str]:
    import regex

    try:
        return regex.compile(pattern, regex.VERSION1)
    except Exception as error:  # Its compiler raises more than regex.error.
        raise PatternError(f"the pattern cannot be compiled: {error}") from error


def quote(characters: str) -> str:
    """Spell characters so that they mean themselves, both inside a set and outside."""
    return "".join(c if c.isalnum() or not c.isascii() else f"\\x{ord(c):02x}" for c in characters)
