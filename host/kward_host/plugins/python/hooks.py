"""Run consecutive Python hooks: the `async` ones in one task, the plain ones in one visit to a thread."""

from __future__ import annotations

import asyncio
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kward_host.base.errors import Diagnostic, Failure, timed_out
from kward_host.base.tasks.concurrency import Watchdog, now, settle
from kward_host.base.tasks.containment import end_if_forked
from kward_host.base.values import FrozenDict
from kward_host.pipeline.decision import ALLOW, Decision, read_decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.hook import Hook, TimedDecision
from kward_host.pipeline.scope import Scope
from kward_host.plugins.calls.call import ActionCaller, Call
from kward_host.plugins.hook_mistakes import Slips
from kward_host.plugins.python.context import Context
from kward_host.plugins.python.function import failure_of

if TYPE_CHECKING:
    from kward_host.effects import Effects


class WatchedEvent(Event):
    def __init__(self, event: Event, slips: Slips) -> None:
        payload = _Payload(event.payload)
        payload.event, payload.slips = event, slips
        object.__setattr__(self, "__dict__", vars(event) | {"payload": payload, "_watched": payload})

    _watched: _Payload

    def __getitem__(self, key: str) -> Any:
        return self._watched.read(key, None)

    @property
    def effects(self) -> Effects:
        """Those of the event itself, which all its hooks share."""
        return self._watched.event.effects


class _Payload(FrozenDict):
    __slots__ = ("event", "slips")

    event: Event
    slips: Slips

    def get(self, key: str, default: Any = None) -> Any:
        return self.read(key, default)

    def read(self, key: str, default: Any) -> Any:
        if key in self:
            return self[key]
        reader = sys._getframe(2)
        self.slips.missing_field(reader.f_code.co_filename, reader.f_lineno, self.event.name, str(key))
        return default


@dataclass(frozen=True)
class HookServices:
    """What the runtime does for its hooks."""

    enter: Callable[[], None]  # Marks a thread or task as running plugin code.
    on_abandoned: Callable[[], None]
    actions: ActionCaller
    slips: Slips


class HookRunner:
    """Runs one generation's `async` hooks, or its plain ones, that have one deadline."""

    language = "python"

    def __init__(self, watchdog: Watchdog, services: HookServices, *, on_loop: bool) -> None:
        self.watchdog = watchdog
        self.services = services
        self._on_loop = on_loop

    async def run(self, hooks: Sequence[Hook], event: Event, scope: Scope) -> list[TimedDecision]:
        batch = _Batch(self, hooks, event, scope)
        self.watchdog.watch(batch)
        try:
            if self._on_loop:
                # A task of its own, so that a hook that swallows its cancellation still cannot hold the event.
                batch.task = scope.workers.contained_task(batch.run_on_loop())
            else:
                scope.workers.submit(batch.run_in_thread, batch.done)
            return await batch.done
        except asyncio.CancelledError:
            batch.abandon()
            raise
        finally:
            self.watchdog.forget(batch)


class _Batch:
    def __init__(self, runner: HookRunner, hooks: Sequence[Hook], event: Event, scope: Scope) -> None:
        self.done: asyncio.Future[list[TimedDecision]] = scope.workers.loop.create_future()
        self.task: asyncio.Task[None] | None = None
        self._runner = runner
        self._hooks = hooks
        self._event = WatchedEvent(event, runner.services.slips)
        self._scope = scope
        self._answers: list[TimedDecision] = []
        self._started = now()
        self._over = False
        self._lock = threading.Lock()  # The thread and the timer must agree on which hook is running.

    def run_in_thread(self) -> list[TimedDecision]:
        event, context = self._event, self._enter()
        for hook in self._hooks:
            try:
                value = hook.target.call(event, context)
            except BaseException as error:
                value = self._failure(error, hook)
            if not self._go_on_after(hook, value, context):
                break
        return self._answers

    async def run_on_loop(self) -> None:
        event, context = self._event, self._enter()
        self._started = now()
        for hook in self._hooks:
            try:
                value = await hook.target.call(event, context)
            except BaseException as error:
                value = self._failure(error, hook)
            if not self._go_on_after(hook, value, context):
                break
        settle(self.done, self._answers)

    def started(self) -> float:
        return self._started

    def expire(self) -> None:
        watchdog = self._runner.watchdog
        with self._lock:
            if self._over:
                return
            elapsed = now() - self._started
            if elapsed < watchdog.seconds:
                watchdog.watch_again(self)
                return
            self._over = True
        self._answers.append((timed_out(watchdog.seconds), elapsed * 1000))
        self.abandon()
        settle(self.done, self._answers)

    def abandon(self) -> None:
        self._over = True
        self._runner.services.on_abandoned()
        if self.task:
            self._scope.workers.adopt(self.task).cancel()

    def _enter(self) -> Context:
        services = self._runner.services
        services.enter()
        return Context(Call(self._scope, actions=services.actions, deadline=self._deadline))

    def _deadline(self) -> float:
        return 0 if self._over else self._started + self._runner.watchdog.seconds

    def _failure(self, error: BaseException, hook: Hook) -> Failure:
        end_if_forked(self._scope.workers.pid, error)
        return failure_of(error, hook.path)

    def _go_on_after(self, hook: Hook, value: Any, context: Context) -> bool:
        end_if_forked(self._scope.workers.pid, None)
        answer = ALLOW if value is None else _read(hook, value)
        if context._last_decision:
            if isinstance(answer, Decision) and answer.decision == "allow":
                self._runner.services.slips.dropped_decision(*context._last_decision)
            context._last_decision = None
        seconds = self._runner.watchdog.seconds
        with self._lock:
            if self._over:
                return False
            ended = now()
            elapsed, self._started = ended - self._started, ended
            if elapsed >= seconds:
                answer = timed_out(seconds)
            self._answers.append((answer, elapsed * 1000))
            self._over = answer is not ALLOW or hook is self._hooks[-1]
        if elapsed >= seconds and self.task:
            message = f"hook {hook.id} blocked the event loop, and so every session. Make it a plain `def`."
            self._scope.report(Diagnostic(message, hook.path, hook.line))
        return not self._over


def _read(hook: Hook, value: Any) -> Any:
    try:
        return value if isinstance(value, Failure) else read_decision(value)
    except Failure as failure:
        return failure
    except BaseException as error:  # The value's own `__repr__` or `__str__` is plugin code too.
        return failure_of(error, hook.path)
