"""What every dialect needs in order to read a reply without passing over a part of it in silence."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from kward_host.base.errors import Diagnostic, Failure
from kward_host.base.spelling import suggest
from kward_host.handlers.output import compact_json, looks_like_a_refusal
from kward_host.pipeline.decision import EXCERPT
from kward_host.pipeline.scope import Scope

_NOTES_FOR_ONE_HOOK = 20


def invalid_reply(text: str, note: str) -> Failure:
    """The failure of a hook whose reply is no decision. `note` says what to write."""
    return Failure("Invalid hook decision", text[:EXCERPT], note)


@dataclass(frozen=True)
class JsonReply:
    """A reply that is one JSON object. As everywhere, a repeated key has its last value."""

    text: str
    fields: Mapping[str, Any]
    repeated: Collection[str]

    @classmethod
    def parse(cls, text: str) -> JsonReply | None:
        """None if the text is anything else."""
        repeated: list[str] = []

        def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
            fields = dict(pairs)
            if len(fields) < len(pairs):
                repeated.extend(key for key, count in Counter(key for key, _ in pairs).items() if count > 1)
            return fields

        try:
            fields = json.loads(text, object_pairs_hook=build) if text.startswith("{") else None
        except (ValueError, RecursionError):
            return None
        return None if fields is None else cls(text, fields, repeated)

    def fields_besides(self, known: Collection[str]) -> dict[str, Any]:
        return {key: value for key, value in self.fields.items() if key not in known}

    def check_for_a_hidden_refusal(self, unread: Mapping[str, Any]) -> None:
        """For a reply that stops nothing. Raises Failure if a refusal hides in a repeated key, or an unread one."""
        excerpt = self.text[:EXCERPT]
        if self.repeated and looks_like_a_refusal(self.text):
            raise Failure("A repeated key hides a refusal", excerpt, "give each key once")
        for key, value in unread.items():
            if looks_like_a_refusal(compact_json({key.rpartition(".")[2]: value})):
                raise Failure("A refusal stands under a key that is not read", excerpt, "use this hook's own format")

    def notes(self, unread: Iterable[str], known: Collection[str]) -> list[str]:
        """A sentence for each repeated key, and each that is not read."""
        return [
            *(f"its reply repeats the key {key[:EXCERPT]}, so only the last value counts." for key in self.repeated),
            *(f"its reply has the key {key[:EXCERPT]}, which is not read.{suggest(key, known)}" for key in unread),
        ]


@dataclass(frozen=True)
class ReplyNotes:
    """Reports what was not obeyed in one hook's replies, each thing once. It lives as long as the hook."""

    hook_id: str
    path: str
    line: int | None
    _reported: set[str] = field(default_factory=set, init=False)

    def report(self, notes: Iterable[str], scope: Scope) -> None:
        for note in notes:
            if note not in self._reported and len(self._reported) < _NOTES_FOR_ONE_HOOK:
                self._reported.add(note)
                scope.report(Diagnostic(f"hook {self.hook_id}: {note}", self.path, self.line))
