"""What the shim's stand-ins for Kward's helpers, such as `ConfigFiles`, ask of the host."""

from __future__ import annotations

from typing import Any

from kward_host.base.errors import Diagnostic
from kward_host.pipeline.catalog import POLICIES, phase_of, unknown_policy
from kward_host.plugins.discovery import plugin_files
from kward_host.plugins.registry import Registry
from kward_host.plugins.storage import scoped_key


class KwardFacts:
    """Answers the shim's `kward.*` calls for one generation."""

    def __init__(self, registry: Registry) -> None:
        self._catalog = registry.catalog
        self._environment = registry.environment

    def answer(self, name: str, arguments: list[Any]) -> Any:
        home = self._environment.home
        match name:
            case "home":
                return home and {"config_path": str(home.config), "plugin_dir": str(home.plugins)}
            case "plugin_paths":
                paths = plugin_files(home.plugins, lambda _: None) if home else []
                return [str(path) for path in paths if path.suffix == ".rb"]
            case "scoped_key":
                return scoped_key(*arguments)
            case "config":
                return self._environment.config.values
            case "warn":
                return self._environment.report(Diagnostic(arguments[0], level="log"))
            case "events":
                return [[each.name, each.failure_policy, each.modifiable] for each in self._catalog.known.values()]
            case "phase":
                return phase_of(arguments[0])
            case "policy":
                if arguments[0] not in POLICIES:
                    raise ValueError(unknown_policy(arguments[0]))
                return arguments[0]
        raise LookupError(name)
