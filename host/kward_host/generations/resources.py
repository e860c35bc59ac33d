"""What a host keeps from one generation to the next."""

from __future__ import annotations

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from kward_host.backends.mcp import McpPool
from kward_host.base.child import next_depth
from kward_host.base.concurrency import Workers
from kward_host.base.errors import Diagnostic, Report
from kward_host.base.home import Home
from kward_host.handlers.http import Connections
from kward_host.handlers.model import Consult
from kward_host.handlers.runners import Background
from kward_host.pipeline.audit.log import AuditLog
from kward_host.pipeline.catalog import Catalog
from kward_host.pipeline.disabled import Disabled
from kward_host.plugins.python.plugin import Plugin

_ENTRY_POINTS = "kward_host.plugins"


@dataclass(frozen=True)
class Sources:
    """Where a host's plugins and config come from."""

    home: Home | None
    plugin_dirs: Sequence[Path]
    plugins: Sequence[Plugin]
    config: Mapping[str, Any] | None
    strict: bool = False  # Unless the config says.
    installed: bool = True  # Whether packages' entry points count.
    languages: Collection[str] = ()  # If it has any, plugin files of other languages are not loaded.

    @property
    def folders(self) -> list[Path]:
        folders = [*([self.home.plugins] if self.home else []), *self.plugin_dirs]
        return list({folder.resolve(): folder for folder in reversed(folders)}.values())[::-1]

    @property
    def config_file(self) -> Path | None:
        return self.home.config if self.home and self.config is None else None

    @cached_property
    def entry_points(self) -> list[Any]:
        """Found once: installed packages are not imported afresh by a reload."""
        if self.home is None or not self.installed:
            return []
        from importlib.metadata import entry_points

        return sorted(entry_points(group=_ENTRY_POINTS), key=lambda entry: entry.name)


class HostResources:
    def __init__(self, sources: Sources, catalog: Catalog, on_diagnostic: Report | None, consult: Consult) -> None:
        self.sources = sources
        self.home = sources.home
        self.catalog = catalog
        self.workers = Workers()
        self._on_diagnostic = on_diagnostic
        self.connections = Connections(self.workers)
        self.background = Background(self.report)
        self.depth = next_depth()
        self.mcp = McpPool(self.workers, self.depth)
        self.consult = consult
        self.audit = AuditLog(self.home.logs, self.report) if self.home else None
        self.disabled = Disabled(self.home.disabled if self.home else None, self.report)
        self.memory: dict[str, dict[str, Any]] = {}

    def report(self, diagnostic: Diagnostic) -> None:
        """Any thread may call this. The user's callback runs on the loop."""
        self.workers.soon(self._deliver, diagnostic)

    async def close(self) -> None:
        await self.background.close()
        await self.connections.close()
        await self.mcp.close()
        await self.workers.close()
        if self.audit:
            self.audit.close()

    def _deliver(self, diagnostic: Diagnostic) -> None:
        log = logging.getLogger("kward_host")
        if self._on_diagnostic is None:
            log.warning("%s", diagnostic)
            return
        try:
            self._on_diagnostic(diagnostic)
        except Exception:  # It is called from the middle of decisions, which must stand.
            log.exception("on_diagnostic failed on: %s", diagnostic)
