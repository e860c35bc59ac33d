"""Load the config, the hook files and the plugins, as they are on disk now."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable, Mapping
from functools import cache, cached_property, partial
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from kward_host.backends.mcp import configured_servers
from kward_host.backends.models import Models
from kward_host.base.config import Document, Settings
from kward_host.base.errors import Failure, HostError, Report, describe_defect, describe_os_error
from kward_host.base.files import content_of, recording_reads
from kward_host.base.tasks.concurrency import uninterrupted
from kward_host.bundles.dialect import WITH_BUNDLES
from kward_host.dialects.handler_factory import HandlerFactory
from kward_host.dialects.pinned import PinnedPlugin, verify
from kward_host.dialects.protocol import HookFile, Reading
from kward_host.generations.findings import LoadFindings
from kward_host.generations.generation import Generation
from kward_host.generations.inputs.record import LoadRecord
from kward_host.generations.resources import HostResources
from kward_host.pipeline.permissions import Permissions
from kward_host.pipeline.stand_ins import NotLoaded
from kward_host.plugins.dependencies.using import dependency_files, use_dependencies
from kward_host.plugins.files.discovery import LANGUAGES, check_source, files_of_one_plugin, plugin_files
from kward_host.plugins.files.unloaded_files import report_stray_plugins
from kward_host.plugins.python.plugin import Plugin
from kward_host.plugins.records import PluginFile, Runtime
from kward_host.plugins.registry import Registry
from kward_host.plugins.services.host import Environment
from kward_host.plugins.services.stores.address import named_address
from kward_host.plugins.services.stores.choice import Stores
from kward_host.ruby.runtime import RubyRuntime
from kward_host.ruby.spare import SpareRuby

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

    from kward_host.plugins.python.runtime import PythonRuntime


# Errors of either language that the same files would raise again.
_MISTAKES_IN_CODE = frozenset(
    {"SyntaxError", "IndentationError", "TabError", "NameError", "NoMethodError", "AttributeError", "TypeError"}
)


class Loader:
    """Makes one `Generation`, and is then dropped."""

    _settings: Settings
    _permissions: Permissions
    _registry: Registry
    _folders: list[Path]  # The plugin folders that do not stand in for a bundle.

    def __init__(self, resources: HostResources, record: LoadRecord, spare: SpareRuby) -> None:
        """It notes in `record` what it reads, whether or not the load succeeds."""
        self._record = record
        self._spare = spare
        self._resources = resources
        self._sources = resources.sources
        self._findings = LoadFindings(resources.report)
        self._report = self._findings.report
        self._disabled = resources.disabled.current()
        self._left_out: set[str] = set()
        self._runtimes: dict[str, Runtime] = {}
        self._ruby: RubyRuntime | None = None

    async def load(self) -> Generation:
        """Raises HostError if the config cannot be used or Ruby is missing. A failed load leaves nothing running."""
        try:
            return await self._load()
        except BaseException as error:
            for runtime in self._runtimes.values():
                await uninterrupted(runtime.close())
            if isinstance(error, HostError) or not isinstance(error, Exception):
                raise
            cause = describe_os_error(error) if isinstance(error, OSError) else describe_defect(error)
            raise HostError(f"The plugins and hooks cannot be loaded. {cause}") from error

    async def _load(self) -> Generation:
        resources, home = self._resources, self._sources.home
        with recording_reads(self._record.read_by_host):
            config = self._read_config()
        models = Models(self._settings.model, resources.workers)
        environment = Environment(
            config,
            home,
            self._stores(config),
            resources.workers,
            self._report,
            models,
            self._record.by_plugins,
            resources.secrets,
        )
        self._registry = Registry(resources.catalog, environment)
        mcp_servers = cache(partial(configured_servers, config, self._report))
        factory = HandlerFactory(
            resources.catalog,
            resources.connections,
            resources.async_hooks,
            resources.depth,
            models,
            resources.consult,
            resources.mcp,
            mcp_servers,
        )
        entries, turn_entries = HookFile(), HookFile()
        reading = Reading(
            home=home,
            config=config,
            settings=self._settings,
            factory=factory,
            workers=resources.workers,
            secrets=environment.secrets,
            disabled=self._disabled,
            report=self._report,
            user_hooks=entries,
            hooks_above=self._sources.mode.hooks_above,
            plugin_dirs=self._sources.plugin_dirs,
            on_trial=self._sources.mode.on_trial,
        )
        for dialect in WITH_BUNDLES:
            read_by_host = self._record.read_by_host
            read_by_host |= {str(path): content_of(path) for path in dialect.user_files(home, self._settings)}
            with recording_reads(read_by_host):
                await dialect.read_user_hooks(reading, turn_entries if dialect.kept_through_a_turn else entries)
        added = [*entries.configs, *turn_entries.configs]
        self._permissions.tighten(added)
        for plugin in self._sources.rules(config, added):
            await self._add_given(plugin)
        pinned = {plugin.path: plugin for plugin in (*entries.plugins, *turn_entries.plugins)}
        environment.defaults.update({str(path): plugin.defaults for path, plugin in pinned.items()})
        checkouts = {folder.resolve() for folder in (*entries.plugin_dirs, *turn_entries.plugin_dirs)}
        self._folders = [folder for folder in self._sources.folders if folder.resolve() not in checkouts]
        await self._load_plugins(pinned)
        for reminder in resources.disabled.reminders():
            self._report(reminder)
        return Generation(
            settings=self._settings,
            permissions=self._permissions,
            registry=self._registry,
            entries=entries,
            turn_entries=turn_entries,
            mcp_servers=mcp_servers,
            ruby=self._ruby,
            runtimes=list(self._runtimes.values()),
            findings=self._findings,
            left_out=self._left_out | entries.left_out | turn_entries.left_out,
            record=self._record,
            reading=reading,
            disabled=resources.disabled,
            observed_ids=resources.observed_ids,
            has_usual_ids=self._sources.mode.has_usual_ids and not any(file.error for file in self._registry.files),
        )

    def _read_config(self) -> Document:
        """A config that cannot be used counts as empty if the user has disabled it."""
        path = self._sources.config_file
        try:
            if path is None:
                return self._use_config(Document.of(self._sources.config or {}, self._report))
            return self._use_config(Document.read(path, self._report))
        except HostError:
            if str(path) not in self._disabled:
                raise
        self._left_out.add(str(path))
        return self._use_config(Document("config", {}))

    def _use_config(self, config: Document) -> Document:
        self._settings = Settings.read(config, self._report)
        self._permissions = Permissions(config)
        config.section("hooks")
        return config

    def _stores(self, config: Document) -> Stores:
        address = named_address(config, self._settings) if self._sources.mode.shares_storage else None
        self._resources.secrets.update(address.passwords if address else ())
        return self._resources.stores.at(address)

    async def _load_plugins(self, pinned: Mapping[Path, PinnedPlugin]) -> None:
        sources, seconds = self._sources, self._settings.load_timeout_seconds
        paths = self._plugin_paths(pinned, self._report)
        gem_paths = use_dependencies(paths, self._report)
        installed = self._resources.workers.in_thread(lambda: sources.entry_points)  # While Ruby starts.
        ruby_paths = [path for path in paths if LANGUAGES[path.suffix] == "ruby" and str(path) not in self._disabled]
        if ruby_paths:
            self._ruby = RubyRuntime(self._registry, self._settings, gem_paths, sources.workspace, self._spare)
            await self._ruby.start(ruby_paths)
            self._runtimes["ruby"] = self._ruby
        for path in paths:
            file = PluginFile(str(path), LANGUAGES[path.suffix])
            if pin := pinned.get(path):
                file.name_in_bundle = pin.name
                file.verify = partial(verify, pin.find_fault, self._resources.workers)
            await self._add(file, self._load_file)
        for entry in await installed:
            load = partial(self._python.load_plugins, find=partial(_plugins_at, entry), seconds=seconds)
            await self._add(PluginFile(entry.value, "python"), load)
        for plugin in sources.plugins:
            await self._add_given(plugin)
        if self._ruby:
            self._ruby.supervise()
        # A folder that was moved away and back leaves no trace on the files in it.
        self._record.disturbed.update(map(str, set(paths) ^ set(self._plugin_paths(pinned, lambda _: None))))
        loaded = {*map(str, paths), *self._record.by_plugins.read}
        for folder in self._folders:
            if not sources.is_one_plugin(folder):
                report_stray_plugins(folder, loaded, self._report)

    def _plugin_paths(self, pinned: Iterable[Path], report: Report) -> list[Path]:
        for folder in self._sources.plugin_dirs:
            if not folder.exists():
                raise HostError(f"The plugin folder {folder} does not exist.")
        paths: list[Path] = []
        for folder in self._folders:
            find = files_of_one_plugin if self._sources.is_one_plugin(folder) else plugin_files
            paths += find(folder, report)
        return [path for path in (*paths, *pinned) if self._sources.mode.loads(path)]

    @cached_property
    def _python(self) -> PythonRuntime:
        from kward_host.plugins.python.runtime import PythonRuntime  # Those with only Ruby plugins are spared it.

        runtime = self._runtimes["python"] = PythonRuntime(
            self._registry, self._settings.hook_timeout_seconds, self._sources.mode.on_abandoned
        )
        return runtime

    async def _load_file(self, file: PluginFile) -> None:
        file.required.update(dependency_files(Path(file.path)))
        with recording_reads(self._record.read_by_host):
            check_source(Path(file.path), self._report)
        runtime = self._python if file.language == "python" else self._runtimes[file.language]
        await runtime.load_file(file, self._settings.load_timeout_seconds)

    async def _add(self, file: PluginFile, load: Callable[[PluginFile], Awaitable[None]]) -> None:
        if file.path in self._disabled:
            file.disabled = True
            self._left_out.add(file.path)
            self._registry.skip(file)
            return
        stores = self._registry.environment.stores
        failures = stores.failures
        try:
            await load(file)
        except Failure as failure:
            if stores.failures > failures:
                self._registry.without_storage[file.path] = failure
            file.error = NotLoaded.of(failure.diagnostic("skipping this plugin", file.path, "error"))
            file.error_may_pass = failure.note.partition(";")[0] not in _MISTAKES_IN_CODE
            self._report(file.error)
            self._registry.skip(file)
        else:
            self._registry.commit(file, self._runtimes[file.language])
        self._record.by_plugins.read.update(file.required)

    async def _add_given(self, plugin: Plugin) -> None:
        """The embedder's own plugin is part of its program, so a fault in it is an error and no diagnostic."""
        file = PluginFile(plugin._path, "python")
        await self._python.load_plugins(file, lambda: [plugin], self._settings.load_timeout_seconds)
        self._registry.commit(file, self._python)


def _plugins_at(entry: EntryPoint) -> list[Plugin]:
    found = entry.load()
    values = vars(found).values() if isinstance(found, ModuleType) else [found]
    plugins = [value for value in values if isinstance(value, Plugin)]
    if not plugins:
        raise TypeError(f"the entry point {entry.name} must name a Plugin, or a module that has one")
    return plugins
