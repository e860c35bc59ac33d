"""Show a tab's transcript, and one turn as it streams."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import click

from kward_host.base.values import to_list, to_text
from kward_host.frontends.cli.output import one_line, safe, write

_SHOWN_MESSAGES = 20


def show_transcript(messages: Sequence[Mapping[str, Any]], assistant: str) -> None:
    if (earlier := len(messages) - _SHOWN_MESSAGES) > 0:
        write(click.style(f"({earlier} earlier messages)", dim=True))
    for message in messages[-_SHOWN_MESSAGES:]:
        speaker = {"user": "You", "assistant": assistant}.get(to_text(message.get("role")))
        if speaker and (text := _text_of(message)):
            write(_lead(speaker) + safe(text))


def _text_of(message: Mapping[str, Any]) -> str:
    parts = to_list(message.get("display_content") or message.get("content"))
    return " ".join(to_text(p.get("text", f"[{p.get('type')}]") if isinstance(p, dict) else p) for p in parts)


def _lead(speaker: str) -> str:
    return click.style(f"{one_line(speaker)}:", bold=True) + " "


class Stream:
    def __init__(self, assistant: str) -> None:
        self._assistant = assistant
        self._writing: str | None = None  # The kind of delta on the unfinished line.
        self._answered = False

    def show(self, kind: str, payload: Mapping[str, Any]) -> None:
        if kind in ("assistant_delta", "reasoning_delta"):
            self._delta(kind, safe(to_text(payload.get("delta"))))
            return
        self.end()
        if kind == "answer":
            self.end(to_text(payload.get("content")))
        elif kind in ("tool_call", "tool_result", "model_retry"):
            detail = payload.get("content") or payload.get("error") or _tool_name(payload.get("tool_call"))
            write(click.style(f"{kind.replace('_', ' ')}: {one_line(to_text(detail)[:200])}", dim=True))

    def end(self, answer: str | None = None) -> None:
        """`answer` is shown only if nothing of it was streamed."""
        if answer and not self._answered:
            self._delta("assistant_delta", safe(answer))
        if self._writing:
            write()
        self._writing = None

    def _delta(self, kind: str, text: str) -> None:
        answering = kind == "assistant_delta"
        if self._writing != kind:
            self.end()
            write(_lead(self._assistant) if answering else "", end="")
        write(text if answering else click.style(text, dim=True), end="")
        self._writing, self._answered = kind, self._answered or answering


def _tool_name(call: Any) -> Any:
    function = call.get("function") if isinstance(call, dict) else None
    return function.get("name") if isinstance(function, dict) else call
