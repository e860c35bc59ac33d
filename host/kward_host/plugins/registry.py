"""Everything that one generation's plugins have registered."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterator, Mapping
from dataclasses import replace
from itertools import count
from typing import Any

from kward_host.base.errors import Diagnostic, Failure
from kward_host.base.values import freeze, to_text
from kward_host.pipeline.catalog import BUILT_IN_TOOLS, Catalog
from kward_host.pipeline.hook import Hook, hook_problems
from kward_host.plugins.declarations import DECLARE, declare_hook
from kward_host.plugins.identity import PluginInfo
from kward_host.plugins.records import (
    Action,
    Command,
    Extension,
    Handler,
    PluginFile,
    Record,
    Runtime,
    StatusSource,
    Tool,
)
from kward_host.plugins.services.host import API_VERSION, PLUGIN_ID, Environment

# Kward reserves these too, so its plugins never have them. Its other names stay free for plugins written here.
BUILT_IN_COMMANDS = (
    *("clone", "compact", "exit", "export", "fork", "git", "hooks", "new", "quit", "reload", "rename", "resume", "tab"),
)


class Registry:
    """A file's declarations gather in its `PluginFile`, and count only from `commit`: all of a file, or none."""

    def __init__(self, catalog: Catalog, environment: Environment) -> None:
        self.catalog = catalog
        self.environment = environment
        self.files: list[PluginFile] = []
        self.plugins: list[PluginInfo] = []
        self.runtimes: dict[str, Runtime] = {}  # By the id of each identified plugin, in load order.
        self.hooks: list[Hook] = []
        self.commands: dict[str, Command] = {}
        self.actions: dict[str, Action] = {}
        self.tools: dict[str, Tool] = {}
        self.statuses: dict[str, StatusSource] = {}
        self.callbacks: dict[str, list[Handler]] = defaultdict(list)
        self.extensions: dict[str, dict[str, Extension]] = defaultdict(dict)
        self.closers: list[Callable[[], Awaitable[None]]] = []  # One for each open tab and running transport.
        self.without_storage: dict[str, Failure] = {}  # The files that could not load or start for want of its server.
        self.failing_statuses: set[Diagnostic] = set()

    def identify(self, file: PluginFile, identity: list[Any]) -> PluginInfo:
        """Begin one plugin of the file, from its id, version and api."""
        plugin = PluginInfo(None, None, file.path, file.language)
        if identity != [None, None, None]:
            if None in identity:
                raise ValueError("Plugin id, version, and api are required together")
            plugin_id, version, api = map(to_text, identity)
            if api != API_VERSION:
                raise ValueError(f'Unsupported Kward plugin API "{api}" for {plugin_id}; supported API: {API_VERSION}')
            if not PLUGIN_ID.fullmatch(plugin_id):
                raise ValueError(f"plugin id is invalid: {plugin_id}. Write it as com.example.name")
            if not version:
                raise ValueError("plugin version is required")
            first = next((other for other in (*self.plugins, *file.plugins) if other.id == plugin_id), None)
            if first:
                raise ValueError(f"Duplicate Kward plugin id: {plugin_id}, which {first.path} has")
            plugin = replace(plugin, id=plugin_id, version=version)
        file.plugins.append(plugin)
        return plugin

    def declare(self, file: PluginFile, handler: Handler, fields: Mapping[str, Any]) -> None:
        try:
            fields = freeze(fields)
        except ValueError as error:
            raise ValueError(f"The options of this {handler.kind} cannot be used: {error}") from None
        if handler.kind == "hook":
            number = len(self.hooks) + sum(isinstance(record, Hook) for record in file.records) + 1
            file.records.append(declare_hook(handler, fields, self.catalog, number))
        else:
            file.records.append(DECLARE[handler.kind](replace(handler, verify=file.verify), fields))

    def add_late(self, file: PluginFile, handler: Handler, fields: Mapping[str, Any]) -> None:
        """Declare and commit at once, for a file that has loaded. It does not count as part of the file."""
        late = replace(file, records=[])
        self.declare(late, handler, fields)
        self._add(late.records[0])

    def commit(self, file: PluginFile, runtime: Runtime) -> None:
        self.files.append(file)
        self.plugins += file.plugins
        self.runtimes |= {plugin.id: runtime for plugin in file.plugins if plugin.id}
        file.records = [record for record in _with_lasting_ids(file) if self._add(record)]

    def skip(self, file: PluginFile) -> None:
        """Note a file that failed or is disabled. It is a new record, since its code may still be running."""
        self.files.append(replace(file, plugins=[], records=[]))

    def _add(self, record: Record) -> bool:
        if isinstance(record, Command | Action) and record.arguments and record.arguments.further:
            for note in record.arguments.further.unenforced:
                self.environment.report(Diagnostic(note, record.handler.plugin.path, record.handler.line))
        match record:
            case Hook():
                self.hooks.append(record)
                for problem in hook_problems(record, self.catalog):
                    self.environment.report(problem)
            case Handler():
                self.callbacks[record.kind].append(record)
            case Command() | Extension(handler=Handler(kind="interactive_command")):
                table = self.commands if isinstance(record, Command) else self.extensions[record.handler.kind]
                taken = record.name in self.commands or record.name in self.extensions["interactive_command"]
                return self._claim(table, record.name, record, record.name in BUILT_IN_COMMANDS, taken)
            case Action():
                return self._claim(self.actions, record.id, record)
            case Tool():
                return self._claim(self.tools, record.name, record, record.name in BUILT_IN_TOOLS)
            case StatusSource(handler=Handler(kind="footer")):
                self._add_footer(record)
            case StatusSource():
                return self._claim(self.statuses, record.id, record)
            case Extension():
                peers = self.extensions[record.handler.kind]
                ids = {peer.options["id"] for peer in peers.values() if "id" in peer.options}
                return self._claim(peers, record.name, record, taken=record.options.get("id") in ids)
        return True

    def _add_footer(self, footer: StatusSource) -> None:
        names = (footer.id if n == 1 else f"{footer.id}#{n}" for n in count(1))
        name = next(name for name in names if footer.handler.plugin.id or name not in self.statuses)
        self.statuses[name] = replace(footer, id=name)

    def _claim(
        self, table: dict[str, Any], name: str, record: Any, reserved: bool = False, taken: bool = False
    ) -> bool:
        if not (reserved or taken or name in table):
            table[name] = record
            return True
        handler: Handler = record.handler
        label = f"{handler.kind.replace('_', ' ')} {'/' if 'command' in handler.kind else ''}{name}"
        problem = f"Kward plugin {label}: reserved {handler.kind}" if reserved else f"duplicate Kward plugin {label}"
        message = f"skipping {problem}. Give it another name."
        self.environment.report(Diagnostic(message, handler.plugin.path, handler.line, "notice"))
        return False


def _with_lasting_ids(file: PluginFile) -> Iterator[Record]:
    """In a whole file, a hook's place among those of its event outlasts more edits than its line does.

    The total is part of the name, so that a hook which is added to the file cannot move a switch onto its neighbour.
    """
    totals, seen = Counter(hook.event for hook in file.hooks if hook.lasting_id), Counter[str]()
    for record in file.records:
        if isinstance(record, Hook) and record.lasting_id:
            seen[record.event] += 1
            place = f"{seen[record.event]}of{totals[record.event]}"
            record = replace(record, lasting_id=f"{file.name}:{record.event}:{place}")
        yield record
