"""One generation's Ruby plugins, kept running across the deaths of their process."""

from __future__ import annotations

import asyncio
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

from kward_host.base.config import Settings
from kward_host.base.errors import Crash, Diagnostic, Failure, HostError
from kward_host.base.tasks.background import BackgroundTask
from kward_host.base.tasks.concurrency import Watchdog, now
from kward_host.pipeline.event import Event
from kward_host.pipeline.hook import Hook, TimedDecision
from kward_host.pipeline.scope import Scope
from kward_host.plugins import lifecycle
from kward_host.plugins.action_calls import ActionCalls
from kward_host.plugins.calls.call import Call
from kward_host.plugins.records import PluginFile
from kward_host.plugins.registry import Registry
from kward_host.ruby.batch import Batch
from kward_host.ruby.callbacks import Callbacks, Clashes
from kward_host.ruby.choice import RubyChoice
from kward_host.ruby.interpreter import Interpreter
from kward_host.ruby.loading import FirstLoad, LateDeclarations, RepeatedLoad
from kward_host.ruby.process import ShimProcess
from kward_host.ruby.spare import SpareRuby

_IMMEDIATE_RESTARTS = 3
_FIRST_DELAY_SECONDS = 0.1
_LONGEST_DELAY_SECONDS = 2
_STEADY_SECONDS = 30  # After this long with no death, restarts are immediate again.
_SENDS = 3


class RubyRuntime:
    """A generation's Ruby, and the plugins that run on it. It replaces its process after a death."""

    process: ShimProcess

    def __init__(
        self,
        registry: Registry,
        settings: Settings,
        gem_paths: Sequence[str],
        workspace: Path | None,
        spare: SpareRuby,
    ) -> None:
        self._spare = spare
        self._gem_paths = tuple(gem_paths)
        self._registry = registry
        self._settings = settings
        self._workspace = workspace
        self._environment = registry.environment
        self._next_target = count(1).__next__
        self._late = LateDeclarations(registry, self, self._next_target)
        self._actions = ActionCalls(registry)
        self._callbacks = Callbacks(registry, self._late, self._actions, self._on_late_clashes)
        self._runners: dict[float, _HookRunner] = {}
        self._loaded: list[FirstLoad] = []
        self._active = False
        self._restarting: BackgroundTask | None = None
        self._deaths = 0
        self._last_death = 0.0
        self._down: Failure | None = None
        self._down_until = 0.0

    async def start(self, plugins: Sequence[Path]) -> None:
        """`plugins` are the files that will be loaded. Raises HostError if there is no usable Ruby."""
        choice = RubyChoice(self._launch, self._settings, self._environment.home, self._environment.report)
        self.process = await choice.start(plugins)

    @property
    def _plugin_ids(self) -> list[str]:
        return [plugin_id for first_load in self._loaded for plugin_id in first_load.services]

    async def load_file(self, file: PluginFile, seconds: float) -> None:
        first_load = FirstLoad(file, self._registry, self, self._next_target)
        required, clashes = await self._load(await self._ready(), file.path, first_load, seconds)
        file.required.update(required)
        if harm := self._judge_clashes(file.path, clashes, [file]):
            self.process.kill("was replaced, because two plugins' helpers clash")  # The next one loads without it.
            raise Failure(harm)
        self._loaded.append(first_load)
        self._callbacks.services |= first_load.services

    def _judge_clashes(self, path: str, clashes: Clashes, loading: Sequence[PluginFile] = ()) -> str | None:
        """Returns why a guard would run on another plugin's helper, if it would. Any other clash is only reported."""
        files = [*loading, *(first_load.file for first_load in self._loaded)]
        guarding = {each.path for each in files if any(hook.is_guard for hook in each.hooks)}
        for clash, plugin in sorted(clashes, key=lambda each: each[1] not in guarding):
            if plugin in guarding and self._settings.strict is not False:
                return f"{clash}. A guard of {plugin} may rely on that, so give one of them another name"
            self._environment.report(Diagnostic(f"{clash}. Give one of them another name.", path))
        return None

    def _on_late_clashes(self, path: str, clashes: Clashes) -> None:
        if harm := self._judge_clashes(path, clashes):
            self._go_down_until_a_reload(Crash("the Ruby shim is down until a reload, because helpers clash", harm))
            self.process.kill(f"was stopped, because {harm}")

    async def lacks(self, file: PluginFile) -> list[Diagnostic]:
        """What the source of a file that has loaded names, and the shim does not have."""
        if not any(first_load.file is file for first_load in self._loaded):
            return []
        sources = [file.path, *sorted(path for path in file.required if path.endswith(".rb"))]
        found = await (await self._ready()).request("lacks", [sources], self._settings.load_timeout_seconds)
        return [Diagnostic(message, path, line) for message, path, line in found]

    def supervise(self) -> None:
        """From now on a death is no longer the fault of a file that is loading."""
        self.process.on_death = self._on_death

    def runner_for(self, target: int, seconds: float | None) -> _HookRunner:
        seconds = seconds or self._settings.hook_timeout_seconds
        return self._runners.setdefault(seconds, _HookRunner(self, Watchdog(seconds)))

    async def run_hooks(
        self, hooks: Sequence[Hook], event: Event, scope: Scope, watchdog: Watchdog
    ) -> list[TimedDecision]:
        try:
            for _ in range(_SENDS):
                process = self.process
                while process.death or self._restarting or not process.progress.free:
                    process = await self._ready()
                    if not process.progress.free:
                        await process.progress.wait_for_room()
                batch = Batch(process, watchdog, hooks, event, self._callbacks.introduce(scope))
                try:
                    answers = await batch.answers
                    if answers:
                        return answers
                except asyncio.CancelledError:
                    process.notify("cancel", batch.id)
                    raise
            raise process.death or Crash("the Ruby shim ran no hook")
        except Failure as failure:
            return [(failure, 0.0)] * len(hooks)

    async def invoke(self, target: int, value: Any, call: Call | None, seconds: float | None) -> Any:
        if call is None:
            return await self._lifecycle_step("invoke", [target, value, None], seconds)
        process = await self._ready()
        call.allow_actions(self._actions, seconds)
        return await process.request("invoke", [target, value, self._callbacks.introduce(call.scope)], seconds, call)

    async def activate(self, plugins: Sequence[str]) -> None:
        try:
            process = self.process if self._active else await self._ready()
            process.notify("activate", [each for each in self._plugin_ids if each in plugins])
        except Failure:
            pass  # Already reported. The next shim starts them.
        finally:
            self._active = True

    async def clean_up(self, plugin: str, seconds: float) -> None:
        if plugin in self._plugin_ids:
            await self._lifecycle_step("clean_up", [plugin], seconds)

    @property
    def busy(self) -> bool:
        return self.process.busy

    async def wait_idle(self) -> None:
        await self.process.wait_idle()

    async def close(self) -> None:
        self._fail(Failure("the Ruby shim was closed"), float("inf"))
        if self._restarting:
            self._restarting.cancel()
            await self._restarting.ended.wait()
            self._restarting = None  # It may have been cancelled before it began.
        await self.process.close()
        for runner in self._runners.values():
            runner.watchdog.close()

    async def _lifecycle_step(self, method: str, arguments: list[Any], seconds: float | None) -> Any:
        # A dead shim has nothing to stop, and the next one starts every plugin anyway.
        return None if self.process.death else await self.process.request(method, arguments, seconds)

    async def _launch(self, interpreter: Interpreter) -> ShimProcess:
        interpreter = replace(interpreter, gem_paths=self._gem_paths)
        spare = self._spare.take(interpreter)
        if spare:
            with suppress(Crash, TimeoutError):  # That says nothing about a new one.
                starting = spare.start(self._callbacks.serve, self._workspace)
                return await asyncio.wait_for(starting, self._spare.patience)
        return await ShimProcess(interpreter, self._environment.workers).start(self._callbacks.serve, self._workspace)

    async def _load(self, process: ShimProcess, path: str, loading: FirstLoad | RepeatedLoad, seconds: float) -> Any:
        self._callbacks.loading = loading
        try:
            return await process.request("load", [path], seconds)
        finally:
            self._callbacks.loading = None

    async def _ready(self) -> ShimProcess:
        """A live shim with every plugin loaded and started. Raises Failure while none can be had."""
        while self._restarting or self.process.death:
            if self._down and now() < self._down_until:
                raise self._down.with_traceback(None)
            if self._restarting is None:
                self._restarting = self._environment.workers.background.start(self._restart(), "restarting Ruby")
            await self._restarting.ended.wait()
        return self.process

    async def _restart(self) -> None:
        try:
            await asyncio.sleep(self._last_death + self._delay() - now())
            supervised, self.process = self.process.on_death, await self._launch(self.process.interpreter)
            self.process.on_death = supervised
            self._late.expect_again()
            for first_load in self._loaded:
                await self._load_again(first_load)
            if self._active:
                await self.activate(self._plugin_ids)
                seconds = self._settings.load_timeout_seconds
                unstarted = await lifecycle.run_on_start(self._registry, seconds, only=self)
                for path in unstarted.keys() - self._registry.without_storage.keys():
                    raise unstarted[path]  # Its hooks must not run, and the next restart tries again.
            if self.process.death:
                raise self.process.death
        except (HostError, OSError) as error:
            self.process.kill("could not load its plugins again")
            if self._down_until != float("inf"):
                self._last_death, self._deaths = now(), self._deaths + 1
                failure = Crash("the Ruby shim is down and did not restart", str(error))
                self._fail(failure, now() + max(self._delay(), _FIRST_DELAY_SECONDS))
        finally:
            self._restarting = None

    async def _load_again(self, first_load: FirstLoad) -> None:
        path, repeated = first_load.file.path, RepeatedLoad(first_load)
        if first_load.file.verify:
            await first_load.file.verify()
        failures = self._environment.stores.failures
        try:
            await self._load(self.process, path, repeated, self._settings.load_timeout_seconds)
        except Failure as failure:
            if self.process.death or self._environment.stores.failures > failures:  # Either may pass.
                raise
            reason = str(failure)
        else:
            if repeated.matched:
                return
            reason = "the file no longer registers the same things"
        changed = Crash(f"the Ruby shim is down until a reload, because {path} has changed", reason)
        self._go_down_until_a_reload(changed)
        raise changed

    def _go_down_until_a_reload(self, cause: Crash) -> None:
        self._fail(cause, float("inf"))
        self._environment.report(Diagnostic(f"{cause}\nUntil then, every Ruby hook fails by its policy."))

    def _fail(self, failure: Failure, until: float) -> None:
        self._down, self._down_until = failure, until

    def _delay(self) -> float:
        extra = min(self._deaths - _IMMEDIATE_RESTARTS, 16)
        return 0 if extra <= 0 else min(_FIRST_DELAY_SECONDS * 2.0 ** (extra - 1), _LONGEST_DELAY_SECONDS)

    def _on_death(self, death: Crash) -> None:
        if not self._restarting:
            self._deaths = 1 if now() - self._last_death > _STEADY_SECONDS else self._deaths + 1
            self._last_death = now()
        if self._down_until != float("inf"):
            self._environment.report(Diagnostic(f"{death}\nThe next call starts a new one, with fresh plugin state."))


@dataclass(frozen=True, eq=False)
class _HookRunner:
    """Runs the Ruby hooks that have one deadline."""

    runtime: RubyRuntime
    watchdog: Watchdog

    language = "ruby"

    def run(self, hooks: Sequence[Hook], event: Event, scope: Scope) -> Coroutine[Any, Any, list[TimedDecision]]:
        return self.runtime.run_hooks(hooks, event, scope, self.watchdog)
