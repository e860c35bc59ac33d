"""What a Kairo Code action answered. All that is not plainly a decision is a failure."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kward_host.base.errors import Failure
from kward_host.base.values import freeze, to_text

REPLIES = '{"decision": "continue"} or {"decision": "block", "reason": "<why>"}'
_BLOCKS = ("block", "deny", "abort")
_PASSES = ("continue", "allow", "approve", "modify")
_NEW_INPUTS = {"updatedInput": "claude-code", "modifiedInput": "kairo"}  # With whose names each has.
_ASIDES = ("hookEventName", "additionalContext", "systemMessage", "suppressOutput")
_EXCERPT = 200


@dataclass(frozen=True)
class Reply:
    block: str | None = None
    new_input: Mapping[str, Any] | None = None
    names: str = "kairo"


def read_reply(text: str) -> Reply:
    """Raises Failure."""
    text = text.strip()
    if not text:
        return Reply()
    fields = _fields(text)
    if fields is None:
        raise _invalid(text, f"reply with {REPLIES}")
    words = [to_text(fields[key]).lower() for key in ("decision", "permissionDecision") if fields.get(key) is not None]
    flags = [fields[key] for key in ("continue", "ok") if key in fields]
    if any(word in _BLOCKS for word in words) or any(flag is False for flag in flags):
        return Reply(block=_reason(fields))
    if any(word not in _PASSES for word in words) or any(flag is not True for flag in flags):
        raise _invalid(text, "an action may only continue, block or modify")
    for key, names in _NEW_INPUTS.items():
        if isinstance(fields.get(key), dict):
            return Reply(new_input=fields[key], names=names)
        if fields.get(key) is not None:
            raise _invalid(text, f"{key} must be an object")
    if "modify" in words:
        raise _invalid(text, "a modify needs modifiedInput")
    if not (words or flags) and fields.keys() - _ASIDES:
        raise _invalid(text, f"it has no decision; reply with {REPLIES}")
    return Reply()


def blocking_reply(stdout: str, stderr: str) -> Reply:
    """After exit 2. Kairo Code takes the reason from stdout, and Claude Code from stderr."""
    fields = _fields(stdout)
    return Reply(block=_reason(fields or {}, stderr or ("" if fields else stdout.strip())))


def _fields(text: str) -> dict[str, Any] | None:
    try:
        fields = freeze(json.loads(text))
    except (ValueError, RecursionError):
        return None
    if not isinstance(fields, dict) or not isinstance(own := fields.get("hookSpecificOutput") or {}, dict):
        return None
    return {**own, **{key: value for key, value in fields.items() if key != "hookSpecificOutput"}}


def _reason(fields: Mapping[str, Any], otherwise: str = "") -> str:
    given = (to_text(fields.get(key)) for key in ("permissionDecisionReason", "reason", "stopReason"))
    return next(filter(None, given), otherwise or "A Kairo Code hook blocked this.")


def _invalid(text: str, note: str) -> Failure:
    return Failure("Invalid hook decision", text[:_EXCERPT], note)
