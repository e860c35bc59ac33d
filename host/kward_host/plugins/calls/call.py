"""One run of a plugin's handler: what its `ctx` may do, in either language."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Protocol, TypeVar

from kward_host.base.errors import HostError
from kward_host.base.tasks.concurrency import now
from kward_host.base.values import freeze
from kward_host.pipeline.frontend import supports
from kward_host.pipeline.scope import Scope
from kward_host.plugins.calls import ui
from kward_host.plugins.calls.cancellation import Cancellation, Cancelled
from kward_host.plugins.identity import Part

T = TypeVar("T")

TURN_BYTES = 65_536
# Ruby's event classes, by their names as transcript events where the two differ by more than case.
_EVENT_NAMES = {"retry": "model_retry", "steering": "turn_steered"}
_keys = count(1)


class TurnRefused(ValueError, RuntimeError):
    """A turn cannot be requested here. As a ValueError it reaches Ruby as Kward's ArgumentError."""


def new_key() -> str:
    """Names a canvas, a tab or a transport that lives in a runtime. No plugin id looks like it."""
    return f"#{next(_keys)}"


class ActionCaller(Protocol):
    """Runs the actions of one generation for its own plugins."""

    async def __call__(self, caller: Call, action_id: str, args: object) -> dict[str, Any]: ...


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
    actions: ActionCaller | None = None  # Only while the handler runs.
    deadline: Callable[[], float] | None = None  # On the clock `now`.
    outer_actions: tuple[str, ...] = ()  # Those that led to this call, itself included.
    _waited_for: set[asyncio.Task[Any]] = field(default_factory=set)  # Prompts and actions.

    @property
    def is_cancelled(self) -> bool:
        return self.cancellation is not None and self.cancellation.cancelled

    def end(self, *, cancelled: bool) -> None:
        """A `ctx` that the plugin keeps can still `say` after this, and no more."""
        self.may_ask = self.may_request_turn = False
        if cancelled and self.cancellation:
            self.cancellation.cancel()
        if self.is_cancelled:
            self.turn_request = None
        self.actions = None
        for task in self._waited_for:
            task.cancel()

    def allow_actions(self, actions: ActionCaller, seconds: float | None) -> None:
        """The runtime calls this when the handler begins. `seconds` is the handler's timeout."""
        self.actions = actions
        if seconds is not None:
            ends_at = now() + seconds
            self.deadline = lambda: ends_at

    async def run_action(self, action_id: str, args: object) -> dict[str, Any]:
        """The action's `message` and `data`. Raises HostError."""
        if self.actions is None or (self.deadline and self.deadline() <= now()):
            raise HostError(f"The action {action_id} cannot run, because the handler of this ctx has ended")
        return await self._wait_for(self.actions(self, action_id, args))

    def event(self, name: str, payload: Mapping[str, Any]) -> None:
        name = re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()
        if self.on_event and not self.is_cancelled:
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
        check, _ = ui.REQUESTS[kind]
        return check(*freeze(arguments))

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
            prompt = getattr(self.scope.session.frontend, kind)(_model(kind, fields))
            answer = freeze(await self._wait_for(prompt, withdrawal))
        if self.cancellation:
            self.cancellation.raise_if_cancelled()
        return ui.read_answer(kind, fields, answer)

    async def _wait_for(self, work: Coroutine[Any, Any, T], withdrawal: Cancellation | None = None) -> T:
        """The work ends with this call at the latest, also when a thread or Ruby waits for it."""
        task = self.scope.workers.in_task(work)
        self._waited_for.add(task)
        task.add_done_callback(self._waited_for.discard)
        if withdrawal:
            withdrawal.on_cancel(task.cancel)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
        if task.cancelled():
            raise Cancelled("cancelled")
        return task.result()


def _model(kind: str, fields: ui.Fields) -> Any:
    from kward_host import requests

    _, model_name = ui.REQUESTS[kind]
    return getattr(requests, model_name)(**fields)
