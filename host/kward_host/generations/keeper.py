"""Keep one generation serving: load the first, swap in later ones, and close them all."""

from __future__ import annotations

import asyncio
import contextvars
import os
from dataclasses import dataclass, replace

from kward_host.base.errors import Diagnostic, HostError, UsageError
from kward_host.base.files import content_of
from kward_host.base.limits import EDITING_SECONDS, FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS, STOP_TASKS_SECONDS
from kward_host.base.tasks.background import BackgroundTask
from kward_host.base.tasks.concurrency import Workers, uninterrupted
from kward_host.generations.changes import Changes, changes, describe_held_back, regressions
from kward_host.generations.due import ReloadDue, Why
from kward_host.generations.gate import Gate
from kward_host.generations.generation import Generation
from kward_host.generations.inputs.record import LoadRecord
from kward_host.generations.inputs.scanner import Followed, Scanner
from kward_host.generations.loader import Loader
from kward_host.generations.resources import HostResources
from kward_host.generations.workspaces import Workspaces
from kward_host.plugins.files.used_files import UsedFiles
from kward_host.ruby.spare import SpareRuby

_REFUSED = "The reload is refused, and the last good plugins and hooks stay."


class Editing:
    """In a host that people edit beside, each load begins a time in which another is likely.

    For that time a spare Ruby waits, and the watcher looks at file events more often.
    """

    def __init__(self, workers: Workers, *, is_possible: bool) -> None:
        self.spare = SpareRuby(workers)
        self._loop = workers.loop
        self._is_possible = is_possible
        self._ending: asyncio.TimerHandle | None = None

    @property
    def is_likely(self) -> bool:
        return self._ending is not None

    def after_load(self, serving: Generation) -> None:
        """Whether or not that load came to serve."""
        if not self._is_possible:
            return
        if self._ending:
            self._ending.cancel()
        self._ending = self._loop.call_later(EDITING_SECONDS, self.end, context=contextvars.Context())
        self.spare.keep_ready(serving.ruby.process.interpreter if serving.ruby else None)

    def end(self) -> None:
        if self._ending:
            self._ending.cancel()
            self._ending = None
        self.spare.keep_ready(None)


@dataclass(frozen=True)
class Refusal:
    """A reload that did not come to serve."""

    diagnostic: Diagnostic
    due_back: set[str]  # The files that were disabled, and that it would have brought back.
    stops_calls: bool  # Whether no call may go on without them.


class GenerationKeeper:
    """The owner of one host's generations, from `open` to `close`."""

    gate: Gate
    due: ReloadDue
    workspaces: Workspaces

    def __init__(self, resources: HostResources, *, watch: bool) -> None:
        self.is_open = False
        self.is_retrying = False  # Whether the load under way has no changed file behind it.
        self.refusal: Refusal | None = None  # Why the files as they are now do not serve.
        self.reloading = asyncio.Lock()
        self.editing = Editing(resources.workers, is_possible=watch and resources.sources.mode.expects_edits)
        self._resources = resources
        self._mode = resources.sources.mode
        self._watch = watch
        self._generations: set[Generation] = set()  # The one that serves, and any with a command still running.
        self._waiting_for_storage: BackgroundTask | None = None
        self._scanner = Scanner(resources.sources if watch else None)

    async def open(self) -> None:
        """Raises HostError. Call `close` in any case."""
        generation = await self._load(self._new_record(Followed()))
        off = self._resources.disabled.current()
        errors = [str(fault) for fault in generation.faults if fault.level == "error" and fault.path not in off]
        if errors and generation.settings.strict and not self._mode.inspects:
            raise HostError("\n".join([*errors, "Nothing runs until this is mended, since kward_host.strict is true."]))
        self.gate = Gate(generation, self._bring_back_disabled_files)
        self.due = ReloadDue(self._scanner, self.gate, self._resources.report, is_watched=self._watch)
        self.workspaces = self.due.workspaces
        self.is_open = True
        generation.findings.announce()
        if not self._mode.inspects:
            await self._start(generation)
        self.due.plan_retry(is_needed=generation.may_load_better_later, was_retry=False)
        self.editing.after_load(generation)

    async def close(self) -> None:
        async with self.reloading:
            if self.is_open:
                async with self.gate.exclusive(patience=STOP_TASKS_SECONDS):
                    self.gate.closed = True
                    await self.gate.generation.stop("shutdown")
            self.is_open = False
            self.editing.end()
        for generation in list(self._generations):
            await generation.close()

    async def reload(self) -> Changes:
        """For a caller that asks. Raises HostError if it is refused."""
        if self.gate.depth:
            raise UsageError("A hook cannot reload the host, since a reload waits for running hooks.")
        async with self.reloading:
            new = await self._load_to_replace(is_retry=False)
            if isinstance(new, Refusal):
                self.editing.after_load(self.gate.generation)
                raise HostError(new.diagnostic.message)
            return await uninterrupted(self._swap(new, waits_for_vanished=False))

    async def reload_unasked(self, why: Why) -> None:
        """For the watcher and its kin, who hold `reloading`. What comes of it is reported, but never twice."""
        if not self.is_open:
            return
        earlier = self.refusal
        is_retry = self.is_retrying = why.is_time_to_retry and not why.changed
        self.due.before_load(why)
        try:
            new = await self._load_to_replace(is_retry=is_retry)
        finally:
            self.is_retrying = False
        if isinstance(new, Refusal):
            if not is_retry:
                self.editing.after_load(self.gate.generation)
            if not (is_retry and earlier and earlier.diagnostic == new.diagnostic):
                self._resources.report(new.diagnostic)
            if self.workspaces.changed_files(self._scanner.scan(self.due.followed)):
                self.workspaces.read_all(waits_for_vanished=True)
        elif self._should_wait_for_files(new) or (is_retry and not earlier and not self._is_better(new)):
            await self._discard(new)
        else:
            found = await uninterrupted(self._swap(new, waits_for_vanished=True))
            self._resources.report(Diagnostic(f"Reloaded: {found}.", level="notice"))

    def _new_record(self, expected: Followed) -> LoadRecord:
        """Made before the load reads anything."""
        home = self._resources.home
        return LoadRecord(self._scanner.scan(expected), UsedFiles(home.state_folders if home else ()))

    async def _load(self, record: LoadRecord) -> Generation:
        try:
            generation = await Loader(self._resources, record, self.editing.spare).load()
            self._generations.add(generation)
            return generation
        finally:
            record.settle(self._scanner.scan(record.followed))

    async def _load_to_replace(self, *, is_retry: bool) -> Generation | Refusal:
        old, home = self.gate.generation, self._resources.home
        record = self._new_record(self.due.followed)
        # What plugins have written stays theirs, also what the old ones write as they stop.
        record.by_plugins.written_at_ns = old.record.by_plugins.written_at_ns
        switches = {str(home.disabled): content_of(home.disabled)} if home else {}
        try:
            new = await self._load(record)
        except HostError as error:
            reasons, needs_retry, must_not_run = [str(error)], True, True
        else:
            reasons = list(dict.fromkeys(regressions(old, new)))
            needs_retry = new.may_load_better_later
            must_not_run = new.settings.strict is not False
            if reasons:
                await self._discard(new)
        self.due.plan_retry(is_needed=needs_retry, was_retry=is_retry)
        if not reasons:
            return new
        held_back = describe_held_back(old.record, record, reasons)
        record.read_by_host |= switches  # Disabling the broken file is a way out too.
        self.due.after_load(record)
        due_back = old.files_due_back()
        stops_calls = bool(due_back) and must_not_run
        lines = [*reasons, *held_back]
        lines += [f"{path} is enabled again, but does not run yet." for path in sorted(due_back)]
        lines.append("Nothing runs until this is mended, or that file is disabled again." if stops_calls else _REFUSED)
        self.refusal = Refusal(Diagnostic("\n".join(lines), level="error"), due_back, stops_calls)
        return self.refusal

    def _should_wait_for_files(self, new: Generation) -> bool:
        """Whether a file that the running hooks came from was away during this load, and may be back soon."""
        unused = self.gate.generation.files_behind_hooks - new.record.used
        away = [path for path in unused if path in new.record.disturbed or not os.path.exists(path)]
        return self._watch and self.due.waits_for(away)

    def _is_better(self, new: Generation) -> bool:
        """A retry that loads no more than before would only cost the plugins their state."""
        old = self.gate.generation
        unstarted = old.registry.without_storage.keys() - old.failed_files
        return new.failed_files < old.failed_files or bool(unstarted and not new.registry.without_storage)

    async def _swap(self, new: Generation, *, waits_for_vanished: bool) -> Changes:
        old, workspaces_before = self.gate.generation, self.workspaces.contents()
        new.findings.announce()
        async with self.gate.exclusive():
            await old.stop("reload")
            self.gate.generation, self.refusal = new, None
            await self._start(new)
        self.workspaces.read_all(waits_for_vanished=waits_for_vanished)
        if old.busy or self.editing.is_likely:  # Somebody who is editing need not wait for the old Ruby to exit.
            self._resources.workers.background.start(self._retire(old), "closing the old plugins")
        else:
            await self._retire(old)
        self.editing.after_load(new)
        return changes(old, new, workspaces_before, self.workspaces.contents())

    async def _start(self, generation: Generation) -> None:
        if self._resources.audit and not generation.left_out:
            self._resources.audit.keep = generation.settings.audit_files
        if generation.settings.record or self._resources.recorder:
            self._resources.use_recorder().writes = generation.settings.record
        record = generation.record
        self.due.after_load(record)
        await generation.start()
        record.by_plugins.is_loading = False
        record.settle(self._scanner.scan(record.followed))
        waiting = self._waiting_for_storage
        if generation.registry.without_storage and (waiting is None or waiting.ended.is_set()):
            start, apart = self._resources.workers.background.start, contextvars.Context()  # Ours may hold the gate.
            self._waiting_for_storage = apart.run(start, self._wait_for_storage(), "waiting for storage")

    async def _wait_for_storage(self) -> None:
        """Load again when the server is back, also in a host that watches no files."""
        seconds = FIRST_RETRY_SECONDS
        while self.is_open and self.gate.generation.registry.without_storage:
            await asyncio.sleep(seconds)
            server = self.gate.generation.environment.stores.server
            fault = await self._resources.workers.in_thread(server.fault) if server else None
            if fault:
                seconds = FIRST_RETRY_SECONDS
                continue
            seconds = min(2 * seconds, LONGEST_RETRY_SECONDS)  # The server answers, and that may still not be enough.
            async with self.reloading:
                if self.gate.generation.registry.without_storage:
                    await self.reload_unasked(Why(set(), set(), must_wait=False, is_time_to_retry=True))

    async def _retire(self, generation: Generation) -> None:
        await generation.wait_idle()
        await generation.close()
        self._generations.discard(generation)

    async def _discard(self, generation: Generation) -> None:
        """For one that never served."""
        await uninterrupted(generation.close())
        self._generations.discard(generation)

    async def _bring_back_disabled_files(self) -> None:
        """Before a call, if a file that was left out is due back. Raises HostError if no call may go on without it."""
        async with self.reloading:
            due_back, refusal = self.gate.generation.files_due_back(), self.refusal
            if not due_back:
                return
            why = self.due.why()
            if refusal is None or refusal.due_back != due_back:
                why = replace(why, changed=why.changed | due_back)
            if why.changed or why.is_time_to_retry:
                await self.reload_unasked(why)
            if self.refusal and self.refusal.stops_calls:
                raise HostError(self.refusal.diagnostic.message)
