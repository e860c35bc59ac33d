"""What a trace leaves out: why a hook did not run, and what the payload was."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from kward_host.patterns import PatternError
from kward_host.pipeline.call_effects import EFFECT_EVENTS
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.outcome import Outcome

if TYPE_CHECKING:
    from kward_host.effects import Effects


def not_run(outcome: Outcome) -> Iterator[tuple[Hook, str]]:
    """Each hook of the outcome's events that did not run, with the reason."""
    for stage in outcome._stages:
        ran = [step[0] for step in stage.steps]
        for hook in stage.chain.hooks:
            if hook in ran:
                continue
            if hook in stage.disabled:
                yield hook, "it is disabled"
                continue
            try:
                key = hook.selector and hook.selector.mismatch(stage.event) and hook.selector.mismatch(stage.emitted)
            except PatternError:
                key = None
            if key and hook.selector:
                yield hook, hook.selector.explain(key, stage.emitted)
            elif stage.denied and stage.chain.hooks.index(hook) > stage.chain.hooks.index(ran[-1]):
                yield hook, f"{ran[-1].id} denied first"
            else:
                yield hook, "it matches only a rewrite that came after it; give it recheck to see those"


def payload_as_emitted(outcome: Outcome) -> Mapping[str, Any]:
    return outcome._stages[0].emitted.payload


def why_run(outcome: Outcome) -> Iterator[tuple[Hook, str]]:
    """Each hook that ran for what the call will do, with what fitted its selector."""
    for stage in outcome._stages:
        for hook, event, _, _ in stage.steps:
            with suppress(PatternError):
                if hook.selector:
                    seen = stage.emitted if hook.selector.mismatch(event) else event
                    for key, finding in hook.selector.findings(seen).items():
                        yield hook, f"{key} {hook.match[key]!r} fits: {finding.reason}"


def final_effects(outcome: Outcome) -> Effects | None:
    """Those of the payload as the hooks left it, if the event has any."""
    event = outcome._stages[0].event
    return event.effects if event.name in EFFECT_EVENTS else None
