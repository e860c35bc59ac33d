"""Ruby and Python plugins that come with a dialect's reviewed files, and run only while those are unchanged."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from kward_host.base.errors import Failure
from kward_host.base.tasks.concurrency import Workers
from kward_host.handlers.runners import Decider, HandlerRunner
from kward_host.pipeline.decision import Decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.hook import Hook, Runner, TimedDecision
from kward_host.pipeline.scope import Scope

# How the files differ from what was reviewed, or None. It reads the disk.
FindFault = Callable[[], str | None]


@dataclass(frozen=True)
class PinnedPlugin:
    """One plugin file for the loader to load. It lives as long as its generation."""

    path: Path
    name: str  # The same in every revision, while the path is not.
    find_fault: FindFault
    defaults: Mapping[str, Any]  # Config by plugin id, which yields to the user's.


def with_checks(hooks: Iterable[Hook], pinned: Iterable[PinnedPlugin]) -> list[Hook]:
    """The hooks, where those of pinned plugins fail by their policies once their files have changed."""
    checks = {str(plugin.path): plugin.find_fault for plugin in pinned}
    runners: dict[tuple[int, FindFault], _CheckedRunner] = {}  # Hooks that shared a runner still run as one batch.

    def shared(hook: Hook) -> Hook:
        check = checks[hook.source]
        return replace(hook, runner=runners.setdefault((id(hook.runner), check), _CheckedRunner(hook.runner, check)))

    return [shared(hook) if hook.source in checks else hook for hook in hooks]


def checked(hook: Hook, find_fault: FindFault) -> Hook:
    """An entry of a hook file, which fails by its policy once the files have changed."""
    assert isinstance(hook.runner, HandlerRunner)
    return replace(hook, runner=replace(hook.runner, decider=_CheckedDecider(hook.runner.decider, find_fault)))


async def verify(find_fault: FindFault, workers: Workers) -> None:
    """Raises Failure if the files have changed."""
    if fault := await workers.in_thread(find_fault):
        raise Failure(fault.removesuffix("."))


@dataclass(frozen=True)
class _CheckedDecider:
    decider: Decider
    find_fault: FindFault

    @property
    def language(self) -> str:
        return self.decider.language

    async def decide(self, event: Event, scope: Scope) -> Decision:
        await verify(self.find_fault, scope.workers)
        return await self.decider.decide(event, scope)


@dataclass(frozen=True, eq=False)
class _CheckedRunner:
    """Looks at the files before it lets a plugin's own runner run."""

    runner: Runner
    find_fault: FindFault

    @property
    def language(self) -> str:
        return self.runner.language

    async def run(self, hooks: Sequence[Hook], event: Event, scope: Scope) -> list[TimedDecision]:
        try:
            await verify(self.find_fault, scope.workers)
        except Failure as failure:
            return [(failure, 0.0)]
        return await self.runner.run(hooks, event, scope)
