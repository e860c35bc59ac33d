"""The log's lines, in Kward's format. They are built from templates, since every event pays for them."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import cached_property

from kward_host.base.errors import Crash, Failure
from kward_host.pipeline.audit.fields import (
    caller_fields,
    event_fields,
    fields,
    hook_fields,
    key_fields,
    key_list,
    timestamp,
)
from kward_host.pipeline.audit.redaction import TEXT_LENGTH, Redactor
from kward_host.pipeline.decision import Decision, message_for_the_user
from kward_host.pipeline.dispatch import HookDecision, Stage, failure_decision
from kward_host.pipeline.outcome import combine, warnings_of

_OWN_TEXT_LENGTH = 5000
_ALLOWED = '"decision":"allow","modified_keys":[]'
_ALL_ALLOWED = '"decision":"allow","warnings":[],"messages":[]'


class CheckRecords:
    """Writes the records of one event, or of all the stages of one tool call."""

    def __init__(self, stages: Sequence[Stage], secrets: Collection[str]) -> None:
        self._stages = stages
        self._secrets = tuple(secrets)

    def lines(self, stage: Stage, policy: Decision | None, answer: str | None, ended_as: str | None) -> str:
        """One record for each hook that ran, and one for the result. That lists the rules which plainly allowed.

        `policy` is the permission policy's decision. `ended_as` replaces the decision of a call that gave no outcome.
        """
        event, secrets = stage.emitted, self._secrets
        start = (
            f'{{"timestamp":"{timestamp()}","event_id":"{event.id}",{event_fields(secrets, event.name, event.phase)}'
        )
        if stage is not self._stages[0]:
            start += f',"part_of":"{self._stages[0].event.id}"'
        keys = key_fields(secrets, *event.payload)
        decisions = []
        lines = []
        quiet = []
        for hook, seen, milliseconds, decided in stage.steps:
            if seen.payload is not event.payload:
                event, keys = seen, key_fields(secrets, *seen.payload)
            if hook.is_built_in and not decided:
                quiet.append(f'["{hook.id}",{milliseconds:.3f}]')
                continue
            said = _ALLOWED
            if decided:
                decision = self._redacted(decided)
                said = self._decision_fields(decided, decision)
                if decided.applied:
                    decisions.append(decision)
            who = hook_fields(hook.id, hook.source, hook in stage.chain.observed)
            lines.append(f'{start},"kind":"handler",{who},{said},"duration_ms":{milliseconds:.3f},{keys}}}\n')
        if policy:
            decisions.append(Decision(policy.decision, self._policy_message(policy)))
        if stage.event.payload is not event.payload:
            keys = key_fields(secrets, *stage.event.payload)
        is_plain = not (decisions or stage.disabled or ended_as)
        result = _ALL_ALLOWED if is_plain else _result_fields(stage, decisions, answer, ended_as)
        if quiet:
            result += f',"quiet":[{",".join(quiet)}]'
        session, frontend = str(event.session.get("id") or ""), str(event.frontend.get("name") or "")
        caller = caller_fields(secrets, session, str(event.workspace.get("root")), frontend)
        lines.append(f'{start},"kind":"result",{result},"handler_count":{len(stage.steps)},{keys},{caller}}}\n')
        return "".join(lines)

    @cached_property
    def _redactor(self) -> Redactor:
        """It knows every payload that a hook of any stage saw or proposed, since one hook can pass a value on."""
        payloads = []
        for stage in self._stages:
            payloads += [stage.emitted.payload, stage.event.payload]
            for _, seen, _, decided in stage.steps:
                payloads += [seen.payload, (decided and decided.decision.payload) or {}]
        return Redactor({id(payload): payload for payload in payloads}.values(), self._secrets)

    def _policy_message(self, policy: Decision) -> str:
        """It names the tool, which is no secret. A doubt in it may quote the arguments."""
        arguments = [event.payload.get("arguments") for event in (self._stages[0].emitted, self._stages[0].event)]
        return Redactor(arguments, self._secrets).message(policy.message or "")

    def _redacted(self, decided: HookDecision) -> Decision:
        message = decided.decision.message
        if decided.failure:
            reason = self._redacted_failure(decided.failure)
            failed = failure_decision(decided.hook, decided.decision.decision, reason)
            message = str(message_for_the_user(failed))[:TEXT_LENGTH]
        elif message and decided.hook.is_built_in:  # A rule words its message so that it can be logged.
            message = Redactor((), self._secrets).message(message, _OWN_TEXT_LENGTH)
        elif message:
            message = self._redactor.message(message)
        return Decision(decided.decision.decision, message)

    def _redacted_failure(self, failure: Failure) -> str:
        redactor = self._redactor
        quote = "" if isinstance(failure, Crash) else redactor.quote(failure.quote)
        cause, note = redactor.message(failure.cause), redactor.message(failure.note)
        return str(Failure(cause, quote, note, failure.path, failure.line))

    def _decision_fields(self, decided: HookDecision, decision: Decision) -> str:
        return fields(
            {
                "decision": decision.decision,
                "message": decision.message,
                "modified_keys": key_list(self._secrets, decided.decision.payload or ()),
                "failed": True if decided.failure else None,
            }
        )


def switch_line(kind: str, target: str, until: float | None) -> str:
    """The record of `hooks disable` or `hooks enable`."""
    record = {
        "timestamp": timestamp(),
        "kind": kind,
        "hook_id": target[:TEXT_LENGTH],
        "until": until and timestamp(until),
    }
    return f"{{{fields(record)}}}\n"


def _result_fields(stage: Stage, decisions: list[Decision], answer: str | None, ended_as: str | None) -> str:
    combined = combine(decisions)
    return fields(
        {
            "decision": ended_as or combined.decision,
            "message": combined.message,
            "warnings": warnings_of(decisions),
            "messages": [each.message for each in decisions if each.message and each.decision != "warn"],
            "answer": answer if combined.decision == "ask" else None,
            "disabled": [hook.id for hook in stage.disabled] or None,
        }
    )
