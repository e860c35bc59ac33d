"""Make an event from what a caller emits."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from kward_host.base.errors import UsageError
from kward_host.base.spelling import suggest
from kward_host.base.values import EMPTY, FrozenDict, freeze, to_text
from kward_host.pipeline.call_effects import EFFECT_EVENTS, CallEffects
from kward_host.pipeline.event import ENVELOPE, Event
from kward_host.pipeline.scope import Scope
from kward_host.pipeline.table import Chain

_IDENTITY = ("id", "name", "path")


class Unsendable(UsageError):
    """A caller's value is not JSON, or is past a limit."""

    def __init__(self, what: str, reason: str) -> None:
        super().__init__(what, reason)
        self.what, self.reason = what, reason

    def __str__(self) -> str:
        return f"{self.what} cannot be sent: {self.reason}."


def sendable(value: Any, what: str) -> Mapping[str, Any]:
    """A frozen copy of an object from the caller. Refusing it here is what keeps a guard from being skipped."""
    if not isinstance(value, (dict, Mapping)):
        raise UsageError(f"{what} must be a mapping, not {type(value).__name__}.")
    try:
        frozen: Mapping[str, Any] = freeze(value)
    except ValueError as error:
        raise Unsendable(what, str(error)) from None
    return frozen


def new_event(
    chain: Chain,
    payload: Any,
    scope: Scope,
    context: Mapping[str, Any],
    call: CallEffects | None = None,
    wrappers: tuple[str, ...] = (),
) -> Event:
    """`call` is given for the stages of a tool call, which share it."""
    session = scope.session
    named = session.id is not None or session.name is not None or session.path is not None
    parts = {
        "session": _identity(scope) if named else EMPTY,
        "turn": EMPTY,
        "workspace": scope.workspace,
        "frontend": freeze({"name": session.frontend.name}) if session.frontend.name else EMPTY,
        "agent": EMPTY,
    }
    for part, given in context.items():
        if part not in ENVELOPE:
            raise UsageError(f"An event has no {part}, only {', '.join(ENVELOPE)}.{suggest(part, ENVELOPE)}")
        if given is not None:
            parts[part] = FrozenDict(parts[part], **sendable(given, f"The event's {part}"))
    if scope.origin.via:
        parts["frontend"] = FrozenDict(parts["frontend"], via=scope.origin.via)
    if call is None and chain.type.name in EFFECT_EVENTS:
        call = CallEffects(scope.origin, to_text(parts["workspace"].get("root")), wrappers, scope.workers)
    return Event(
        id=scope.new_event_id(),
        name=chain.type.name,
        phase=chain.phase,
        created=time.time(),
        payload=sendable(payload, "The payload"),
        _call=call if chain.type.name in EFFECT_EVENTS else None,
        _origin=scope.origin,
        **parts,
    )


def _identity(scope: Scope) -> FrozenDict:
    return FrozenDict((key, value) for key, value in zip(_IDENTITY, scope.identity(), strict=True) if value is not None)
