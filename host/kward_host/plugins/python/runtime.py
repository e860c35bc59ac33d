"""Load one generation's Python plugins, and run their handlers."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from kward_host.base.errors import Diagnostic, Failure, timed_out
from kward_host.base.limits import STOP_TASKS_SECONDS
from kward_host.base.tasks.concurrency import Watchdog
from kward_host.base.tasks.containment import end_if_forked
from kward_host.plugins.action_calls import ActionCalls
from kward_host.plugins.calls.call import Call
from kward_host.plugins.hook_mistakes import Slips
from kward_host.plugins.identity import PluginInfo
from kward_host.plugins.python import pydantic_schemas
from kward_host.plugins.python.canvas import Canvases
from kward_host.plugins.python.context import Context, TranscriptEvent, text_of
from kward_host.plugins.python.file_audit import listen_for_opens, opened_files
from kward_host.plugins.python.function import failure_of, is_async, lenient
from kward_host.plugins.python.hooks import HookRunner, HookServices
from kward_host.plugins.python.host import PluginHost
from kward_host.plugins.python.modules import Package, package_name
from kward_host.plugins.python.path_imports import PathImports
from kward_host.plugins.python.plugin import Declaration, Plugin, on_creation, running_hosts
from kward_host.plugins.python.tabs import Tabs
from kward_host.plugins.python.transports import Transports
from kward_host.plugins.records import Handler, PluginFile, Result
from kward_host.plugins.registry import Registry

_TAKE_CONTEXT = ("status", "footer", "prompt_context")
_TAKE_HOST = ("on_start", "on_reload", "on_shutdown", "startup_option")


@dataclass(frozen=True)
class Target:
    """A declared function, ready to be called."""

    function: Callable[..., Any]
    call: Callable[..., Any]  # The function, given only as many arguments as it takes.
    on_loop: bool
    declaration: Declaration
    plugin: Plugin
    path: str


class PythonRuntime:
    """The Python plugins of one generation. Closing it unloads their modules."""

    def __init__(self, registry: Registry, hook_seconds: float, on_abandoned: Callable[[], None] | None) -> None:
        self._on_abandoned = on_abandoned or (lambda: None)
        self._registry = registry
        self._workers = registry.environment.workers
        self._hook_seconds = hook_seconds
        self._actions = ActionCalls(registry)
        self._slips = Slips(registry)
        self._hosts: dict[Plugin, PluginHost] = {}
        self._loaded: list[Plugin] = []
        self._runners: dict[tuple[bool, float], HookRunner] = {}
        self._keepers: dict[str, Canvases | Tabs | Transports] = {
            "interactive_command": Canvases(),
            "tab_type": Tabs(registry.environment),
            "transport": Transports(registry.environment),
        }
        self._packages: list[Package] = []
        self._path_imports = PathImports()
        listen_for_opens()
        self._running: set[asyncio.Future[Any]] = set()

    async def load_file(self, file: PluginFile, seconds: float) -> None:
        package = Package(Path(file.path), file.required, package_name(Path(file.path), self._registry.environment))
        self._packages.append(package)

        def load() -> Iterable[object]:
            with self._path_imports.loading(Path(file.path), file.required):
                return vars(package.load()).values()

        await self.load_plugins(file, load, seconds, package.owns)

    async def load_plugins(
        self, file: PluginFile, find: Callable[[], Any], seconds: float, owns: Callable[[str], bool] = lambda _: False
    ) -> None:
        """Register each Plugin among the values that `find` returns, and each that is made by a module it `owns`."""
        begun: dict[Plugin, PluginInfo] = {}

        def begin(plugin: Plugin) -> None:
            if plugin not in begun:
                info = begun[plugin] = self._registry.identify(file, plugin._identity)
                if info.id:
                    self._hosts[plugin] = PluginHost(info, self._registry.environment)
                    plugin._host = plugin._host or self._hosts[plugin]

        def load() -> None:
            # A plugin is begun as it is made, so that `plugin.host` works in the rest of its file.
            on_creation.set(lambda plugin, module: begin(plugin) if owns(module) else None)
            for plugin in [value for value in find() if isinstance(value, Plugin)]:
                begin(plugin)
            for plugin, info in begun.items():
                for declaration in plugin._declarations:
                    self._declare(file, info, plugin, declaration)

        await self._run(load, False, file.path, seconds)
        self._loaded += begun
        for plugin in begun:
            plugin._on_late.append(self._report_late)

    def runner_for(self, target: Target, seconds: float | None) -> HookRunner:
        key = (target.on_loop, seconds or self._hook_seconds)
        if key not in self._runners:
            services = HookServices(self._enter, self._on_abandoned, self._actions, self._slips)
            self._runners[key] = HookRunner(Watchdog(key[1]), services, on_loop=target.on_loop)
        return self._runners[key]

    async def activate(self, plugins: Sequence[str]) -> None:
        for plugin in self._loaded:
            host = self._hosts.get(plugin)
            if host:
                plugin._host = host
                host._activate()

    async def clean_up(self, plugin: str, seconds: float) -> None:
        host = next(host for own, host in self._hosts.items() if host.id == plugin and own in self._loaded)
        await self._run(host._stop, False, host.source_path, seconds)

    async def invoke(self, target: Target, value: Any, call: Call | None, seconds: float | None) -> Any:
        if call:
            call.allow_actions(self._actions, seconds)
        kind = target.declaration.kind
        keeper = self._keepers.get(kind)
        if keeper:
            return await keeper.perform(target.function, value, call, partial(self._call, target.path, seconds))
        arguments = self._arguments(target, value, call)

        async def run_on_loop() -> Any:
            return _reply(kind, await target.call(*arguments))

        work = run_on_loop if target.on_loop else lambda: _reply(kind, target.call(*arguments))
        return await self._run(work, target.on_loop, target.path, seconds)

    @property
    def busy(self) -> bool:
        return not all(running.done() for running in self._running)

    async def wait_idle(self) -> None:
        if self._running:
            await asyncio.wait(self._running)

    async def close(self) -> None:
        if self._running:
            await asyncio.wait(self._running, timeout=STOP_TASKS_SECONDS)
        for runner in self._runners.values():
            runner.watchdog.close()
        while self._loaded:
            self._loaded.pop()._on_late.remove(self._report_late)
        for package in self._packages:
            package.unload()

    def _enter(self) -> None:
        """Mark the current thread or task as running this generation's plugin code."""
        running_hosts.set(self._hosts)
        opened_files.set(self._registry.environment.files)

    def _report_late(self, declaration: Declaration) -> None:
        message = (
            f"this {declaration.kind} came after its plugin had loaded, so it is not in force. Declare it earlier."
        )
        self._registry.environment.report(Diagnostic(message, declaration.path, declaration.line))

    def _declare(self, file: PluginFile, info: PluginInfo, plugin: Plugin, declaration: Declaration) -> None:
        kind, fields, function = declaration.kind, declaration.fields, declaration.function
        try:
            if not callable(function):
                raise ValueError(f"Plugin {kind} requires a handler. Write it as a decorator: @plugin.{kind}(...)")
            if pydantic_schemas.is_model(fields.get("schema")):
                fields = fields | {
                    "schema": pydantic_schemas.schema_of(fields["schema"], for_flags=kind != "tool"),
                    "has_a_model": True,
                }
            call = lenient(function, 1 if kind in (*_TAKE_CONTEXT, *_TAKE_HOST) else 2)
            target = Target(function, call, is_async(function), declaration, plugin, file.path)
            line = declaration.line if declaration.path == file.path else None
            self._registry.declare(file, Handler(kind, info, line, self, target), fields)
        except ValueError as error:
            raise _Refused(Failure(str(error), path=declaration.path, line=declaration.line)) from None

    def _arguments(self, target: Target, value: Any, call: Call | None) -> tuple[Any, ...]:
        kind, fields = target.declaration.kind, target.declaration.fields
        if call is None:
            return (self._hosts[target.plugin],)
        if kind in _TAKE_CONTEXT:
            return (Context(call),)
        if kind == "on_transcript_event":
            return TranscriptEvent(**value), Context(call)
        if pydantic_schemas.is_model(fields.get("schema")):
            label = f"Plugin command /{fields['name']}" if kind == "command" else f"Plugin {kind} {fields['name']}"
            value = pydantic_schemas.build(fields["schema"], value, label)
        return value, Context(call, value)

    async def _call(self, path: str, seconds: float | None, function: Callable[..., Any], *arguments: Any) -> Any:
        return await self._run(lambda: lenient(function, len(arguments))(*arguments), is_async(function), path, seconds)

    async def _run(self, work: Callable[[], Any], on_loop: bool, path: str, seconds: float | None) -> Any:
        """Run plugin code apart from the caller, so that nothing it raises or swallows can harm the caller."""

        def failure(error: BaseException) -> Any:
            end_if_forked(self._workers.pid, error)
            return error.args[0] if isinstance(error, _Refused) else failure_of(error, path)

        def in_thread() -> Any:
            self._enter()
            try:
                value = work()
            except BaseException as error:
                return failure(error)
            end_if_forked(self._workers.pid, None)
            return value

        async def on_the_loop() -> Any:
            self._enter()
            try:
                value = await work()
            except BaseException as error:
                return failure(error)
            end_if_forked(self._workers.pid, None)
            return value

        running = self._workers.in_task(on_the_loop()) if on_loop else self._workers.in_thread(in_thread)
        self._running.add(running)
        running.add_done_callback(self._running.discard)
        try:
            await asyncio.wait([running], timeout=seconds)
        except asyncio.CancelledError:
            self._on_abandoned()
            if on_loop:
                running.cancel()
            raise
        if not running.done():
            self._on_abandoned()
            running.cancel()
            raise timed_out(seconds or 0)
        result = Failure("the host closed") if running.cancelled() else running.result()
        if isinstance(result, Failure):
            raise result
        return result


class _Refused(Exception):
    """Carries a Failure that already points at the right line."""


def _reply(kind: str, value: Any) -> Any:
    if value is None or kind in (*_TAKE_HOST, "on_transcript_event"):
        return None
    if isinstance(value, Result):
        return vars(value) if kind in ("command", "action") else value.message
    if isinstance(value, Mapping) and kind in ("status", "footer"):
        return {key: text_of(value.get(key)) for key in ("text", "tooltip")}
    return text_of(value)
