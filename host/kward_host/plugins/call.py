"""One run of a plugin's handler: what its `ctx` may do, in either language."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from kward_host.base.values import freeze
from kward_host.pipeline.frontend import supports
from kward_host.pipeline.scope import Scope
from kward_host.plugins import ui
from kward_host.plugins.cancellation import Cancellation, Cancelled
from kward_host.plugins.identity import Part

TURN_BYTES = 65_536
# Ruby's event classes, by their names as transcript events where the two differ by more than case.
_EVENT_NAMES = {"retry": "model_retry", "steering": "turn_steered"}
_keys = count(1)


class TurnRefused(ValueError, RuntimeError):
    """A turn cannot be requested here. As a ValueError it reaches Ruby as Kward's ArgumentError."""


def new_key() -> str:
    """Names a canvas, a tab or a transport that lives in a runtime. No plugin id looks like it."""
    return f"#{next(_keys)}"


@dataclass(eq=False)
class Call:
    """What one run of a handler may do. It ends when the handler returns."""

    scope: Scope
    cancellation: Cancellation | None = None
    may_ask: bool = False  # Only commands and tools may wait for the user, and only while they run.
    may_request_turn: bool = False
    turn_request: str | None = None
    part: Part | None = None  # While a tab or a transport opens.
    on_event: Callable[[str, Mapping[str, Any]], None] | None = None  # While a tab's driver works on a turn.
    _prompts: set[asyncio.Task[Any]] = field(default_factory=set)

    def end(self, *, cancelled: bool) -> None:
        """A `ctx` that the plugin keeps can still `say` after this, and no more."""
        self.may_ask = self.may_request_turn = False
        if cancelled and self.cancellation:
            self.cancellation.cancel()
        if self.cancellation and self.cancellation.cancelled:
            self.turn_request = None
        for prompt in self._prompts:
            prompt.cancel()

    def event(self, name: str, payload: Mapping[str, Any]) -> None:
        name = re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()
        if self.on_event and not (self.cancellation and self.cancellation.cancelled):
            self.on_event(_EVENT_NAMES.get(name, name), payload)

    def capabilities(self) -> dict[str, bool]:
        frontend = self.scope.session.frontend
        return {kind: supports(frontend, kind) and (self.may_ask or kind not in ui.BLOCKING) for kind in ui.PRIMITIVES}

    def messages(self) -> Any:
        return freeze([message for message in self.scope.session.messages if message.get("role") != "system"])

    def request_turn(self, system: Any) -> None:
        if not self.may_request_turn:
            raise TurnRefused(
                "Model turn requests are unavailable here. Check turn_requests_supported first, "
                "and run the command in the console, with `ask`, or through RPC's turns/start"
            )
        if self.cancellation:
            self.cancellation.raise_if_cancelled()
        if self.turn_request is not None:
            raise TurnRefused("Only one model turn may be requested by a command")
        if not isinstance(system, str) or not system.strip() or len(system.encode(errors="replace")) > TURN_BYTES:
            raise ValueError(f"System instructions must be nonblank text of at most {TURN_BYTES} bytes")
        self.turn_request = system

    def check(self, kind: str, arguments: list[Any]) -> ui.Fields:
        """A request is checked whether or not anyone can be asked."""
        return ui.REQUESTS[kind][0](*freeze(arguments))

    def tell(self, kind: str, fields: ui.Fields) -> None:
        if self.capabilities()[kind]:
            self.scope.show(kind, _model(kind, fields))
        else:
            self.scope.show("say", ui.as_text(fields))

    async def ask(self, kind: str, fields: ui.Fields, withdrawal: Cancellation | None = None) -> Any:
        """`withdrawal` is cancelled on the loop, and ends this prompt alone."""
        await self.scope.flush()
        answer = None
        if self.capabilities()[kind]:
            prompt = self.scope.workers.in_task(getattr(self.scope.session.frontend, kind)(_model(kind, fields)))
            self._prompts.add(prompt)
            prompt.add_done_callback(self._prompts.discard)
            if withdrawal:
                withdrawal.on_cancel(prompt.cancel)
            await asyncio.wait([prompt])
            if prompt.cancelled():
                raise Cancelled("cancelled")
            answer = freeze(prompt.result())
        if self.cancellation:
            self.cancellation.raise_if_cancelled()
        return ui.read_answer(kind, fields, answer)


def _model(kind: str, fields: ui.Fields) -> Any:
    from kward_host import requests

    return getattr(requests, ui.REQUESTS[kind][1])(**fields)
