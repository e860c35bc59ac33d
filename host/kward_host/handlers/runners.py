"""Fit a handler that decides one event into the pipeline: awaited, or in the background."""

from __future__ import annotations

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from kward_host.base.errors import Diagnostic, Failure, Report
from kward_host.base.limits import ASYNC_HOOKS_CLOSE_SECONDS, ASYNC_HOOKS_RUNNING, ASYNC_HOOKS_WAITING
from kward_host.base.tasks.background import BackgroundTasks
from kward_host.base.tasks.concurrency import now
from kward_host.handlers.command import CommandHook
from kward_host.handlers.http import HttpHook
from kward_host.handlers.mcp import McpHook
from kward_host.handlers.model import ModelHook, answer_inside_an_agent, inside_an_agent
from kward_host.pipeline.decision import ALLOW, Decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.hook import Hook, TimedDecision
from kward_host.pipeline.scope import Scope

# What a hook's `target` is, whichever dialect translates for it.
Handler = CommandHook | HttpHook | ModelHook | McpHook


class Decider(Protocol):
    """A handler, or a dialect's wrapper around one, that turns an event into a decision."""

    @property
    def language(self) -> str: ...

    async def decide(self, event: Event, scope: Scope) -> Decision:
        """Raises Failure, by the handler's own deadline at the latest."""


class AsyncHooks:
    """A host's `async` hooks: a few run at once, and a bounded number wait."""

    def __init__(self, report: Report) -> None:
        self._report = report
        self._slots = asyncio.Semaphore(ASYNC_HOOKS_RUNNING)
        self._tasks = BackgroundTasks(report)
        self._dropping = False

    def schedule(self, hook: Hook, decider: Decider, event: Event, scope: Scope) -> None:
        full = len(self._tasks.unfinished) >= ASYNC_HOOKS_RUNNING + ASYNC_HOOKS_WAITING
        if not full:
            self._tasks.start(self._run(hook, decider, event, scope), f"running the async hook {hook.id}")
        elif not self._dropping:
            message = f"async hook {hook.id} and others are being dropped: {ASYNC_HOOKS_WAITING} already wait."
            self._report(Diagnostic(message, hook.path, hook.line))
        self._dropping = full or (self._dropping and len(self._tasks.unfinished) > ASYNC_HOOKS_RUNNING)

    async def close(self) -> None:
        await self._tasks.drain(ASYNC_HOOKS_CLOSE_SECONDS)
        unfinished = len(self._tasks.unfinished)
        if unfinished:
            self._report(Diagnostic(f"The host closed before {unfinished} async hook runs had finished."))
        await self._tasks.close()

    async def _run(self, hook: Hook, decider: Decider, event: Event, scope: Scope) -> None:
        async with self._slots:
            try:
                await decider.decide(event, scope)
            except Failure as failure:
                if hook.failure_policy != "allow":
                    self._report(Diagnostic(f"async hook {hook.id} failed: {failure}", hook.path, hook.line))


@dataclass(frozen=True, eq=False)
class HandlerRunner:
    """The runner of one hook. With `async_hooks`, it allows at once and the reply is ignored."""

    decider: Decider
    async_hooks: AsyncHooks | None = None

    @property
    def language(self) -> str:
        return self.decider.language

    async def run(self, hooks: Sequence[Hook], event: Event, scope: Scope) -> list[TimedDecision]:
        if inside_an_agent() and isinstance(hooks[0].target, ModelHook):
            return [(answer_inside_an_agent(event), 0.0)]
        if self.async_hooks:
            self.async_hooks.schedule(hooks[0], self.decider, event, scope)
            return [(ALLOW, 0.0)]
        started = now()
        answer: Decision | Failure
        try:
            answer = await self.decider.decide(event, scope)
        except Failure as failure:
            answer = failure
        return [(answer, (now() - started) * 1000)]
