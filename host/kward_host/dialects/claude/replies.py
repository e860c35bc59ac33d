"""The one reader of a reply in Claude Code's format. A `ReplyFormat` is the table of one dialect's keys."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from kward_host.base.values import freeze, to_text
from kward_host.dialects.replies import JsonReply, invalid_reply
from kward_host.handlers.output import HookOutput

BLOCKING_EXIT = 2
_OWN = "hookSpecificOutput"

# `halt` ends the agent's work, and `defer` holds a call back for a program that resumes the session later.
Verdict = Literal["allow", "modify", "ask", "defer", "block", "halt"]
REFUSALS: frozenset[Verdict] = frozenset({"defer", "block", "halt"})


@dataclass(frozen=True)
class ReplyFormat:
    """The keys that a dialect knows. One inside `hookSpecificOutput` is written `hookSpecificOutput.key`."""

    verdicts: Mapping[str, Mapping[str | bool, Verdict]]  # By key, what each value means.
    reasons: Sequence[str]  # The keys for a reason. The first that is present counts.
    new_inputs: Sequence[str]
    others: Collection[str]  # The dialect's hook obeys these, or they make no difference.
    expected: str  # What an error tells the author to write.
    is_loose: bool = False  # Whether keys count at either level, and values in any case.

    @property
    def keys(self) -> list[str]:
        return [*self.verdicts, *self.reasons, *self.new_inputs, *self.others]


@dataclass(frozen=True)
class Reply:
    """What one run of a hook said."""

    verdicts: frozenset[Verdict] = frozenset()
    reason: str = ""
    new_input: Mapping[str, Any] | None = None
    new_input_key: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict)  # The keys of the format that it has.
    plain_text: str = ""  # Its output, if that is no JSON object.
    notes: Sequence[str] = ()  # A sentence for each part that was not read.

    @property
    def refuses(self) -> bool:
        return not REFUSALS.isdisjoint(self.verdicts)


def read_reply(output: HookOutput, known: ReplyFormat) -> Reply:
    """JSON counts with every exit status, and nothing lifts the block of exit 2. Raises Failure.

    A refusal is obeyed whatever else is wrong with the reply.
    """
    parsed = JsonReply.parse(output.text)
    if parsed is None:
        return _read_text(output)
    pairs = list(_flattened(parsed.fields, known.is_loose))
    fields = {key: value for key, value in pairs if key in known.keys}
    unread = {key: value for key, value in pairs if key not in fields}
    notes = parsed.notes(unread, known.keys)
    meanings = [_meaning(known, key, value) for key, value in pairs if key in known.verdicts and value is not None]
    verdicts = frozenset(filter(None, meanings))
    reason = next((to_text(fields[key]) for key in known.reasons if fields.get(key)), "")
    if output.status == BLOCKING_EXIT and REFUSALS.isdisjoint(verdicts):
        reason = (output.stderr or reason) if verdicts else (reason or output.stderr)
    if output.status == BLOCKING_EXIT:
        verdicts |= {"block"}
    if not REFUSALS.isdisjoint(verdicts):
        return Reply(verdicts, reason or output.stderr, fields=fields, notes=notes)
    if None in meanings:
        raise invalid_reply(output.text, known.expected)
    if "ask" not in verdicts:
        parsed.check_for_a_hidden_refusal(unread)
    key = next((key for key in known.new_inputs if fields.get(key) is not None), "")
    new_input = _frozen_input(key, fields[key], output.text) if key else None
    return Reply(verdicts, reason, new_input, key, fields, notes=notes)


def _read_text(output: HookOutput) -> Reply:
    if output.status == BLOCKING_EXIT:
        return Reply(frozenset({"block"}), output.stderr or output.text)
    output.check_status()
    if output.text.startswith("{"):  # It may be a refusal that was cut short.
        raise invalid_reply(output.text, "it is not one whole JSON object")
    return Reply(plain_text=output.text)


def _flattened(fields: Mapping[str, Any], is_loose: bool) -> Iterator[tuple[str, Any]]:
    for key, value in fields.items():
        if key == _OWN and isinstance(value, dict):
            yield from ((inner if is_loose else f"{_OWN}.{inner}", value[inner]) for inner in value)
        elif key != _OWN or value is not None:
            yield key, value


def _meaning(known: ReplyFormat, key: str, value: object) -> Verdict | None:
    if isinstance(value, str):
        return known.verdicts[key].get(value.lower() if known.is_loose else value)
    return known.verdicts[key].get(value) if isinstance(value, bool) else None


def _frozen_input(key: str, value: object, text: str) -> Mapping[str, Any]:
    if not isinstance(value, dict):
        raise invalid_reply(text, f"{key} must be an object")
    try:
        frozen: Mapping[str, Any] = freeze(value)
    except ValueError as error:
        raise invalid_reply(text, f"{key} cannot be used: {error}") from None
    return frozen
