"""What a host keeps from one generation to the next."""

from __future__ import annotations

import logging
from typing import TYPE_CHECKING

from kward_host.backends.mcp import McpPool
from kward_host.base.errors import Diagnostic, Report
from kward_host.base.process.child import next_depth
from kward_host.base.secrets.known import close_secrets, open_secrets
from kward_host.base.tasks.concurrency import Workers
from kward_host.generations.sources import Sources
from kward_host.handlers.http import Connections
from kward_host.handlers.model import Consult
from kward_host.handlers.runners import AsyncHooks
from kward_host.pipeline.audit.log import AuditLog
from kward_host.pipeline.catalog import Catalog
from kward_host.pipeline.switches.default_ids import ObservedIds
from kward_host.pipeline.switches.disabled import Disabled
from kward_host.plugins.services.stores.choice import HostStores

if TYPE_CHECKING:
    from kward_host.pipeline.recording.recorder import Recorder


class HostResources:
    """Threads, connections, the audit log and the like. They live from a host's opening to its closing."""

    def __init__(self, sources: Sources, catalog: Catalog, on_diagnostic: Report | None, consult: Consult) -> None:
        self.sources = sources
        self.home = sources.home
        self.catalog = catalog
        self.workers = Workers(self.report)
        self._on_diagnostic = on_diagnostic
        self.connections = Connections(self.workers)
        self.async_hooks = AsyncHooks(self.report)
        self.depth = next_depth()
        self.mcp = McpPool(self.workers, self.depth)
        self.consult = consult
        self._written_home = None if sources.mode.rehearses else self.home
        self.audit = AuditLog(self._written_home.logs, self.report) if self._written_home else None
        self.recorder: Recorder | None = None
        self.disabled = Disabled(self.home.disabled if self.home else None, self.report)
        self.observed_ids = ObservedIds(self.home.observed if self.home and sources.config_file else None)
        self.stores = HostStores(self.home, copies=sources.mode.rehearses)
        self.secrets = open_secrets()  # A key that a reload has replaced may still be valid, so it stays.

    def report(self, diagnostic: Diagnostic) -> None:
        """Any thread may call this. The user's callback runs on the loop."""
        self.workers.soon(self._deliver, diagnostic)

    def use_recorder(self) -> Recorder:
        """It is made on first use, so that a host which records nothing pays nothing."""
        if self.recorder is None:
            from kward_host.pipeline.recording.recorder import Recorder

            self.recorder = Recorder(self._written_home.recordings if self._written_home else None, self.report)
        return self.recorder

    async def close(self) -> None:
        if self.recorder:
            await self.workers.in_thread(self.recorder.close)
        await self.async_hooks.close()
        await self.connections.close()
        await self.mcp.close()
        await self.workers.close()
        self.stores.close()
        if self.audit:
            self.audit.close()
        close_secrets(self.secrets)

    def _deliver(self, diagnostic: Diagnostic) -> None:
        log = logging.getLogger("kward_host")
        if self._on_diagnostic is None:
            log.warning("%s", diagnostic)
            return
        try:
            self._on_diagnostic(diagnostic)
        except Exception:  # It is called from the middle of decisions, which must stand.
            log.exception("on_diagnostic failed on: %s", diagnostic)
