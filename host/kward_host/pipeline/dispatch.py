"""The one decision loop. Hooks of every language look alike to it."""

from __future__ import annotations

import shlex
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from kward_host.base.errors import Denial, Diagnostic, Failure, unexpected_failure
from kward_host.base.values import freeze
from kward_host.pipeline.catalog import GUARDING
from kward_host.pipeline.decision import ALLOW, Decision, DecisionName, merge
from kward_host.pipeline.event import Event, sending_effects
from kward_host.pipeline.hook import Hook, TimedDecision
from kward_host.pipeline.ignored_decisions import unheeded_parts
from kward_host.pipeline.scope import Scope
from kward_host.pipeline.stand_ins import STAND_IN
from kward_host.pipeline.table import Chain


class HookDecision(NamedTuple):
    """What one hook decided, other than a plain allow. `applied` is false if it had no say in the outcome."""

    hook: Hook
    decision: Decision
    failure: Failure | None
    applied: bool


# A hook that ran: the hook, the event that it saw, its milliseconds, and what it decided unless it plainly allowed.
Step = tuple[Hook, Event, float, HookDecision | None]


class Stage:
    """One event on its way through its chain. A tool call has several stages, and any other event has one."""

    def __init__(self, chain: Chain, event: Event, scope: Scope) -> None:
        self.chain = chain
        self.emitted = self.event = event
        self.steps: list[Step] = []
        self.decisions: list[tuple[str, Decision]] = []  # The decisions that count, each with its hook's id.
        self.disabled: list[Hook] = []  # Hooks that would have run.
        self.denied = False
        self._scope = scope
        self._undecidable: dict[Hook, Failure] = {}
        self._left_by: dict[Hook, Mapping[str, Any]] = {}  # The payload as each `recheck` hook last knew it.
        self.matched = self._select()

    async def run(self, off: Collection[str]) -> None:
        """Run the hooks in order, until one denies. `off` holds the ids and files that the user has disabled."""
        pending = self._enabled(self.matched, off) if off else self.matched
        while pending:
            event = self.event
            done = 0
            for hook, (answer, milliseconds) in zip(pending, await self._next_answers(pending), strict=False):
                decided = None if answer is ALLOW else self._apply(hook, answer)
                self.steps.append((hook, event, milliseconds, decided))
                done += 1
                if hook.recheck:
                    self._left_by[hook] = self.event.payload
                if self.denied:
                    return
            if self.event.payload is event.payload:
                pending = pending[done:]
            else:
                later = self.chain.hooks[self.chain.hooks.index(pending[done - 1]) + 1 :]
                pending = self._enabled(self._matching(later), off)

    async def recheck(self, off: Collection[str]) -> None:
        """Show the final payload to each guard that only it matches, and to each `recheck` hook that missed it."""
        if self.event.payload is self.emitted.payload:
            return
        ran = {hook for hook, *_ in self.steps}
        due = [hook for hook in self.chain.hooks if hook.recheck or (hook.is_guard and hook not in ran)]
        for hook in self._enabled(self._matching(due), off):
            if self._left_by.get(hook) is not self.event.payload and not self.denied:
                [(answer, milliseconds)] = await self._next_answers([hook])
                counts = ("deny", "ask") if hook in ran else ("deny", "ask", "warn")  # The payload is final.
                decided = None if answer is ALLOW else self._apply(hook, answer, only=counts)
                self.steps.append((hook, self.event, milliseconds, decided))

    def rewrite(self, changes: Mapping[str, Any]) -> None:
        payload = freeze(merge(self.event.payload, changes))
        if payload != self.event.payload:
            self.event = replace(self.event, payload=payload)

    def add_metadata(self, metadata: Mapping[str, Any]) -> None:
        """Raises ValueError if all of it together is too large."""
        if metadata:
            self.event = replace(self.event, metadata=freeze(merge(self.event.metadata, metadata)))

    def _report(self, hook: Hook, problems: Iterable[str]) -> None:
        for problem in problems:
            self._scope.report(Diagnostic(f"hook {hook.id}: {problem}", hook.path, hook.line))

    def _select(self) -> Sequence[Hook]:
        hooks, languages = self.chain.select(self.event, self._undecidable), self._scope.origin.languages
        return [hook for hook in hooks if hook.language in (*languages, STAND_IN)] if languages else hooks

    def _matching(self, hooks: Sequence[Hook]) -> list[Hook]:
        """Those that match the payload as emitted, or as it is now."""
        matching = {*self.matched, *self._select()}
        return [hook for hook in hooks if hook in matching]

    def _enabled(self, hooks: Sequence[Hook], off: Collection[str]) -> list[Hook]:
        self.disabled += [hook for hook in hooks if is_off(hook, off) and hook not in self.disabled]
        return [hook for hook in hooks if hook not in self.disabled]

    async def _next_answers(self, pending: Sequence[Hook]) -> list[TimedDecision]:
        undecidable = self._undecidable
        if undecidable and pending[0] in undecidable:
            return [(undecidable[pending[0]], 0.0)]
        stand_in = self._scope.origin.stand_in
        decision = stand_in(pending[0]) if stand_in else None
        if decision:
            return [(decision, 0.0)]
        runner = pending[0].runner
        size = 0
        for hook in pending:
            if hook.runner is not runner or (undecidable and hook in undecidable):
                break
            size += 1
        try:
            event = sending_effects(self.event) if pending[0].sends_effects else self.event
            return await runner.run(pending[:size], event, self._scope)
        except Exception as error:  # Whatever a runner did not foresee, the hook's policy decides.
            return [(unexpected_failure(error), 0.0)]

    def _apply(self, hook: Hook, answer: Decision | Failure, only: Collection[str] | None = None) -> HookDecision:
        if isinstance(answer, Failure):
            failure = answer.at(hook.path, hook.line)
            denies = isinstance(failure, Denial) and self.chain.type.stops
            decision = failure_decision(hook, "deny" if denies else hook.failure_policy, str(failure))
        else:
            failure, decision = None, answer
        if decision.decision == "deny" and hook.selector and not failure:
            doubt = hook.selector.doubt((self.emitted, self.event))
            decision = decision if doubt is None else _ask_in_doubt(hook, decision, doubt)
        if not (failure or only):
            self._report(hook, unheeded_parts(decision, self.chain.type, self.event.payload))
        if decision.decision == "modify":
            modifiable = self.chain.type.modifiable
            kept = {k: v for k, v in (decision.payload or {}).items() if modifiable is None or k in modifiable}
            if modifiable and not isinstance(kept.get("command", ""), str):
                # Later guards would see no command, while a caller might fall back on the one that it had.
                return self._apply(hook, Failure("A modified command must be text", note="return nothing to keep it"))
            decision = replace(decision, payload=kept)
        if hook in self.chain.observed or (only and decision.decision not in only):
            return HookDecision(hook, decision, failure, applied=False)
        if decision.payload:
            try:
                self.rewrite(decision.payload)
            except ValueError as error:
                return self._apply(hook, Failure(f"The modified payload cannot be used: {error}"))
        if decision.metadata:
            try:
                self.add_metadata(decision.metadata)
            except ValueError as error:
                self._report(hook, [f"its metadata is left out, because with that of earlier hooks {error}."])
        self.denied = decision.decision == "deny"
        self.decisions.append((hook.id, decision))
        return HookDecision(hook, decision, failure, applied=True)


def _ask_in_doubt(hook: Hook, denial: Decision, doubt: str) -> Decision:
    """A hook that ran on a supposition cannot deny. The user decides."""
    reason = denial.message or f"Hook {hook.id} would deny this."
    return replace(denial, decision="ask", message=f"{reason}\nThis is not certain: {doubt}.")


def is_off(hook: Hook, off: Collection[str]) -> bool:
    return hook.id in off or hook.lasting_id in off or hook.path in off


def failure_decision(hook: Hook, word: DecisionName, reason: str) -> Decision:
    hint = f"To go on without this hook: kward-host hooks disable {shlex.quote(hook.switch)} --for 15m"
    return Decision(word, f"Hook {hook.id} failed: {reason}", _hint=hint if word in GUARDING else None)
