"""One whole load of config and plugins."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable, Iterable
from functools import cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from kward_host.backends.mcp import McpServer, configured_servers
from kward_host.backends.models import Models
from kward_host.base.config import Document, Settings
from kward_host.base.errors import Diagnostic, Failure, HostError
from kward_host.base.files import content_of
from kward_host.base.home import named_in_config
from kward_host.dialects.handler_factory import HandlerFactory, HookFile
from kward_host.dialects.kward import read_hooks
from kward_host.dialects.workspace import read_workspace
from kward_host.generations.resources import HostResources
from kward_host.pipeline.disabled import describe_until
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.permissions import Permissions
from kward_host.pipeline.table import HookTable
from kward_host.plugins import lifecycle
from kward_host.plugins.discovery import LANGUAGES, check_source, plugin_files
from kward_host.plugins.python.plugin import Plugin
from kward_host.plugins.records import PluginFile, Runtime
from kward_host.plugins.registry import Registry
from kward_host.plugins.services import Environment
from kward_host.ruby.shim import Shim

if TYPE_CHECKING:
    from kward_host.plugins.python.runtime import PythonRuntime


class Generation:
    entries: HookFile
    table: HookTable

    def __init__(self, shared: HostResources) -> None:
        """Reads the config. Raises HostError if that cannot be used."""
        self.faults: list[Diagnostic] = []  # Held back until it is known that this generation will serve.
        self.left_out: set[str] = set()  # Files that were not loaded because the user has disabled them.
        self.contents: dict[str, object] = {}  # By file, something that differs if it or what it requires does.
        self.hook_files: list[str] = []  # Other systems', which the config names.
        self.epoch = object()  # Replaced whenever sessions must read their workspace's hooks again.
        self.bundles = HookFile()
        self.shim: Shim | None = None
        self.sources = shared.sources
        self._shared = shared
        self.disabled = shared.disabled
        self._off = shared.disabled.current()
        self._announced = self._started = False
        try:
            config = self._read_config()
        except HostError:
            if str(shared.sources.config_file) not in self._off:
                raise
            self.left_out.add(str(shared.sources.config_file))
            config = self._use(Document("config", {}))
        self.models = Models(self.settings.model, shared.workers)
        self.mcp = shared.mcp
        self._factory = HandlerFactory(
            shared.catalog,
            shared.connections,
            shared.background,
            shared.depth,
            self.models,
            shared.consult,
            shared.mcp,
            lambda: self.mcp_servers,
        )
        self.environment = Environment(config, shared.home, shared.memory, shared.workers, self.report, self.models)
        self.registry = Registry(shared.catalog, self.environment)
        self._runtimes: dict[str, Runtime] = {}

    @cached_property
    def mcp_servers(self) -> dict[str, McpServer]:
        """Read on first use, since most hosts never need them."""
        return configured_servers(self.environment.config, self.report)

    @cached_property
    def _python(self) -> PythonRuntime:
        from kward_host.plugins.python.runtime import PythonRuntime  # Those with only Ruby plugins are spared it.

        runtime = self._runtimes["python"] = PythonRuntime(self.registry, self.settings.hook_timeout_seconds)
        return runtime

    async def load(self) -> None:
        """Raises HostError if Ruby is needed and missing. Call `close` in any case."""
        sources, seconds = self.sources, self.settings.load_timeout_seconds
        self.entries = read_hooks(self.environment.config, self._factory, self.environment.secrets, self.report)
        self._read_claude_hooks()
        await self._read_bundles()
        for folder in sources.plugin_dirs:
            if not folder.exists():
                raise HostError(f"The plugin folder {folder} does not exist.")
        paths = [path for folder in sources.folders for path in plugin_files(folder, self.report)]
        paths = [path for path in paths if not sources.languages or LANGUAGES[path.suffix] in sources.languages]
        installed = self._shared.workers.in_thread(lambda: sources.entry_points)  # While Ruby starts.
        if any(LANGUAGES[path.suffix] == "ruby" and str(path) not in self._off for path in paths):
            shim = Shim(self.registry, self.settings)
            await shim.start()
            self.shim = self._runtimes["ruby"] = shim
        for path in paths:
            await self._add(PluginFile(str(path), LANGUAGES[path.suffix]), self._load_file)
        for entry in await installed:
            load = partial(self._python.load_plugins, find=partial(_plugins_at, entry), seconds=seconds)
            await self._add(PluginFile(entry.value, "python"), load)
        for plugin in sources.plugins:
            await self._add_given(plugin)
        if self.shim:
            self.shim.supervise()
        self.table = self._table(self.bundles.hooks)
        if sources.config_file and (content := content_of(sources.config_file)) is not None:
            self.contents[str(sources.config_file)] = content
        self._note_what_is_not_applied()

    def workspace(self, root: Path) -> tuple[HookFile, list[Diagnostic]]:
        """The workspace's trusted hooks, and what is wrong with them. Raises HostError if they cannot be parsed."""
        faults: list[Diagnostic] = []
        if (home := self._shared.home) is None:
            return HookFile(), faults
        found = read_workspace(home, root, self._factory, self.environment.secrets, faults.append, self.entries)
        return found, [fault for fault in faults if fault.path not in self.disabled.current()]

    def table_with(self, workspace: HookFile, bundles: HookFile | None = None) -> HookTable:
        """`bundles` are an earlier generation's, for a turn that began under it."""
        bundles = bundles or self.bundles
        return (
            self._table([*workspace.hooks, *bundles.hooks])
            if workspace.hooks or bundles is not self.bundles
            else self.table
        )

    def check_strict(self, faults: Iterable[Diagnostic]) -> None:
        if self.settings.strict and (
            errors := [
                str(fault) for fault in faults if fault.level == "error" and fault.path not in self.disabled.current()
            ]
        ):
            raise HostError(
                "\n".join([*errors, "Nothing runs until this is mended, unless kward_host.strict is false."])
            )

    def report(self, diagnostic: Diagnostic) -> None:
        if self._announced or diagnostic.level == "log" or (diagnostic.level == "notice" and not diagnostic.path):
            self._shared.report(diagnostic)
        else:
            self.faults.append(diagnostic)

    def announce(self) -> None:
        self._announced = True
        for fault in self.faults:
            self._shared.report(fault)

    async def start(self) -> None:
        self._started = True
        if self._shared.audit and not self.left_out:
            self._shared.audit.keep = self.settings.audit_files
        await lifecycle.start(self.registry, self.settings.load_timeout_seconds)

    async def stop(self, reason: str) -> None:
        if self._started:
            self._started = False
            await lifecycle.stop(self.registry, reason, self.settings.load_timeout_seconds)

    @property
    def busy(self) -> bool:
        return any(runtime.busy for runtime in self._runtimes.values())

    async def wait_idle(self) -> None:
        for runtime in self._runtimes.values():
            await runtime.wait_idle()

    async def close(self) -> None:
        for runtime in self._runtimes.values():
            await runtime.close()

    def _read_config(self) -> Document:
        sources = self.sources
        if sources.config_file:
            return self._use(Document.read(sources.config_file, self.report))
        return self._use(Document.of(sources.config or {}, self.report))

    def _use(self, config: Document) -> Document:
        self.settings = Settings.read(config, self.report, strict=self.sources.strict)
        self.permissions = Permissions(config)
        config.section("hooks")
        return config

    def _read_claude_hooks(self) -> None:
        if not self.settings.claude_code:
            return
        from kward_host.dialects.claude_settings import ClaudeSource, read_claude_hooks

        home = self.sources.home
        for name in self.settings.claude_code:
            source = ClaudeSource(named_in_config(name, home), home)
            if str(source.file) in self._off:
                self.left_out.add(str(source.file))
                continue
            self.hook_files.append(str(source.file))
            self.contents[str(source.file)] = content_of(source.file)
            read_claude_hooks(source, self.entries, self._factory, self.environment.secrets, self.report)

    async def _read_bundles(self) -> None:
        home = self.sources.home
        if home is None or not os.path.lexists(home.bundle_state):
            return
        from kward_host.dialects.kairo.loading import read_bundles

        self.contents[str(home.bundle_state)] = content_of(home.bundle_state)
        read = partial(read_bundles, home, self._factory, self.environment.secrets, self.report)
        self.bundles = await self._shared.workers.in_thread(read)

    def _table(self, more: list[Hook]) -> HookTable:
        hooks = [*self.registry.hooks, *self.entries.hooks, *more]
        return HookTable(hooks, self._shared.catalog, frozenset(self.settings.observe))

    async def _load_file(self, file: PluginFile) -> None:
        check_source(Path(file.path), self.report)
        runtime = self._python if file.language == "python" else self._runtimes[file.language]
        await runtime.load_file(file, self.settings.load_timeout_seconds)

    async def _add(self, file: PluginFile, load: Callable[[PluginFile], Awaitable[None]]) -> None:
        if file.path in self._off:
            file.disabled = True
            self.left_out.add(file.path)
            self.registry.skip(file)
            return
        try:
            await load(file)
        except Failure as failure:
            file.error = failure.diagnostic("skipping this plugin", file.path, "error")
            self.report(file.error)
            self.registry.skip(file)
        else:
            self.registry.commit(file, self._runtimes[file.language])
            self.contents[file.path] = [content_of(path) for path in (file.path, *sorted(file.required))]

    async def _add_given(self, plugin: Plugin) -> None:
        """The embedder's own plugin is part of its program, so a fault in it is an error and no diagnostic."""
        file = PluginFile(plugin._path, "python")
        await self._python.load_plugins(file, lambda: [plugin], self.settings.load_timeout_seconds)
        self.registry.commit(file, self._python)

    def _note_what_is_not_applied(self) -> None:
        for target, until in self._off.items():
            self.report(Diagnostic(f"{target} is disabled {describe_until(until)}. See: kward-host hooks enable"))


def _plugins_at(entry: Any) -> list[Plugin]:
    found = entry.load()
    values = vars(found).values() if isinstance(found, ModuleType) else [found]
    if not (plugins := [value for value in values if isinstance(value, Plugin)]):
        raise TypeError(f"the entry point {entry.name} must name a Plugin, or a module that has one")
    return plugins
