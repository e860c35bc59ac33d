"""What our own agent and frontends ask of a host or a session, beyond the manual. None of it is public."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from kward_host.backends.mcp import McpPool
from kward_host.base.errors import Diagnostic
from kward_host.base.home import Home
from kward_host.base.tasks.concurrency import Workers
from kward_host.generations.generation import Generation
from kward_host.generations.keeper import GenerationKeeper
from kward_host.generations.resources import HostResources
from kward_host.generations.watching.watcher import Watcher
from kward_host.pipeline.audit.log import AuditLog

if TYPE_CHECKING:
    from kward_host.pipeline.recording.recorder import Recorder


@dataclass(frozen=True)
class HostParts:
    """The inside of an open host. It lives until the host closes."""

    resources: HostResources
    keeper: GenerationKeeper
    watcher: Watcher | None


class Operations:
    """The base of `Host` and `Session`."""

    @property
    def _parts(self) -> HostParts:
        raise NotImplementedError

    @property
    def generation(self) -> Generation:
        """The one that serves at this instant, which a reload may be about to replace."""
        return self._parts.keeper.gate.generation

    async def started_generation(self) -> Generation:
        """The one that serves, after any swap that is under way. It is for work that a reload does not wait for."""
        with await self._parts.keeper.gate.lease() as generation:
            return generation

    async def catch_up(self) -> None:
        """In a watching host, wait for the reload that a changed file needs. Cancelling this does not cancel that."""
        if watcher := self._parts.watcher:
            await watcher.catch_up()

    @property
    def is_reloading(self) -> bool:
        return self._parts.keeper.reloading.locked()

    def read_workspaces_again(self) -> None:
        self._parts.keeper.workspaces.read_all()

    @property
    def standing_faults(self) -> list[Diagnostic]:
        """What is wrong with the running generation, and why the files on disk have not replaced it."""
        refusal = self._parts.keeper.refusal
        return [*self.generation.faults, *([refusal.diagnostic] if refusal else [])]

    def report(self, diagnostic: Diagnostic) -> None:
        """Any thread may call this."""
        self._parts.resources.report(diagnostic)

    @property
    def secrets(self) -> Collection[str]:
        """The values that must not be written or shown."""
        return self.generation.environment.secrets

    @property
    def home(self) -> Home | None:
        return self._parts.resources.home

    @property
    def config_file(self) -> Path | None:
        return self._parts.resources.sources.config_file

    @property
    def plugin_dirs(self) -> Sequence[Path]:
        """Those that the host was given."""
        return self._parts.resources.sources.plugin_dirs

    @property
    def workers(self) -> Workers:
        return self._parts.resources.workers

    @property
    def mcp_pool(self) -> McpPool:
        return self._parts.resources.mcp

    @property
    def audit_log(self) -> AuditLog | None:
        return self._parts.resources.audit

    def use_recorder(self) -> Recorder:
        return self._parts.resources.use_recorder()
