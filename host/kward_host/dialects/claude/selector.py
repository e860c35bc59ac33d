"""Which events a Claude Code hook is for: by its source, its matcher and its `if`."""

from __future__ import annotations

import re
from collections.abc import Iterator

from kward_host.base.values import to_text
from kward_host.dialects.claude.conditions import Condition
from kward_host.dialects.claude.events import is_about_a_tool, matcher_subject
from kward_host.dialects.claude.sources import ClaudeSource
from kward_host.dialects.claude.tools import CLAUDE_TOOLS
from kward_host.dialects.worded_selector import WordedSelector, matcher_mismatch
from kward_host.patterns import PatternError, Regexp
from kward_host.pipeline.event import Event


class Matcher:
    """A list of exact names if it has only plain characters, and else a regular expression. Raises ValueError."""

    def __init__(self, source: object) -> None:
        if not isinstance(source, str | None):
            raise ValueError('its "matcher" must be one text, as in "Bash|Edit".')
        self.source = (source or "").strip()
        self._words = [word.strip() for word in re.split("[|,]", self.source)]
        self._is_plain = self.source == "*" or re.fullmatch(r"[\w|, -]*", self.source) is not None
        try:
            self._pattern = None if self._is_plain else Regexp(self.source)
        except PatternError as error:
            raise ValueError(f"its matcher {self.source} cannot be used: {error}") from None

    def matches(self, subject: str) -> bool:
        if self._pattern:
            return bool(self._pattern.search(subject))
        return self.source in ("", "*") or subject in self._words

    def doubts_about_tools(self) -> Iterator[str]:
        """A sentence for each part of the matcher that may match no tool."""
        meant = " and ".join(filter(None, map(CLAUDE_TOOLS.meant, self._words)))
        if meant:
            yield f"it has the matcher {self.source}, and tool names must be exact. Did you mean {meant}?"
        for word in self._words:
            if re.fullmatch(r"[A-Z]\w+\([^|]*[ :*/][^|]*\)", word):
                yield f'its matcher {word} is a permission rule, and a matcher sees only a tool\'s name. Use "if".'
            elif self._is_plain and " " in word:
                yield f"its matcher {word} names no tool. Separate names with |."
            elif self._is_plain and word.startswith("mcp__") and word.count("__") == 1:
                yield f"its matcher {word} names a server and no tool. Write {word}__.*"


class SourceSelector(WordedSelector):
    """Matches each event for which the hooks of a source are ours to run."""

    def __init__(self, source: ClaudeSource, hooks_above: bool) -> None:
        super().__init__()
        self._source = source
        self._hooks_above = hooks_above

    def mismatch(self, event: Event) -> str | None:
        root, project = to_text(event.workspace.get("root")), self._source.project
        if project and root != str(project) and not (self._hooks_above and root.startswith(f"{project}/")):
            return f"it belongs to {project}"
        return "Claude Code runs it itself" if self._source.is_run_by_the_caller(event) else None


class ClaudeSelector(SourceSelector):
    """The selector of one hook."""

    def __init__(
        self, event: str, source: ClaudeSource, matcher: Matcher, condition: Condition | None, hooks_above: bool
    ) -> None:
        super().__init__(source, hooks_above)
        self._event = event
        self._matcher = matcher
        self._condition = condition

    def mismatch(self, event: Event) -> str | None:
        if reason := super().mismatch(event):
            return reason
        folder = str(self._source.project or to_text(event.workspace.get("root")))
        about_a_tool = is_about_a_tool(event.name)
        subjects = CLAUDE_TOOLS.spellings(event) if about_a_tool else [matcher_subject(self._event, event)]
        reason = matcher_mismatch(self._matcher.source, self._matcher.matches, subjects)
        if reason:
            return reason
        if self._condition and not (about_a_tool and self._condition.holds(event, folder)):
            return f"it runs only if {self._condition.source}"
        return None
