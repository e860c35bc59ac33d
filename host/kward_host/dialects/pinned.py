"""Ruby and Python plugins that come with a dialect's reviewed files, and run only while those are unchanged."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kward_host.base.errors import Failure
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


def with_checks(hooks: Iterable[Hook], pinned: Iterable[PinnedPlugin]) -> list[Hook]:
    """The hooks, where those of pinned plugins fail by their policies once their files have changed."""
    checks = {str(plugin.path): plugin.find_fault for plugin in pinned}
    runners: dict[tuple[int, FindFault], _CheckedRunner] = {}  # Hooks that shared a runner still run as one batch.

    def checked(hook: Hook) -> Hook:
        check = checks[hook.source]
        return replace(hook, runner=runners.setdefault((id(hook.runner), check), _CheckedRunner(hook.runner, check)))

    return [checked(hook) if hook.source in checks else hook for hook in hooks]


@dataclass(frozen=True, eq=False)
class _CheckedRunner:
    """Looks at the files before it lets a plugin's own runner run."""

    runner: Runner
    find_fault: FindFault

    @property
    def language(self) -> str:
        return self.runner.language

    async def run(self, hooks: Sequence[Hook], event: Event, scope: Scope) -> list[TimedDecision]:
        fault = await scope.workers.in_thread(self.find_fault)
        if fault:
            return [(Failure(fault.removesuffix(".")), 0.0)]
        return await self.runner.run(hooks, event, scope)
