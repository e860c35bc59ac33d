"""What `plugin.host` offers an identified plugin of either language: config, storage, secrets and a log."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from kward_host.backends.models import Models
from kward_host.base.config import Document
from kward_host.base.errors import Diagnostic, Report
from kward_host.base.files import short_digest
from kward_host.base.home import Home
from kward_host.base.tasks.concurrency import Workers
from kward_host.base.values import EMPTY, freeze, to_text
from kward_host.plugins.files.used_files import UsedFiles
from kward_host.plugins.identity import Part, PluginInfo, TabScope, TransportScope
from kward_host.plugins.services.storage import Storage, scope_prefix
from kward_host.plugins.services.stores.choice import Stores

if TYPE_CHECKING:
    from structlog.typing import EventDict, FilteringBoundLogger

API_VERSION = "1"
PLUGIN_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]*")


@dataclass(frozen=True)
class Environment:
    """What one generation's plugins share."""

    config: Document
    home: Home | None
    stores: Stores
    workers: Workers
    report: Report
    models: Models
    files: UsedFiles
    secrets: set[str] = field(default_factory=set)  # What the host must never write or say.
    defaults: dict[str, Mapping[str, Any]] = field(default_factory=dict)  # By plugin file, and then by plugin id.


def _over(default: Any, given: Any) -> Any:
    """Objects are merged key by key. Any other value that is given replaces its default."""
    if not (isinstance(default, dict) and isinstance(given, dict)):
        return given
    return {**default, **{key: _over(default.get(key), value) for key, value in given.items()}}


class Services:
    """The services of one plugin, tab or transport. They live as long as it does."""

    def __init__(self, plugin: PluginInfo, environment: Environment, part: Part | None = None) -> None:
        """Raises ValueError or HostError if the config or state cannot be used.

        A transport goes by its own id, and an anonymous plugin's tab by the id of its type.
        """
        self._kind = "transport" if isinstance(part, TransportScope) else "plugin"
        tab = part if isinstance(part, TabScope) else None
        self.id: str = plugin.id or (tab.type_id if tab else "")
        if isinstance(part, TransportScope):
            self.id = part.transport_id
        self.version: str = plugin.version or ""
        self.api_version: str = API_VERSION
        self.source_path: str = plugin.path
        self.config: Mapping[str, Any] = environment.config.section(f"{self._kind}s").get(self.id, EMPTY)
        if not isinstance(self.config, dict):
            where = environment.config.fault("make it one.", f"{self._kind}s", self.id)
            raise ValueError(f"Kward {self._kind} config for {self.id} must be an object. {where}")
        if self._kind == "plugin" and (defaults := environment.defaults.get(plugin.path, EMPTY).get(self.id)):
            self.config = freeze(_over(defaults, self.config))
        if isinstance(part, TransportScope) and part.workspace:
            self.config = freeze(self.config | {"workspace": part.workspace})
        owner = f"chat.{short_digest(self.id)}" if tab and not plugin.id else self.id
        prefix = scope_prefix(tab.storage_namespace) if tab else ""
        self.storage = Storage(environment.stores.open(self._kind, owner), prefix)
        self._environment = environment

    def secret(self, name: str, env: str | None = None) -> str | None:
        """From the plugin's config, else the variable `env`, else `KWARD_<PLUGIN or TRANSPORT>_<ID>_<NAME>`."""
        if not name:
            raise ValueError("secret key is required")
        conventional = re.sub("[^A-Za-z0-9]", "_", f"KWARD_{self._kind}_{self.id}_{name}").upper()
        places = (self.config.get(name), os.environ.get(env) if env else None, os.environ.get(conventional))
        found = next((to_text(value) for value in places if value is not None), None)
        if found:
            self._environment.secrets.add(found)
        return found

    @cached_property
    def logger(self) -> FilteringBoundLogger:
        """A structlog logger whose lines become diagnostics. It leaves structlog's global settings alone."""
        import structlog

        fields = structlog.processors.KeyValueRenderer()

        def report(logger: Any, level: str, entry: EventDict) -> str:
            message, trace = entry.pop("event", ""), entry.pop("exception", "")
            line = " ".join(
                filter(None, (f"Kward {self._kind} {self.id}: {level}:", str(message), fields(logger, level, entry)))
            )
            self._environment.report(Diagnostic(f"{line}\n{trace}".rstrip(), level="log"))
            raise structlog.DropEvent

        logger: FilteringBoundLogger = structlog.wrap_logger(
            structlog.ReturnLogger(),
            processors=[structlog.processors.format_exc_info, report],
            wrapper_class=structlog.make_filtering_bound_logger(0),
            context_class=dict,
        ).bind()
        return logger
