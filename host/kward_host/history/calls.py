"""The audit log's records, gathered into calls. Another program may have written them, so no field is relied on."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from kward_host.base.clock import time_in
from kward_host.base.values import to_list, to_text
from kward_host.pipeline.catalog import Catalog
from kward_host.pipeline.decision import BY_STRICTNESS

Record = Mapping[str, Any]

POLICY, HOST = "permissions", "kward-host"  # They decide too, and stand where a hook's id would.
FIGURES = ("runs", "denies", "asks", "approved", "observed", "failures")
SAY = "say"  # Beside the figures: the hook did more than allow, or was off.
_APPROVED_LATER = "approved afterwards"  # By a code, after this call was denied.
_APPROVALS = ("approve", "approval_used")
_REFUSING_ANSWERS = ("declined", "nobody to ask")


class Run(NamedTuple):
    """One run of one hook."""

    hook: str
    event: str
    decision: str
    milliseconds: float
    message: str = ""
    failed: bool = False
    observed: bool = False


class Message(NamedTuple):
    hook: str
    text: str


@dataclass(frozen=True)
class Row:
    """One call, with the decision that its caller got."""

    id: str
    time: datetime
    event: str
    decision: str
    hook: str  # The one that decided. Empty if none did.
    answer: str  # What became of an ask.
    refused: bool  # The host denied or rejected it, and no hook did.
    messages: list[Message]
    unguarded: list[str]  # For a call that went ahead: each hook that could have stopped it, and why it did not.
    disabled: list[str]
    runs: list[Run]
    frontend: str
    session: str
    workspace: str

    def to_dict(self) -> dict[str, Any]:
        lists = {"messages": [each._asdict() for each in self.messages], "runs": [each._asdict() for each in self.runs]}
        return vars(self) | lists | {"time": self.time.isoformat(timespec="milliseconds")}


def call_id(record: Record) -> str:
    """A tool call's later stages name its first, whose id is the one that the caller knows."""
    return to_text(record.get("part_of") or record.get("event_id"))


def continues(call: list[Record], record: Record) -> bool:
    """Whether the record belongs to this call, which has its id. A caller may give one id to many calls."""
    results = [each for each in call if each.get("kind") == "result"]
    if not call_id(record) or record.get("kind") in _APPROVALS:
        return bool(call_id(record))
    if record.get("refused"):  # It follows a decision that the caller could not be given as it was.
        changed = ("deny",) if record.get("decision") == "ask" else ("ask", "modify")
        return not any(each.get("refused") for each in results) and any(
            each.get("decision") in changed for each in results
        )
    if record.get("part_of"):
        return all(each.get("event") != record.get("event") for each in results)
    return not results


def runs_in(record: Record) -> list[Run]:
    """A result also lists the built-in rules that plainly allowed, which have no records of their own."""
    event = to_text(record.get("event"))
    if record.get("kind") == "handler":
        hook, decision, message = (to_text(record.get(key)) for key in ("hook_id", "decision", "message"))
        flags = record.get("failed") is True, record.get("observed") is True
        return [Run(hook, event, decision, _duration(record.get("duration_ms")), message, *flags)]
    pairs = (each for each in to_list(record.get("quiet")) if isinstance(each, list) and len(each) == 2)
    return [Run(to_text(hook), event, "allow", _duration(duration)) for hook, duration in pairs]


def _duration(value: object) -> float:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e12 else 0.0


def row_of(call: list[Record]) -> Row:
    """A call whose writer was killed has no result, and so no decision. A switch is a row of its own."""
    runs = [run for record in call for run in runs_in(record)]
    said = [run for run in runs if run.decision != "allow" or run.failed]
    results = [record for record in call if record.get("kind") == "result"]
    of_hooks = max((each for each in reversed(results) if not each.get("refused")), key=_weight, default=None)
    refusal = next((each for each in results if each.get("refused")), None)
    final = refusal or of_hooks or call[0]
    is_approved = any(record.get("kind") in _APPROVALS for record in call)
    answer = "approved" if is_approved else to_text((of_hooks or final).get("answer"))
    decision = to_text(final.get("decision") if results else final.get("kind") if not runs else None)
    is_refused = refusal is not None and decision != "ask"
    if is_refused:
        answer = _APPROVED_LATER if is_approved else ""
    if not refusal and answer in _REFUSING_ANSWERS:
        decision = "deny"
    event = to_text((of_hooks or final).get("event"))
    disabled = list(dict.fromkeys(to_text(hook) for each in results for hook in to_list(each.get("disabled"))))
    return Row(
        id=call_id(call[0]),
        time=time_in(call[0].get("timestamp")) or datetime.fromtimestamp(0, UTC),
        event=event,
        decision=decision,
        hook=_deciding_hook(of_hooks, said) if of_hooks else HOST if refusal else to_text(final.get("hook_id")),
        answer=answer,
        refused=is_refused,
        messages=list(dict.fromkeys(_messages(results, runs))),
        unguarded=[] if decision == "deny" or not _can_stop(event) else _unguarded(disabled, said),
        disabled=disabled,
        runs=runs,
        frontend=to_text(final.get("frontend")),
        session=to_text(final.get("session")),
        workspace=to_text(final.get("workspace")),
    )


def parts_in(call: list[Record], row: Row) -> set[tuple[str, str]]:
    """Each hook of the call, with each of its figures that counts the call, and with each decision that it made."""
    # The call that uses a code is approved too, but the user said yes only once, to the call that got the code.
    is_approved = row.answer in ("approved", _APPROVED_LATER) and all(
        each.get("kind") != "approval_used" for each in call
    )
    runs = row.runs
    if row.hook == POLICY or (row.answer and any(message.hook == POLICY for message in row.messages)):
        runs = [*runs, Run(POLICY, row.event, "ask" if row.answer or row.refused else row.decision, 0)]
    parts = {(hook, part) for hook in row.disabled for part in ("runs", SAY)}
    without_runs = {row.hook, HOST if row.refused else ""} - {"", *(run.hook for run in runs)}
    parts.update((hook, part) for hook in without_runs for part in ("runs", SAY, row.decision))
    for run in runs:
        parts.update(((run.hook, "runs"), (run.hook, run.decision)))
        if run.decision != "allow" or run.failed:
            figure = figure_of(run.decision, run.observed)
            counts = {SAY: True, figure: figure, "failures": run.failed, "approved": is_approved and figure == "asks"}
            parts.update((run.hook, part) for part, is_counted in counts.items() if is_counted)
    return parts


def figure_of(decision: str, is_observed: bool) -> str:
    """The one that counts such a decision, if any."""
    if decision not in ("deny", "ask"):
        return ""
    return "observed" if is_observed else "denies" if decision == "deny" else "asks"


def _weight(result: Record) -> int:
    """As the stages of a call add up. A call that was cancelled or ended in an error gave no decision at all."""
    return BY_STRICTNESS.index(result["decision"]) if result.get("decision") in BY_STRICTNESS else len(BY_STRICTNESS)


def _deciding_hook(result: Record, said: list[Run]) -> str:
    decision = result.get("decision")
    agreeing = [run for run in said if run.decision == decision != "allow" and not run.observed]
    if agreeing:
        return agreeing[-1 if decision == "modify" else 0].hook
    return POLICY if decision in ("deny", "ask") else ""


def _messages(results: list[Record], runs: list[Run]) -> Iterator[Message]:
    """A result repeats its hooks' messages. Any other that it has is the permission policy's, or the host's."""
    of_hooks = [Message(run.hook, run.message) for run in runs if run.message]
    yield from of_hooks
    for result in results:
        for text in map(to_text, (*to_list(result.get("message")), *to_list(result.get("messages")))):
            if all(text != each.text for each in of_hooks):
                yield Message(HOST if result.get("refused") else POLICY, text)


def _unguarded(disabled: list[str], said: list[Run]) -> list[str]:
    failed = (run.hook for run in said if run.failed and run.decision in ("allow", "warn") and not run.observed)
    return [*(f"{hook} was off" for hook in disabled), *(f"{hook} failed" for hook in dict.fromkeys(failed))]


@lru_cache(256)
def _can_stop(event: str) -> bool:
    return Catalog()[event].stops
