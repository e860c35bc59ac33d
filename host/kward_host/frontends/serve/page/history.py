"""Past decisions for the page: the audit log's records, gathered into one row for each call."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

from kward_host.base.clock import time_in
from kward_host.base.values import to_text
from kward_host.pipeline.decision import BY_STRICTNESS

Record = Mapping[str, Any]

ROWS = 200
# Processes write side by side, and a refusal follows the hooks' records, so a call's records are only near each other.
_NEAR = timedelta(seconds=2)
_REFUSING_ANSWERS = ("declined", "nobody to ask")


@dataclass(frozen=True)
class Filter:
    """Which calls are wanted. An empty field lets all through."""

    decision: str = ""
    hook: str = ""
    since: datetime | None = None
    until: datetime | None = None


@dataclass(frozen=True)
class Row:
    """One call, with the decision that its caller got."""

    id: str
    time: datetime
    event: str
    decision: str
    hook: str  # The one that decided. Empty if none did.
    note: str  # Why the decision is not simply that hook's.
    messages: list[str]
    observed: list[str]  # The hooks that would have had a say.
    frontend: str
    session: str
    workspace: str
    spoke: list[str]  # Each hook that did anything but allow.

    def fits(self, wanted: Filter) -> bool:
        in_time = (wanted.since or self.time) <= self.time <= (wanted.until or self.time)
        return in_time and wanted.decision in ("", self.decision) and wanted.hook in ("", *self.spoke)


def newest_rows(newest_first: Iterable[Record], wanted: Filter) -> list[Row]:
    """At most `ROWS`, newest first."""
    rows = (_row(records) for records in _calls(_within(newest_first, wanted)))
    found = list(islice((row for row in rows if row and row.fits(wanted)), ROWS))
    return sorted(found, key=lambda row: row.time, reverse=True)


def _within(newest_first: Iterable[Record], wanted: Filter) -> Iterator[tuple[datetime, Record]]:
    for record in newest_first:
        time = time_in(record.get("timestamp"))
        if time is None or record.get("kind") not in ("handler", "result"):
            continue
        if wanted.since and wanted.since - time > _NEAR:
            return
        if not (wanted.until and time - wanted.until > _NEAR):
            yield time, record


def _calls(newest_first: Iterable[tuple[datetime, Record]]) -> Iterator[list[Record]]:
    """Each call's records, oldest first."""
    open_calls: dict[str, tuple[datetime, list[Record]]] = {}
    for time, record in newest_first:
        while open_calls:
            newest = next(iter(open_calls))
            if open_calls[newest][0] - time <= _NEAR:
                break
            yield open_calls.pop(newest)[1][::-1]
        open_calls.setdefault(_call_id(record), (time, []))[1].append(record)
    for _, records in open_calls.values():
        yield records[::-1]


def _call_id(record: Record) -> str:
    """A tool call's later stages name its first, whose id is the one that the caller knows."""
    return to_text(record.get("part_of") or record.get("event_id"))


def _row(records: list[Record]) -> Row | None:
    results = [record for record in records if record["kind"] == "result"]
    if not results:
        return None
    of_hooks = max((each for each in reversed(results) if not each.get("refused")), key=_weight, default=None)
    refusal = next((each for each in results if each.get("refused")), None)
    final = refusal or of_hooks or results[-1]
    said = [record for record in records if record["kind"] == "handler" and record.get("decision") != "allow"]
    answer = to_text(final.get("answer"))
    return Row(
        id=_call_id(final),
        time=time_in(results[-1]["timestamp"]) or datetime.now(UTC),
        event=to_text((of_hooks or final).get("event")),
        decision="deny" if answer in _REFUSING_ANSWERS else to_text(final.get("decision")),
        hook=_deciding_hook(of_hooks, said) if of_hooks else "",
        note="refused by kward-host" if refusal else answer and f"asked: {answer}",
        messages=list(dict.fromkeys(text for each in results for text in _messages_in(each))),
        observed=[f"{each.get('hook_id')} would {each.get('decision')}" for each in said if each.get("observed")],
        frontend=to_text(final.get("frontend")),
        session=to_text(final.get("session")),
        workspace=to_text(final.get("workspace")),
        spoke=[to_text(each.get("hook_id")) for each in said],
    )


def _weight(result: Record) -> int:
    """As the stages of a call add up. A call that was cancelled or ended in an error gave no decision at all."""
    return BY_STRICTNESS.index(result["decision"]) if result.get("decision") in BY_STRICTNESS else len(BY_STRICTNESS)


def _deciding_hook(result: Record, said: list[Record]) -> str:
    decision = result.get("decision")
    agreeing = [each for each in said if each.get("decision") == decision and not each.get("observed")]
    if agreeing:
        return to_text(agreeing[-1 if decision == "modify" else 0].get("hook_id"))
    return "permissions" if decision in ("deny", "ask") else ""


def _messages_in(result: Record) -> Iterator[str]:
    for key in ("messages", "warnings"):
        if isinstance(result.get(key), list):
            yield from map(to_text, result[key])
