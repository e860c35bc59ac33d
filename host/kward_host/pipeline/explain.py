"""What a trace leaves out: why a hook did not run, and what the payload was."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from kward_host.patterns import PatternError
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.outcome import Outcome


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
