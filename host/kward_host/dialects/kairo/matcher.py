"""Kairo Code's matchers: `|`, `*` and `?` over the whole target, in the same case."""

from __future__ import annotations

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from kward_host.dialects.claude.events import is_about_a_tool, matcher_subject
from kward_host.dialects.claude.tools import CLAUDE_TOOLS, ToolNames
from kward_host.dialects.kairo.events import KAIRO_TOOLS
from kward_host.dialects.worded_selector import WordedSelector, matcher_mismatch
from kward_host.pipeline.event import Event

MATCHER_LENGTH = 1024
_BOTH_NAMES = ToolNames([*CLAUDE_TOOLS.counterparts, *KAIRO_TOOLS.counterparts])


class Matcher(WordedSelector):
    """The selector of one action. A tool matches by Claude Code's name or by Kairo Code's."""

    def __init__(self, event: str, source: object) -> None:
        """Raises ValueError."""
        if not isinstance(source, str | None) or len(source or "") > MATCHER_LENGTH:
            raise ValueError(
                f'its "matcher" must be one text of at most {MATCHER_LENGTH} characters, as in "Bash|Edit".'
            )
        super().__init__()
        self.source = (source or "").strip()
        self._event = event
        self._words = [word.strip() for word in (self.source or "*").split("|")]

    def matches(self, target: str) -> bool:
        return any(_fits(target, word) for word in self._words)

    def mismatch(self, event: Event) -> str | None:
        subjects: list[str | None] = [matcher_subject(self._event, event)]
        if is_about_a_tool(event.name):
            subjects = [*CLAUDE_TOOLS.spellings(event), KAIRO_TOOLS.name(event)]
        return matcher_mismatch(self.source, self.matches, subjects)

    def doubts(self) -> Iterator[str]:
        """A sentence for each part of the matcher that may never match."""
        for word in self._words:
            meant = _BOTH_NAMES.meant(word) if "Tool" in self._event else None
            if re.search(r"\.[*?]|[][()^$+\\,]", word):
                yield f"its matcher {word} is no regular expression or list: only |, * and ? are special."
            elif meant:
                yield f"its matcher {word} names no tool, since names must be exact. Did you mean {meant}?"


def _fits(target: str, word: str) -> bool:
    return fnmatchcase(target, word.replace("[", "[[]"))
