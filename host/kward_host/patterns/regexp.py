"""Ruby's `Regexp#match?`, under a time limit."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from .engine import compile_pattern
from .errors import PatternError
from .parser import translate, with_exact_boundaries

if TYPE_CHECKING:
    from regex import Pattern

PATTERN_SECONDS = 1.0
_PREFILTER_SECONDS = 0.01


class Regexp:
    """A pattern that matches as Ruby's `Regexp` does, under a deadline."""

    def __init__(self, source: str) -> None:
        translated = translate(source)
        self.source = source
        self._needles = translated.needles
        self._for_ascii = compile_pattern(translated.pattern)

    @cached_property
    def _for_unicode(self) -> Pattern[str]:
        return compile_pattern(with_exact_boundaries(self._for_ascii.pattern))

    def search(self, text: str) -> bool:
        if self._needles:
            folded = text.casefold()
            for needle in self._needles:
                if needle in folded:
                    break
            else:
                return False
        return self._run(text, PATTERN_SECONDS)

    def _run(self, text: str, seconds: float) -> bool:
        compiled = self._for_ascii if text.isascii() else self._for_unicode
        try:
            return compiled.search(text, timeout=seconds) is not None
        except TimeoutError:
            raise PatternError(f"the search took more than {seconds:g} s") from None
        except (MemoryError, RuntimeError) as error:
            raise PatternError(f"the search failed: {error!r}") from error


def any_of(patterns: Sequence[Regexp]) -> Callable[[str], bool]:
    """A quick test that is False only if none of the patterns matches. It never raises."""
    needles = tuple({needle for pattern in patterns for needle in pattern._needles})
    others = [pattern for pattern in patterns if not pattern._needles]

    def may_match(text: str) -> bool:
        folded = text.casefold()
        for needle in needles:
            if needle in folded:
                return True
        try:
            for pattern in others:
                if pattern._run(text, _PREFILTER_SECONDS):
                    return True
        except PatternError:
            return True
        return False

    return may_match
