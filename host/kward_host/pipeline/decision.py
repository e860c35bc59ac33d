"""What a hook answers, and the one rule for reading an answer from any kind of hook."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal, get_args

from kward_host.base.errors import Failure
from kward_host.base.values import EMPTY, freeze, to_list, to_text

DecisionName = Literal["allow", "deny", "ask", "modify", "warn", "retry", "defer"]
DECISIONS: tuple[DecisionName, ...] = get_args(DecisionName)
# When decisions add up, the strictest wins. The others, retry and defer, count as allow.
BY_STRICTNESS: tuple[DecisionName, ...] = ("allow", "warn", "modify", "ask", "deny")
EXCERPT = 200  # How many characters of a hook's reply a message quotes.


@dataclass(frozen=True)
class Decision:
    """What one hook says about an event. Make it with `ctx.deny(...)` and its kin, and return it."""

    decision: DecisionName
    message: str | None = None
    payload: Mapping[str, Any] | None = None
    metadata: Mapping[str, Any] | None = None
    context: Any = None
    _left_out: tuple[str, ...] = field(default=(), repr=False)  # Why parts of the metadata were not kept.
    # How to go on without a guard that failed. It is for the user: a model that reads it may well obey it.
    _hint: str | None = field(default=None, repr=False)


ALLOW = Decision("allow")


def message_for_the_user(decision: Decision) -> str | None:
    return f"{decision.message}\n{decision._hint}" if decision._hint else decision.message


def read_decision(value: Any) -> Decision:
    """The decision that a hook's value stands for. Raises Failure if it stands for none."""
    if value is None or value is ALLOW:
        return ALLOW
    if isinstance(value, Decision):
        value = vars(value)
    elif isinstance(value, str):
        value = {"decision": value}
    elif not isinstance(value, Mapping):
        raise invalid_decision(repr(value))
    if not value:
        return ALLOW
    word = value.get("decision")
    if word is None:
        raise Failure("Hook reply has no decision", note='add "decision": "allow", "deny" or another')
    if word not in DECISIONS:
        raise Failure("Unknown hook decision", to_text(word)[:EXCERPT], f"use {', '.join(DECISIONS)}")
    message = None if value.get("message") is None else to_text(value["message"])
    # Only a modify reads its payload, so that nothing else in a reply can spoil a deny.
    changes = _read_changes(value.get("payload")) if word == "modify" else None
    context = [text for text in map(to_text, to_list(value.get("context"))) if text]
    metadata, left_out = _read_metadata(value.get("metadata"))
    decision = Decision(word, message, changes, metadata or None, context or None, left_out)
    return ALLOW if decision == ALLOW else decision


def invalid_decision(shown: str) -> Failure:
    return Failure("Invalid hook decision", shown[:EXCERPT], "return nothing to allow, or a decision such as deny")


def _read_metadata(given: object) -> tuple[Mapping[str, Any], tuple[str, ...]]:
    """What JSON can hold of it, and a word on each part that it cannot. It never spoils the decision."""
    if given is None:
        return EMPTY, ()
    if not isinstance(given, Mapping):
        return EMPTY, ("its metadata is left out, because it is not an object",)
    kept, left_out = {}, []
    for key, value in given.items():
        try:
            kept.update(freeze({key: value}))
        except Exception:  # Converting a value may run its own code.
            name = to_text(key)[:EXCERPT]
            left_out.append(f"{name} in its metadata is left out, because JSON cannot hold that value")
    return kept, tuple(left_out)


def _read_changes(payload: Any) -> Mapping[str, Any]:
    if payload is None:
        return EMPTY
    if not isinstance(payload, Mapping):
        raise Failure("The payload of a modify must be an object")
    try:
        changes: Mapping[str, Any] = freeze(payload)
    except ValueError as error:
        raise Failure(f"The modification cannot be used: {error}") from None
    return changes


def read_json_decision(output: bytes, kind: str) -> Decision:
    """The decision in the output of a command or the body of an HTTP reply."""
    text = output.decode("utf-8-sig", errors="replace").strip()
    if not text:
        return ALLOW
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        raise Failure(f"{kind} hook returned invalid JSON", text[:EXCERPT], "reply with one decision only") from None
    if not isinstance(value, dict | str | None):
        raise invalid_decision(text)
    return read_decision(value)


def merge(payload: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Objects merge at every depth. Anything else is replaced."""
    merged = dict(payload)
    for key, new in changes.items():
        old = merged.get(key)
        merged[key] = merge(old, new) if isinstance(old, dict) and isinstance(new, dict) else new
    return merged
