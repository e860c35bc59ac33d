"""The base of a selector that a dialect writes itself, in place of a `match` with keys."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from kward_host.pipeline.event import Event
from kward_host.pipeline.selecting.selectors import Selector


class WordedSelector(Selector):
    """A subclass overrides `mismatch`, which returns the whole reason and not a key."""

    def __init__(self) -> None:
        super().__init__({})

    def explain(self, key: str, event: Event) -> str:
        return key


def matcher_mismatch(matcher: str, matches: Callable[[str], bool], subjects: Sequence[str | None]) -> str | None:
    """The reason, if the matcher fits none of an event's names. A subject of None means that matchers are ignored."""
    if any(subject is None or matches(subject) for subject in subjects):
        return None
    return f"its matcher is {matcher}, and the event has {subjects[0]}"
