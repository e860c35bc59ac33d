"""Hooks by event, in run order."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property

from kward_host.base.errors import Diagnostic, Failure, Report, UsageError, unexpected_failure
from kward_host.base.values import valid_text
from kward_host.patterns import PatternError, any_of
from kward_host.pipeline.call_effects import EFFECT_EVENTS
from kward_host.pipeline.catalog import Catalog, EventType, phase_of
from kward_host.pipeline.event import Event
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.selecting.selectors import EFFECT_KEYS, command_of
from kward_host.pipeline.stand_ins import NotLoaded

_MOST_CHAINS = 1000  # A caller that invents names without end must not fill the memory.


class Chain:
    """The hooks of one event."""

    def __init__(self, event_type: EventType, hooks: Sequence[Hook], observed: Collection[Hook]) -> None:
        self.type = event_type
        self.phase = phase_of(event_type.name)
        self.hooks = hooks
        self.observed = observed
        self._selective = any(hook.selector for hook in hooks)
        self._without_regexps = [hook for hook in hooks if not _has_only_valid_regexps(hook)]
        self.needs_effects = event_type.name in EFFECT_EVENTS and any(
            hook.sends_effects or not hook.match.keys().isdisjoint(EFFECT_KEYS) for hook in hooks
        )

    def look_ahead(self, event: Event) -> None:
        """Work out what `select` will ask about the effects, since it cannot wait. A fault is left for it to meet."""
        for hook in self.hooks:
            with suppress(Exception):
                if hook.selector:
                    hook.selector.findings(event)
                if hook.sends_effects:
                    _ = event.effects

    @cached_property
    def _some_regexp_may_match(self) -> Callable[[str], bool]:
        commands = (hook.selector.commands for hook in self.hooks if hook.selector)
        return any_of([regexp for patterns in commands if patterns for regexp in patterns.valid])

    def select(self, event: Event, undecidable: dict[Hook, Failure]) -> Sequence[Hook]:
        """The hooks that match. One whose pattern gives no answer is among them, and is put in `undecidable`."""
        if not self._selective:
            return self.hooks
        candidates = self._without_regexps
        if len(candidates) < len(self.hooks) and self._some_regexp_may_match(command_of(event)):
            return [hook for hook in self.hooks if _selected(hook, event, undecidable)]
        return [hook for hook in candidates if _selected(hook, event, undecidable)]


def _selected(hook: Hook, event: Event, undecidable: dict[Hook, Failure]) -> bool:
    try:
        return hook.selector is None or hook in undecidable or hook.selector.mismatch(event) is None
    except PatternError as error:
        undecidable[hook] = Failure(str(error))
    except Exception as error:
        undecidable[hook] = unexpected_failure(error)
    return True


def _has_only_valid_regexps(hook: Hook) -> bool:
    return bool(hook.selector and hook.selector.commands and not hook.selector.commands.errors)


class HookTable:
    """All the hooks of one workspace in one generation, with a chain for each event."""

    def __init__(
        self, hooks: Iterable[Hook], catalog: Catalog, observed: Collection[Hook], missing: Sequence[NotLoaded]
    ) -> None:
        self.hooks = tuple(sorted(hooks, key=lambda hook: (hook.order, hook.id.encode())))
        self.observed = observed
        self._catalog = catalog
        self._missing = missing
        grouped: dict[str, list[Hook]] = {name: [] for name in catalog.known}
        for hook in self.hooks:
            grouped.setdefault(hook.event, []).append(hook)
        self.chains = {name: self._chain(name, group) for name, group in grouped.items()}

    def stand_ins(self, event: str) -> list[Hook]:
        missing = self._missing if self._catalog[event].stops else ()
        return [fault.stand_in(event) for fault in missing if fault.events is None or event in fault.events]

    def chain_for_unknown_event(self, name: object, report: Report) -> Chain:
        """For an event that is neither known nor awaited by any hook."""
        if not isinstance(name, str) or not name or name != valid_text(name):
            raise UsageError(f"An event's name must be text, such as shell_command_before, not {name!r}.")
        meant = self._catalog.meant(name)
        if meant:
            report(Diagnostic(f"No hook ran for {name}, which is no known event. Did you mean {meant}?"))
        chain = self._chain(name, ())
        if len(self.chains) < _MOST_CHAINS:
            self.chains[name] = chain
        return chain

    def _chain(self, event: str, hooks: Sequence[Hook]) -> Chain:
        return Chain(self._catalog[event], [*hooks, *self.stand_ins(event)], self.observed)
