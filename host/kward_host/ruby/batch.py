"""Consecutive Ruby hooks in one round trip, each under its own deadline."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from kward_host.base.errors import Crash, Failure, timed_out
from kward_host.base.limits import ABORT_SECONDS
from kward_host.base.spelling import nearest
from kward_host.base.tasks.concurrency import Watchdog, now, settle
from kward_host.pipeline.decision import ALLOW, Decision, invalid_decision, read_decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.hook import Hook, TimedDecision
from kward_host.ruby.process import ShimProcess, failure_from
from kward_host.ruby.progress import Note

# What a decision holds beside its word, here or in other agents. Anything else marks a Hash as the plugin's own data.
_TRIMMINGS = {"message", "payload", "metadata", "context", "reason"}
# Keys by which other agents' hooks decide, and those that one might guess, in lower case and without separators.
_DECIDING_KEYS = {
    *("hookspecificoutput", "permission", "permissiondecisionreason", "behavior", "behaviour", "verdict"),
    *("continue", "stopreason", "updatedinput", "modifiedargs", "cancel", "abort"),
    *("allow", "allowed", "approve", "approved", "ask", "modify", "warn", "retry", "defer"),
}
_REFUSALS = {"deny", "denied", "block", "blocked", "reject", "rejected", "refuse", "refused", "forbid", "forbidden"}
_LONGEST_KEY = 40


def is_attempt_at_decision(keys: Collection[str], words: Iterable[str]) -> bool:
    """`words` are the short texts among its values. An attempt is read as a decision, and fails if it is none."""
    folded = {re.sub("[^a-z]", "", key.lower()) for key in keys if len(key) <= _LONGEST_KEY and key.isidentifier()}
    if _TRIMMINGS.issuperset(keys) or folded & (_DECIDING_KEYS | _REFUSALS):
        return True
    if any(word.lower() in _REFUSALS or word == "ask" for word in words):
        return True
    alike = [key for key in folded if key.startswith("de")]  # Not precision or division.
    return any(key.endswith("decision") for key in folded) or nearest("decision", alike, cutoff=0.75) is not None


class Batch:
    """`answers` is empty if the shim ended before any hook began, so that sending them again replays nothing.

    Only a reply or the shim's death settles a batch. Until one of them, the shim may be about to move on.
    """

    def __init__(
        self, process: ShimProcess, watchdog: Watchdog, hooks: Sequence[Hook], event: Event, scope: list[Any]
    ) -> None:
        self.answers: asyncio.Future[list[TimedDecision]] = process.loop.create_future()
        self._process = process
        self._watchdog = watchdog
        self._replied = False
        self._sent = now()
        self._slot = process.progress.free.pop()
        envelope = [event.session, event.turn, event.workspace, event.frontend, event.agent]
        sent = [event.id, event.name, event.phase, event.created, envelope, event.payload, event.metadata]
        targets = [hook.target for hook in hooks]
        self.id = process.send("hooks", [self._slot, watchdog.seconds, targets, sent, scope], self._on_reply)
        process.events[self.id] = event
        process.hook_deadlines[self.id] = self.deadline
        watchdog.watch(self)

    def started(self) -> float:
        note = self._note()
        return note.started if note else self._sent

    def deadline(self) -> float:
        return self.started() + self._watchdog.seconds

    def expire(self) -> None:
        note = self._note()
        if note:
            self._process.notify("abort", self.id, note.position)
        self._process.loop.call_later(ABORT_SECONDS, self._replace_unless_moved, note)

    def _replace_unless_moved(self, late: Note | None) -> None:
        if self._replied:
            return
        note = self._note()
        if note == late and (note is None or self._overran(note)):
            self._process.kill("was replaced, because it no longer answered")
        else:
            self._watchdog.watch_again(self)

    def _note(self) -> Note | None:
        return self._process.progress.read(self._slot, self.id)

    def _overran(self, note: Note) -> bool:
        return now() - note.started >= self._watchdog.seconds

    def _on_reply(self, failure: Failure | None, result: Any) -> None:
        self._replied = True
        del self._process.events[self.id], self._process.hook_deadlines[self.id]
        self._watchdog.forget(self)
        answers = self._interrupted(failure) if failure else self._completed(*result)
        self._process.progress.release(self._slot)
        settle(self.answers, answers)

    def _completed(self, durations: list[float], last: list[Any] | None) -> list[TimedDecision]:
        answers: list[TimedDecision] = [(ALLOW, milliseconds) for milliseconds in durations]
        if durations[-1] >= self._watchdog.seconds * 1000:
            answers[-1] = (timed_out(self._watchdog.seconds), durations[-1])
        elif last:
            answers[-1] = (_read(*last), durations[-1])
        return answers

    def _interrupted(self, failure: Failure) -> list[TimedDecision]:
        note = self._note()
        if note is None:
            return [] if self._process.death else [(failure, 0.0)]
        if self._overran(note):
            late = timed_out(self._watchdog.seconds)
            failure = Crash(f"{late}, and {failure.cause}", failure.quote) if isinstance(failure, Crash) else late
        passed: list[TimedDecision] = [(ALLOW, 0.0)] * note.position  # Their times went with the reply.
        return [*passed, (failure, (now() - note.started) * 1000)]


def _read(kind: str, value: Any) -> Decision | Failure:
    if kind == "error":
        return failure_from(value)
    if kind == "hash":
        kind, (value, words) = "decision", value
        if not is_attempt_at_decision(value, words):
            return ALLOW
    try:
        return read_decision(value) if kind == "decision" else invalid_decision(value)
    except Failure as failure:
        return failure
