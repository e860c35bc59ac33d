"""The owner of generations and lifetimes."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from enum import Enum
from types import MappingProxyType
from typing import Any, Self, cast
from weakref import WeakSet

from kward_host.backends.models import ModelName
from kward_host.base.concurrency import uninterrupted
from kward_host.base.config import Settings
from kward_host.base.errors import Diagnostic, HostError, UsageError
from kward_host.base.home import Home, absolute, workspace_at, workspace_hook_file
from kward_host.base.limits import STOP_TASKS_SECONDS
from kward_host.base.values import to_text
from kward_host.generations.changes import Changes, changes, regressions
from kward_host.generations.gate import Gate
from kward_host.generations.generation import Generation
from kward_host.generations.resources import HostResources, Sources
from kward_host.generations.watch import Watcher
from kward_host.pipeline.catalog import Catalog
from kward_host.pipeline.scope import Scope
from kward_host.plugins.python.plugin import Plugin
from kward_host.plugins.records import Action, Command, PluginInfo, Tool
from kward_host.session import Session

Folder = str | os.PathLike[str]


class _Default(Enum):
    HOME = "the user's home"


class Host:
    """Loads plugins and hooks, and serves sessions, for the length of an `async with` block.

    `home` is the folder that holds `.kward`. With None, nothing is discovered or written.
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
    ) -> None:
        if isinstance(plugin_dirs, str | os.PathLike):
            raise UsageError("plugin_dirs takes a list of folders.")
        plugins = [plugins] if isinstance(plugins, Plugin) else list(plugins)
        if not all(isinstance(each, Plugin) for each in plugins):
            raise UsageError("plugins takes a list of Plugin objects. For folders of plugin files, use plugin_dirs.")
        if not isinstance(config, Mapping | None):
            raise UsageError("config takes a mapping. To read another file, set KWARD_CONFIG_PATH.")
        own_home = Home.of_user() if home is _Default.HOME else None if home is None else Home.at(home)
        self._sources = Sources(own_home, [absolute(folder) for folder in plugin_dirs], plugins, config)
        self._catalog = Catalog(events)
        self._on_diagnostic = on_diagnostic
        self._watch = watch
        self._opened: Gate | None = None

    async def __aenter__(self) -> Self:
        if self._opened:
            raise UsageError("This host is already open.")
        self._shared = HostResources(self._sources, self._catalog, self._on_diagnostic, _consult)
        self._sessions: WeakSet[Session] = WeakSet()
        self._generations: set[Generation] = set()  # The one that serves, and any with a command still running.
        self._reloading = asyncio.Lock()
        self._watcher = Watcher(self._sources, self._shared.report) if self._watch else None
        self._watching: asyncio.Task[None] | None = None
        self._refusal: Diagnostic | None = None  # Why the files as they are now do not serve.
        try:
            generation = await self._build(None)
            self._opened = Gate(
                generation, self._shared.disabled, lambda: self._reload_if(lambda: self._gate.lacks_a_file)
            )
            await self._start(generation)
        except BaseException:
            await uninterrupted(self._close())
            raise
        if self._watcher:
            self._watching = asyncio.create_task(self._reload_on_change(self._watcher))
        return self

    async def __aexit__(self, *_error: object) -> None:
        await uninterrupted(self._close())

    @property
    def plugins(self) -> Sequence[PluginInfo]:
        return tuple(self._gate.generation.registry.plugins)

    @property
    def commands(self) -> Mapping[str, Command]:
        return MappingProxyType(self._gate.generation.registry.commands)

    @property
    def tools(self) -> Mapping[str, Tool]:
        return MappingProxyType(self._gate.generation.registry.tools)

    @property
    def actions(self) -> Mapping[str, Action]:
        return MappingProxyType(self._gate.generation.registry.actions)

    def session(self, workspace: Folder | None = None, *, env: Mapping[str, str] | None = None) -> Session:
        """`workspace` is the current folder by default. `env` is added to the environment of command hooks."""
        root = workspace_at("." if workspace is None else workspace)
        variables = {name: to_text(value) for name, value in (env or {}).items()}
        if any(not name or "=" in name or "\0" in name + value for name, value in variables.items()):
            raise UsageError("A name in env is empty or has a =, or a name or value has a NUL.")
        if self._watcher:
            self._watcher.add(str(workspace_hook_file(root)))
        self._sessions.add(session := Session(self._shared, self._gate, root, variables))
        return session

    async def reload(self) -> Changes:
        """Load everything afresh. If that would lose something that works, raise HostError and keep what serves."""
        if self._gate.depth:
            raise UsageError("A hook cannot reload the host, since a reload waits for running hooks.")
        async with self._reloading:
            return await self._reload()

    @property
    def _gate(self) -> Gate:
        if self._opened is None:
            raise UsageError("The host is not open. Use it inside `async with Host() as host:`.")
        return self._opened

    async def _build(self, old: Generation | None) -> Generation:
        if self._watcher:
            self._watcher.before_load()
        new = Generation(self._shared)
        try:
            await new.load()
            if old and (reasons := list(regressions(old, new))):
                raise HostError("\n".join(reasons))
            self._accept(new)
        except BaseException:
            await uninterrupted(new.close())
            raise
        self._generations.add(new)
        return new

    def _accept(self, generation: Generation) -> None:
        generation.check_strict(generation.faults)
        generation.announce()

    async def _start(self, generation: Generation) -> None:
        await generation.start()
        self._note_what_is_loaded()

    def _note_what_is_loaded(self) -> None:
        if self._watcher:
            generation = self._gate.generation
            required = [*generation.hook_files, *(path for file in generation.registry.files for path in file.required)]
            self._watcher.after_load([*required, *(str(workspace_hook_file(s.workspace)) for s in self._sessions)])

    async def _reload(self) -> Changes:
        old = self._gate.generation
        try:
            new = await self._build(old)
        except HostError as error:
            self._note_what_is_loaded()
            raise HostError(f"{error}\nThe reload is refused, and the last good plugins and hooks stay.") from None
        await uninterrupted(self._swap(old, new))
        return changes(old, new)

    async def _swap(self, old: Generation, new: Generation) -> None:
        async with self._gate.exclusive():
            await old.stop("reload")
            self._gate.generation = new
            await self._start(new)
        for session in list(self._sessions):
            session._read_workspace()
        if old.busy:
            self._shared.workers.spawn(self._retire(old))
        else:
            await self._retire(old)

    async def _retire(self, generation: Generation) -> None:
        await generation.wait_idle()
        await generation.close()
        self._generations.discard(generation)

    async def _reload_if(self, needed: Callable[[], bool]) -> Changes | None:
        async with self._reloading:
            return await self._reload() if self._opened and needed() else None

    async def _reload_on_change(self, watcher: Watcher) -> None:
        while not watcher.stopped.is_set():
            await self._shared.workers.in_thread(watcher.wait)
            await self._reload_if_changed(watcher)

    async def _reload_if_changed(self, watcher: Watcher) -> None:
        try:
            if found := await self._reload_if(lambda: not watcher.stopped.is_set() and watcher.changed()):
                self._refusal = None
                self._shared.report(Diagnostic(f"Reloaded: {found}.", level="notice"))
        except HostError as error:
            self._refusal = Diagnostic(str(error), level="error")
            self._shared.report(self._refusal)

    async def _close(self) -> None:
        if self._watcher and self._watching:
            self._watcher.stopped.set()
            await asyncio.wait([self._watching])
        async with self._reloading:
            if gate := self._opened:
                async with gate.exclusive(patience=STOP_TASKS_SECONDS):
                    gate.closed = True
                    await gate.generation.stop("shutdown")
            self._opened = None
        for generation in list(self._generations):
            await generation.close()
        for session in list(self._sessions):
            if sending := session._scope.sending:
                await asyncio.wait([sending], timeout=STOP_TASKS_SECONDS)
        await self._shared.close()


class InspectingHost(Host):
    """A host that only looks: it starts no plugin, and goes on past load faults even under `strict`."""

    def _accept(self, generation: Generation) -> None:
        generation.announce()

    async def _start(self, generation: Generation) -> None:
        pass


class UnattendedHost(Host):
    """A host whose diagnostics nobody watches, so it is `strict` unless the config says otherwise."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._sources = replace(self._sources, strict=True)

    @property
    def settings(self) -> Settings:
        return self._gate.generation.settings

    @property
    def standing_faults(self) -> list[Diagnostic]:
        return [*self._gate.generation.faults, *filter(None, [self._refusal])]

    async def catch_up(self) -> None:
        """Reload now for a change that the watcher has not yet acted on, so that a guard counts from its save."""
        if self._watcher:
            await self._reload_if_changed(self._watcher)


async def _consult(scope: Scope, prompt: str, name: ModelName) -> str:
    from kward_host.agent.consult import consult

    return await consult(cast(Session, scope.session), prompt, name)


def generation_of(host: Host) -> Generation:
    """For our own frontends, which show more than the public API does."""
    return host._gate.generation
