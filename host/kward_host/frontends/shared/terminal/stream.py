"""Show a transcript, and one turn as it streams."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import click

from kward_host.agent.texts import function_of, text_of
from kward_host.base.values import to_text
from kward_host.frontends.shared.terminal.output import write, write_foreign
from kward_host.frontends.shared.terminal.text import one_line, safe

_SHOWN_MESSAGES = 20
_DETAIL_LENGTH = 200


def show_transcript(messages: Sequence[Mapping[str, Any]], assistant: str) -> None:
    earlier = len(messages) - _SHOWN_MESSAGES
    if earlier > 0:
        write(click.style(f"({earlier} earlier messages)", dim=True))
    speakers = {"user": "You", "assistant": assistant, "compactionSummary": "Summary"}
    for message in messages[-_SHOWN_MESSAGES:]:
        speaker = speakers.get(to_text(message.get("role")))
        if speaker and (text := text_of(message)):
            write(_lead(speaker) + safe(text))


def _lead(speaker: str) -> str:
    return click.style(f"{one_line(speaker)}:", bold=True) + " "


class Stream:
    """With no name for the assistant, stdout gets its bare words, and the rest goes to stderr."""

    def __init__(self, assistant: str | None) -> None:
        self._assistant = assistant
        self._writing: str | None = None  # The kind of delta on the unfinished line.
        self._answered = False  # Whether the latest message has been shown.

    def show(self, kind: str, payload: Mapping[str, Any]) -> None:
        if kind in ("assistant_delta", "reasoning_delta"):
            self._delta(kind, to_text(payload.get("delta")))
        elif kind == "answer":
            self.end(to_text(payload.get("content")))
        else:
            self.end()
        if kind == "turn_steered":
            self._aside(f"steering: {one_line(to_text(payload.get('input')))}\n")
        if kind in ("tool_call", "tool_result", "model_retry"):
            detail = None if kind == "tool_call" else payload.get("content") or payload.get("error")
            detail = detail or " ".join(map(to_text, function_of(payload.get("tool_call"))))
            self._aside(f"{kind.replace('_', ' ')}: {one_line(to_text(detail).strip()[:_DETAIL_LENGTH])}\n")
        if kind in ("tool_call", "steering_applied"):
            self._answered = False

    def end(self, answer: str | None = None) -> None:
        """`answer` is shown only if nothing of it was streamed."""
        if answer and not self._answered:
            self._delta("assistant_delta", answer)
        if self._writing:
            write(to_stderr=self._writing != "assistant_delta" and self._assistant is None)
        self._writing = None

    def _delta(self, kind: str, text: str) -> None:
        answering = kind == "assistant_delta"
        if self._writing != kind:
            self.end()
            write(_lead(self._assistant) if answering and self._assistant else "", end="")
        if answering:
            write_foreign(text, end="")
        else:
            self._aside(safe(text))
        self._writing, self._answered = kind, self._answered or answering

    def _aside(self, text: str) -> None:
        line = text.removesuffix("\n")
        write(click.style(line, dim=True), to_stderr=self._assistant is None, end=text[len(line) :])
