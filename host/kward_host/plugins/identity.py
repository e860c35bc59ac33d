"""Who a piece of plugin code belongs to: a plugin, or one of its open tabs or running transports."""

from __future__ import annotations

from collections.abc import Callable, Coroutine, Mapping
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class PluginInfo:
    """One `Kward.plugin` block or `Plugin`. `id` and `version` are None if it is anonymous."""

    id: str | None
    version: str | None
    path: str
    language: str


@dataclass(frozen=True)
class TabScope:
    """One open tab, as its services see it."""

    plugin: PluginInfo
    type_id: str
    scope_key: str
    workspace: str
    capabilities: Mapping[str, Any] | None
    surface: str

    @property
    def storage_namespace(self) -> str:
        return f"plugin_chat:{self.type_id}:{self.scope_key}"


@dataclass(frozen=True)
class TransportScope:
    """One running transport. `gateway` is how it reaches sessions and turns: by a name, with JSON both ways."""

    plugin: PluginInfo
    transport_id: str
    gateway: Callable[[str, Mapping[str, Any]], Coroutine[Any, Any, Any]]
    profile: Mapping[str, Any] | None = None
    workspace: str | None = None  # The one that the user chose for this run, which replaces that of its config.


Part = TabScope | TransportScope
