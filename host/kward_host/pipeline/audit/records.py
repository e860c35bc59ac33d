"""The log's lines, in Kward's format. They are built from templates, since every event pays for them."""

from __future__ import annotations

import json
import time
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any

from kward_host.base.errors import Crash
from kward_host.pipeline.audit.redaction import TEXT_LENGTH, Redactor, redact
from kward_host.pipeline.decision import Decision
from kward_host.pipeline.dispatch import HookDecision, Stage, failure_decision
from kward_host.pipeline.outcome import combine, warnings_of

_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_ALLOWED = '"decision":"allow","modified_keys":[]'
_ALL_ALLOWED = '"decision":"allow","warnings":[],"messages":[]'


def event_lines(
    stage: Stage, secrets: Collection[str], policy: Decision | None, answer: str | None, cancelled: bool
) -> str:
    """One record for each hook that ran and one for the result. `policy` is the permission policy's decision."""
    event = stage.emitted
    start = f'{{"timestamp":"{_timestamp()}","event_id":"{event.id}",{_about(event.name, event.phase)}'
    keys = _keys(tuple(event.payload))
    redactor = None
    decisions = []
    lines = []
    for hook, seen, milliseconds, decided in stage.steps:
        if seen is not event:
            event, keys = seen, _keys(tuple(seen.payload))
        said = _ALLOWED
        if decided:
            redactor = redactor or _redactor(stage, secrets)
            decision = _redacted(decided, redactor)
            decisions += [decision] if decided.applied else []
            said = _decision_fields(decided, decision)
        who = _who(hook.id, hook.source, hook.id in stage.chain.observed)
        lines.append(f'{start},"kind":"handler",{who},{said},"duration_ms":{milliseconds:.3f},{keys}}}\n')
    if policy:
        decisions.append(policy)
    if stage.event is not event:
        keys = _keys(tuple(stage.event.payload))
    result = _result(stage, decisions, answer, cancelled) if decisions or stage.disabled or cancelled else _ALL_ALLOWED
    where = _where(
        str(event.session.get("id") or ""), str(event.workspace.get("root")), str(event.frontend.get("name") or "")
    )
    lines.append(f'{start},"kind":"result",{result},"handler_count":{len(stage.steps)},{keys},{where}}}\n')
    return "".join(lines)


def switch_line(kind: str, target: str, until: float | None) -> str:
    """The record of `hooks disable` or `hooks enable`."""
    fields = {"timestamp": _timestamp(), "kind": kind, "hook_id": target, "until": until and _timestamp(until)}
    return f"{{{_fields(fields)}}}\n"


def _redactor(stage: Stage, secrets: Collection[str]) -> Redactor:
    events = {id(event): event for event in (stage.event, *(step[1] for step in stage.steps))}
    changes = [step[3].decision.payload for step in stage.steps if step[3]]
    return Redactor([*(event.payload for event in events.values()), *changes], secrets)


def _redacted(decided: HookDecision, redactor: Redactor) -> Decision:
    message = decided.decision.message
    if decided.failure:
        quote = "" if isinstance(decided.failure, Crash) else redactor.quote(decided.failure.quote)
        message = redact(str(failure_decision(decided.hook, decided.failure.render(quote)).message))[:TEXT_LENGTH]
    elif message:
        message = redactor.message(message)
    return Decision(decided.decision.decision, message)


def _decision_fields(decided: HookDecision, decision: Decision) -> str:
    return _fields(
        {
            "decision": decision.decision,
            "message": decision.message,
            "modified_keys": sorted(decided.decision.payload or ()),
            "failed": True if decided.failure else None,
        }
    )


def _result(stage: Stage, decisions: list[Decision], answer: str | None, cancelled: bool) -> str:
    combined = combine(decisions)
    return _fields(
        {
            "decision": "cancelled" if cancelled else combined.decision,
            "message": combined.message,
            "warnings": warnings_of(decisions),
            "messages": [each.message for each in decisions if each.message and each.decision != "warn"],
            "answer": answer if combined.decision == "ask" else None,
            "disabled": [hook.id for hook in stage.disabled] or None,
        }
    )


def _fields(fields: Mapping[str, Any]) -> str:
    return _encode({key: value for key, value in fields.items() if value is not None})[1:-1]


@lru_cache(256)
def _about(event: str, phase: str) -> str:
    return _fields({"event": event, "phase": phase})


@lru_cache(4096)
def _who(hook_id: str, source: str, observed: bool) -> str:
    return _fields({"hook_id": hook_id, "source": source, "observed": observed or None})


@lru_cache(256)
def _keys(keys: tuple[str, ...]) -> str:
    return _fields({"payload_keys": sorted(keys)})


@lru_cache(1024)
def _where(session: str, workspace: str, frontend: str) -> str:
    return _fields({"session": session or None, "workspace": workspace, "frontend": frontend or None})


def _timestamp(at: float | None = None) -> str:
    milliseconds = str(time.time_ns() // 1_000_000 if at is None else int(at * 1000))
    return f"{_whole_second(milliseconds[:-3])}.{milliseconds[-3:]}Z"


@lru_cache(1)
def _whole_second(seconds: str) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(int(seconds)))
