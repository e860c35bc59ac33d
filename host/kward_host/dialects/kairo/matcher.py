"""Kairo Code's matchers: `|`, `*` and `?` over the whole target, in the same case."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from kward_host.dialects.claude.events import subject, tool_meant, tool_name
from kward_host.pipeline.event import Event
from kward_host.pipeline.selectors import Selector

MATCHER_LENGTH = 1024


class Matcher(Selector):
    def __init__(self, event: str, source: object) -> None:
        """Raises ValueError."""
        if not isinstance(source, str | None) or len(source or "") > MATCHER_LENGTH:
            raise ValueError(
                f'its "matcher" must be one text of at most {MATCHER_LENGTH} characters, as in "Bash|Edit".'
            )
        super().__init__({})
        self.source = (source or "").strip()
        self._event = event
        self._words = [word.strip() for word in (self.source or "*").split("|")]

    def matches(self, target: str) -> bool:
        return any(_fits(target, word) for word in self._words)

    def mismatch(self, event: Event) -> str | None:
        seen = subject(self._event, event)
        if seen is None or self.matches(seen):
            return None
        if event.name.startswith("tool_call") and self.matches(tool_name(event, "kairo")):
            return None
        return f"its matcher is {self.source}, and the event has {seen}"

    def explain(self, key: str, event: Event) -> str:
        return key

    def doubts(self) -> Iterator[str]:
        """Why some part may never match."""
        for word in self._words:
            if re.search(r"\.[*?]|[][()^$+\\,]", word):
                yield f"its matcher {word} is no regular expression or list: only |, * and ? are special."
            elif "Tool" in self._event and (meant := tool_meant(word, "claude-code", "kairo")):
                yield f"its matcher {word} names no tool, since names must be exact. Did you mean {meant}?"


def _fits(target: str, word: str) -> bool:
    return fnmatchcase(target, word.replace("[", "[[]"))
