"""Plugins' status segments, tidied and fitted to a width."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, get_args

from kward_host.base.text_width import text_width
from kward_host.plugins.records import StatusSource

Priority = Literal["low", "normal", "high"]
PRIORITIES: tuple[Priority, ...] = get_args(Priority)
_SEPARATOR = " · "


@dataclass(frozen=True)
class Segment:
    """What one plugin shows in the status line."""

    id: str
    text: str
    tooltip: str | None
    priority: str


@dataclass(frozen=True)
class Status:
    """The status line, and the segments that fitted in it."""

    text: str
    segments: list[Segment]


def segment_of(source: StatusSource, reply: Any) -> Segment | None:
    parts = reply if isinstance(reply, dict) else {"text": reply}
    text, tooltip = (" ".join((parts.get(key) or "").split()) for key in ("text", "tooltip"))
    return Segment(source.id, text, tooltip or None, source.priority) if text else None


def fit(segments: Sequence[Segment], width: int | None) -> Status:
    """Drop the last segment of the lowest priority while the text is too wide. The frontend cuts the one left."""
    kept = list(segments)
    while width is not None and len(kept) > 1 and text_width(_joined(kept)) > width:
        kept.remove(min(reversed(kept), key=lambda segment: PRIORITIES.index(segment.priority)))
    return Status(_joined(kept), kept)


def _joined(segments: Sequence[Segment]) -> str:
    return _SEPARATOR.join(segment.text for segment in segments)
