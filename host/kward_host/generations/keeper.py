"""Keep one generation serving: load the first, swap in later ones, and close them all."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from pathlib import Path
from weakref import WeakSet

from kward_host.base.background import BackgroundTask
from kward_host.base.concurrency import uninterrupted
from kward_host.base.errors import Diagnostic, HostError, UsageError
from kward_host.base.limits import STOP_TASKS_SECONDS
from kward_host.generations.changes import Changes, changes, regressions
from kward_host.generations.gate import Gate
from kward_host.generations.generation import Generation
from kward_host.generations.loader import Loader
from kward_host.generations.resources import HostResources
from kward_host.generations.watch import Watcher
from kward_host.generations.workspace_hooks import WorkspaceHooks


class GenerationKeeper:
    """The owner of one host's generations, from `open` to `close`."""

    gate: Gate

    def __init__(self, resources: HostResources, *, watch: bool) -> None:
        self.is_open = False
        self.refusal: Diagnostic | None = None  # Why the files as they are now do not serve.
        self._resources = resources
        self._mode = resources.sources.mode
        self._workspaces: WeakSet[WorkspaceHooks] = WeakSet()
        self._generations: set[Generation] = set()  # The one that serves, and any with a command still running.
        self._reloading = asyncio.Lock()
        self._watcher = Watcher(resources.sources, resources.report) if watch else None
        self._watching: BackgroundTask | None = None

    async def open(self) -> None:
        """Raises HostError. Call `close` in any case."""
        generation = await self._build(None)
        self.gate = Gate(generation, self._resources.disabled, lambda: self._reload_if(lambda: self.gate.lacks_a_file))
        self.is_open = True
        await self._start(generation)
        if self._watcher:
            watching = self._reload_on_change(self._watcher)
            self._watching = self._resources.workers.background.start(watching, "watching files")

    def workspace_hooks(self, root: Path) -> WorkspaceHooks:
        if self._watcher:
            self._watcher.add(root)
        hooks = WorkspaceHooks(root, self.gate, self._resources.report)
        self._workspaces.add(hooks)
        return hooks

    def read_workspaces(self) -> None:
        for hooks in list(self._workspaces):
            hooks.read()

    async def reload(self) -> Changes:
        if self.gate.depth:
            raise UsageError("A hook cannot reload the host, since a reload waits for running hooks.")
        async with self._reloading:
            return await self._reload()

    async def catch_up(self) -> None:
        """Reload now for a change that the watcher has not yet acted on, so that a guard counts from its save."""
        if self._watcher:
            await self._reload_if_changed(self._watcher)

    async def close(self) -> None:
        if self._watcher and self._watching:
            self._watcher.stopped.set()
            await self._watching.ended.wait()
        async with self._reloading:
            if self.is_open:
                async with self.gate.exclusive(patience=STOP_TASKS_SECONDS):
                    self.gate.closed = True
                    await self.gate.generation.stop("shutdown")
            self.is_open = False
        for generation in list(self._generations):
            await generation.close()

    async def _build(self, old: Generation | None) -> Generation:
        if self._watcher:
            self._watcher.before_load()
        new = await Loader(self._resources).load()
        try:
            if old and (reasons := list(regressions(old, new))):
                raise HostError("\n".join(reasons))
            if not self._mode.inspects:
                new.check_strict(new.faults)
        except BaseException:
            await uninterrupted(new.close())
            raise
        new.findings.announce()
        self._generations.add(new)
        return new

    async def _start(self, generation: Generation) -> None:
        if self._mode.inspects:
            return
        if self._resources.audit and not generation.left_out:
            self._resources.audit.keep = generation.settings.audit_files
        await generation.start()
        self._note_what_is_loaded()

    def _note_what_is_loaded(self) -> None:
        if self._watcher:
            generation = self.gate.generation
            required = [*generation.hook_files, *(path for file in generation.registry.files for path in file.required)]
            self._watcher.after_load(required, [hooks.root for hooks in self._workspaces])

    async def _reload(self) -> Changes:
        old = self.gate.generation
        try:
            new = await self._build(old)
        except HostError as error:
            self._note_what_is_loaded()
            raise HostError(f"{error}\nThe reload is refused, and the last good plugins and hooks stay.") from None
        await uninterrupted(self._swap(old, new))
        return changes(old, new)

    async def _swap(self, old: Generation, new: Generation) -> None:
        async with self.gate.exclusive():
            await old.stop("reload")
            self.gate.generation = new
            await self._start(new)
        self.read_workspaces()
        if old.busy:
            self._resources.workers.background.start(self._retire(old), "closing the old plugins")
        else:
            await self._retire(old)

    async def _retire(self, generation: Generation) -> None:
        await generation.wait_idle()
        await generation.close()
        self._generations.discard(generation)

    async def _reload_if(self, needed: Callable[[], bool]) -> Changes | None:
        async with self._reloading:
            return await self._reload() if self.is_open and needed() else None

    async def _reload_on_change(self, watcher: Watcher) -> None:
        while not watcher.stopped.is_set():
            await self._resources.workers.in_thread(watcher.wait)
            await self._reload_if_changed(watcher)

    async def _reload_if_changed(self, watcher: Watcher) -> None:
        try:
            found = await self._reload_if(lambda: not watcher.stopped.is_set() and watcher.changed())
            if found:
                self.refusal = None
                self._resources.report(Diagnostic(f"Reloaded: {found}.", level="notice"))
        except HostError as error:
            self.refusal = Diagnostic(str(error), level="error")
            self._resources.report(self.refusal)
