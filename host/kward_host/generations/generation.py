"""One whole load of config and plugins."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from kward_host.backends.mcp import McpServer
from kward_host.backends.models import Models
from kward_host.base.config import Settings
from kward_host.base.errors import Diagnostic
from kward_host.dialects.pinned import PinnedPlugin, with_checks
from kward_host.dialects.protocol import HookFile, Reading
from kward_host.dialects.workspace import read_workspace
from kward_host.generations.findings import LoadFindings
from kward_host.generations.inputs.record import LoadRecord
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.permissions import Permissions
from kward_host.pipeline.stand_ins import NotLoaded, not_started
from kward_host.pipeline.switches.default_ids import ObservedIds, lasting_ids
from kward_host.pipeline.switches.disabled import Disabled, SwitchReminder
from kward_host.pipeline.table import HookTable
from kward_host.plugins import lifecycle
from kward_host.plugins.records import Runtime
from kward_host.plugins.registry import Registry
from kward_host.plugins.services.host import Environment
from kward_host.ruby.runtime import RubyRuntime


@dataclass(eq=False)
class Generation:
    """What a `Loader` loaded. It serves until the next reload, and closes when its last command has ended."""

    settings: Settings
    permissions: Permissions
    registry: Registry
    entries: HookFile  # The hooks from the config and the user's other hook files.
    turn_entries: HookFile  # Those that an agent's turn keeps through a reload.
    mcp_servers: Callable[[], Mapping[str, McpServer]]  # Read on first use, since most hosts never need them.
    ruby: RubyRuntime | None
    runtimes: Sequence[Runtime]
    findings: LoadFindings
    left_out: set[str]  # The files that were not loaded, because the user had disabled them.
    record: LoadRecord
    reading: Reading
    disabled: Disabled
    observed_ids: ObservedIds
    has_usual_ids: bool  # False if missing plugins have shifted the default ids.
    _plain_tables: dict[int, HookTable] = field(default_factory=dict, init=False)  # By `hooks_version`.
    _started: bool = field(default=False, init=False)

    @property
    def environment(self) -> Environment:
        return self.registry.environment

    @property
    def models(self) -> Models:
        return self.registry.environment.models

    @property
    def faults(self) -> list[Diagnostic]:
        """What the load found, and is still so."""
        held = self.findings.held
        return [each for each in held if not isinstance(each, SwitchReminder) or each in self.disabled.reminders()]

    @property
    def pinned_plugins(self) -> list[PinnedPlugin]:
        return [*self.entries.plugins, *self.turn_entries.plugins]

    @property
    def hooks(self) -> list[Hook]:
        """Those that hold in every workspace."""
        return [*self.registry.hooks, *self.entries.hooks, *self.turn_entries.hooks]

    @property
    def hooks_version(self) -> int:
        """It grows when a plugin adds a hook as it runs, or turns out not to have started."""
        return len(self.registry.hooks) + len(self.registry.without_storage)

    def read_workspace(self, root: Path) -> tuple[HookFile, list[Diagnostic]]:
        """The workspace's trusted hooks, and what is wrong with them. Raises HostError if they cannot be parsed."""
        faults: list[Diagnostic] = []
        if self.reading.home is None:
            return HookFile(), faults
        disabled = self.disabled.current()
        found = read_workspace(self.reading.home, root, replace(self.reading, report=faults.append, disabled=disabled))
        return found, [fault for fault in faults if fault.path not in disabled]

    def table_with(
        self, workspace: HookFile, faults: Sequence[Diagnostic], turn_entries: HookFile | None = None
    ) -> HookTable:
        """`faults` are the workspace's. `turn_entries` are an earlier generation's, for a turn that began under it."""
        turn_entries = turn_entries or self.turn_entries
        if not (workspace.hooks or faults) and turn_entries is self.turn_entries:
            return self._plain_table()
        return self._table([*workspace.hooks, *turn_entries.hooks], faults)

    def files_due_back(self) -> set[str]:
        """Those that were disabled when this generation loaded, and no longer are."""
        return self.left_out - self.disabled.current().keys()

    @property
    def failed_files(self) -> set[str]:
        return {file.path for file in self.registry.files if file.error}

    @property
    def may_load_better_later(self) -> bool:
        return any(file.error_may_pass for file in self.registry.files)

    @property
    def files_behind_hooks(self) -> set[str]:
        """The files without which some hook or permission rule might be gone."""
        return self.record.used - {file.path for file in self.registry.files if not file.hooks}

    async def start(self) -> None:
        self._started = True
        stores = self.environment.stores
        if stores.server:
            for fault in await self.environment.workers.in_thread(lambda: dict.fromkeys(stores.carry_over())):
                self.environment.report(Diagnostic(fault))
        await lifecycle.start(self.registry, self.settings.load_timeout_seconds)

    async def stop(self, reason: str) -> None:
        if self._started:
            self._started = False
            await lifecycle.stop(self.registry, reason, self.settings.load_timeout_seconds)

    @property
    def busy(self) -> bool:
        return any(runtime.busy for runtime in self.runtimes)

    async def wait_idle(self) -> None:
        for runtime in self.runtimes:
            await runtime.wait_idle()

    async def close(self) -> None:
        for runtime in self.runtimes:
            await runtime.close()

    def _plain_table(self) -> HookTable:
        """Shared by all the workspaces that have no hooks of their own."""
        version = self.hooks_version
        if version not in self._plain_tables:
            self._plain_tables = {version: self._table(self.turn_entries.hooks)}
        return self._plain_tables[version]

    def _table(self, more: list[Hook], faults: Sequence[Diagnostic] = ()) -> HookTable:
        waiting = self.registry.without_storage
        own = [not_started(each, why) if (why := waiting.get(each.source)) else each for each in self.registry.hooks]
        hooks = [*with_checks(own, self.pinned_plugins), *self.entries.hooks, *more]
        if self.has_usual_ids:
            self.disabled.rename(lasting_ids(self.disabled.current(), hooks))
        observed = self.observed_ids.hooks_named(self.settings.observe, hooks, remembers=self.has_usual_ids)
        missing = [fault for fault in (*self.faults, *faults) if isinstance(fault, NotLoaded)]
        return HookTable(hooks, self.registry.catalog, observed, () if self.settings.strict is False else missing)
