"""While something that may hold a guard does not load, a stand-in denies what that guard could have stopped."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kward_host.base.errors import Crash, Diagnostic, Failure
from kward_host.pipeline.event import Event
from kward_host.pipeline.hook import Hook, TimedDecision
from kward_host.pipeline.scope import Scope
from kward_host.pipeline.selecting.selectors import Selector

STAND_IN = "stand-in"  # Its language.


@dataclass(frozen=True)
class NotLoaded(Diagnostic):
    """A file or an entry is left out, and hooks may be missing with it. A file's hooks may be for any event."""

    events: tuple[str, ...] | None = None
    hook_id: str | None = None
    lasting_id: str | None = None
    selector: Selector | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, fault: Diagnostic) -> NotLoaded:
        return cls(fault.message, fault.path, fault.line, fault.level)

    def stand_in(self, event: str) -> Hook:
        """It runs last, so that a guard which did load gives its own reason."""
        path = self.path or self.hook_id or ""
        return Hook(
            id=self.hook_id or path,
            lasting_id=self.lasting_id,
            event=event,
            order=sys.maxsize,
            description="Stands in for hooks that did not load",
            failure_policy="deny",
            source=path,
            path=path,
            line=self.line,
            selector=self.selector,
            runner=_Failing(self.message),
        )


def not_started(hook: Hook, why: Failure) -> Hook:
    """The hook, failing by its policy. Its plugin may lack what it reads as it starts, such as a freeze."""
    return replace(hook, runner=_NotStarted(hook.runner.language, str(why)))


@dataclass(frozen=True, eq=False)
class _NotStarted:
    language: str
    reason: str

    async def run(self, hooks: Sequence[Hook], event: Event, scope: Scope) -> list[TimedDecision]:
        return [(Crash("its plugin cannot start until the storage server is back", self.reason), 0.0)]


@dataclass(frozen=True, eq=False)
class _Failing:
    reason: str

    language = STAND_IN

    async def run(self, hooks: Sequence[Hook], event: Event, scope: Scope) -> list[TimedDecision]:
        cause = "it did not load, so what it may guard is denied until that is mended"
        reason = self.reason.removeprefix("skipping this plugin: ")
        return [(Crash(cause, reason), 0.0)]  # Its quote is never logged, and this one may hold a file's source.
