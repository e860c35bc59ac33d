"""The owner of generations and lifetimes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import Enum
from pathlib import Path
from types import MappingProxyType
from typing import Any, Self, cast

from kward_host.backends.model_types import ModelName
from kward_host.base.errors import Diagnostic, UsageError
from kward_host.base.home import Home, absolute, workspace_at
from kward_host.base.process.forks import refuse_in_a_fork
from kward_host.base.secrets.variables import inherited_secrets
from kward_host.base.tasks.concurrency import uninterrupted
from kward_host.base.values import to_text
from kward_host.foreign.other_names import kward_event_for, kward_tool_for
from kward_host.generations.changes import Changes
from kward_host.generations.keeper import GenerationKeeper
from kward_host.generations.resources import HostResources
from kward_host.generations.sources import EMBEDDED, LoadMode, Sources
from kward_host.generations.watching.watcher import Watcher
from kward_host.operations import HostParts, Operations
from kward_host.pipeline.catalog import Catalog
from kward_host.pipeline.origin import Origin
from kward_host.pipeline.scope import Scope
from kward_host.plugins.identity import PluginInfo
from kward_host.plugins.python.plugin import Plugin
from kward_host.plugins.records import Action, Command, Tool
from kward_host.rule_settings import chosen_rules, rule_plugins
from kward_host.session import Session

Folder = str | os.PathLike[str]


class _Default(Enum):
    HOME = "the user's home"


def home_named(home: Folder | _Default | None = _Default.HOME) -> Home | None:
    """What the argument `home` of `Host` stands for."""
    if home is _Default.HOME:
        return Home.of_user()
    return None if home is None else Home.at(home)


class Host(Operations):
    """Loads plugins and hooks, and serves sessions, for the length of an `async with` block.

    `home` is the folder that holds `.kward`. With None, nothing is discovered or written.
    `workspace` is for a host that serves one: Ruby plugins work in it, and it is the default of `session`.
    `mode` is for kward-host's own frontends, and is not part of the public API.
    """

    def __init__(
        self,
        *,
        on_diagnostic: Callable[[Diagnostic], object] | None = None,
        plugins: Iterable[Plugin] = (),
        plugin_dirs: Iterable[Folder] = (),
        config: Mapping[str, Any] | None = None,
        events: Mapping[str, Mapping[str, Any]] | None = None,
        watch: bool = False,
        home: Folder | _Default | None = _Default.HOME,
        workspace: Folder | None = None,
        mode: LoadMode = EMBEDDED,
    ) -> None:
        if isinstance(plugin_dirs, str | os.PathLike):
            raise UsageError("plugin_dirs takes a list of folders.")
        plugins = [plugins] if isinstance(plugins, Plugin) else list(plugins)
        if not all(isinstance(each, Plugin) for each in plugins):
            raise UsageError("plugins takes a list of Plugin objects. For folders of plugin files, use plugin_dirs.")
        if not isinstance(config, Mapping | None):
            raise UsageError("config takes a mapping. To read another file, set KWARD_CONFIG_PATH.")
        own_home = home_named(home)
        root = None if workspace is None else workspace_at(workspace)
        folders = [absolute(folder) for folder in plugin_dirs]
        self._sources = Sources(own_home, folders, plugins, config, mode, chosen_rules, rule_plugins, root)
        self._catalog = Catalog(events, kward_event_for, kward_tool_for)
        self._on_diagnostic = on_diagnostic
        self._watch = watch
        self._open_parts: HostParts | None = None

    async def __aenter__(self) -> Self:
        if self._open_parts:
            raise UsageError("This host is already open.")
        resources = HostResources(self._sources, self._catalog, self._on_diagnostic, _consult)
        keeper = GenerationKeeper(resources, watch=self._watch)
        watcher = Watcher(keeper, resources) if self._watch else None
        self._open_parts = HostParts(resources, keeper, watcher)
        try:
            await keeper.open()
        except BaseException:
            await uninterrupted(self._close())
            raise
        if watcher:
            watcher.start()
        return self

    async def __aexit__(self, *_error: object) -> None:
        await uninterrupted(self._close())

    @property
    def plugins(self) -> Sequence[PluginInfo]:
        return tuple(self.generation.registry.plugins)

    @property
    def commands(self) -> Mapping[str, Command]:
        return MappingProxyType(self.generation.registry.commands)

    @property
    def tools(self) -> Mapping[str, Tool]:
        return MappingProxyType(self.generation.registry.tools)

    @property
    def actions(self) -> Mapping[str, Action]:
        return MappingProxyType(self.generation.registry.actions)

    def session(self, workspace: Folder | None = None, *, env: Mapping[str, str] | None = None) -> Session:
        """`workspace` is the host's by default, else the current folder. `env` is for command hooks' environment."""
        root = workspace_at((self._sources.workspace or ".") if workspace is None else workspace)
        variables = {name: to_text(value) for name, value in (env or {}).items()}
        if any(not name or "=" in name or "\0" in name + value for name, value in variables.items()):
            raise UsageError("A name in env is empty or has a =, or a name or value has a NUL.")
        return self.session_from(Origin(env=variables), root)

    async def reload(self) -> Changes:
        """Load everything afresh. If that would lose something that works, raise HostError and keep what serves."""
        return await self._parts.keeper.reload()

    def session_from(self, origin: Origin, root: Path, *, has_caught_up: bool = False) -> Session:
        """For our own frontends. Just after `catch_up`, the last read of the workspace's hook files may still do."""
        self._parts.resources.secrets.update(inherited_secrets(origin.env))
        workspaces = self._parts.keeper.workspaces
        return Session(self._parts, (workspaces.reopen if has_caught_up else workspaces.open)(root), origin)

    @property
    def _parts(self) -> HostParts:
        if self._open_parts is None or not self._open_parts.keeper.is_open:
            raise UsageError("The host is not open. Use it inside `async with Host() as host:`.")
        refuse_in_a_fork(self._open_parts.resources.workers.pid)
        return self._open_parts

    async def _close(self) -> None:
        parts = self._open_parts
        if parts and parts.resources.workers.pid == os.getpid():  # A fork leaves it to its parent.
            if parts.watcher:
                await parts.watcher.stop()
            await parts.keeper.close()
            self._open_parts = None
            await parts.resources.close()


async def _consult(scope: Scope, prompt: str, name: ModelName) -> str:
    from kward_host.agent.consult import consult

    return await consult(cast(Session, scope.session), prompt, name)
