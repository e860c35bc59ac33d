"""Look at the files when they may have changed, and before a call, and reload if that is due."""

from __future__ import annotations

import asyncio
import threading
from collections.abc import Awaitable
from functools import partial

from kward_host.base.errors import Diagnostic, describe_defect
from kward_host.base.tasks.background import BackgroundTask
from kward_host.base.tasks.concurrency import now
from kward_host.generations.due import Why
from kward_host.generations.inputs.scanner import Scan
from kward_host.generations.keeper import GenerationKeeper
from kward_host.generations.resources import HostResources
from kward_host.generations.watching.file_events import POLL_SECONDS, FileEvents
from kward_host.generations.watching.spot_check import SpotCheck

_QUIET_SECONDS = 0.1
_STEP_SECONDS = 0.25  # How often file events are collected.
_EDITING_STEP_SECONDS = 0.008
_LONGEST_BURST_SECONDS = 2
_RELOADS_FOR_A_CALL = 3  # A call does not wait for ever on files that never stop changing.


class Watcher:
    """Keeps one host's running generation in step with its files, from `start` to `stop`."""

    def __init__(self, keeper: GenerationKeeper, resources: HostResources) -> None:
        self._keeper = keeper
        self._workers = resources.workers
        self._report = resources.report
        self._stopped = threading.Event()
        self._events = FileEvents(self._stopped, resources.report)
        self._watching: BackgroundTask | None = None
        self._reconciling: BackgroundTask | None = None
        self._last_defect = ""
        self._roots = [str(folder) for folder in resources.sources.folders]
        self._spot_check: SpotCheck | None = None
        self._reloaded_at = 0.0

    def start(self) -> None:
        self._watching = self._workers.background.start(self._watch(), "watching files")

    async def stop(self) -> None:
        self._stopped.set()
        if self._reconciling:
            self._reconciling.cancel()
        for task in (self._reconciling, self._watching):
            if task:
                await task.ended.wait()

    async def catch_up(self) -> None:
        """Act now on a change that has not been acted on yet, so that a guard counts from its save.

        The reload runs in a task of its own, so it goes on if the caller is cancelled.
        """
        for _ in range(_RELOADS_FOR_A_CALL):
            is_reloading = self._keeper.reloading.locked() and not self._keeper.is_retrying
            if not (is_reloading or await self._has_change_to_load()):
                return
            await self._reconcile()

    async def _has_change_to_load(self) -> bool:
        while not (self._spot_check and self._spot_check.passes()):
            why = self._look()
            if not why.must_wait:
                return bool(why.changed)
            if why.changed <= why.vanished:
                return False
            await asyncio.sleep(_QUIET_SECONDS)  # The other changes cannot serve until it is known what is gone.
        return False

    async def _watch(self) -> None:
        while not self._stopped.is_set():
            await self._surviving(self._watch_once())
        self._events.close()

    async def _surviving(self, work: Awaitable[None]) -> None:
        """No fault of ours may end the watching, or hide that it is not working."""
        try:
            await work
        except Exception as error:
            defect = describe_defect(error)
            if defect != self._last_defect:
                message = f"Watching failed, so the running hooks may be out of date. It is tried again: {defect}"
                self._report(Diagnostic(message, level="error"))
            self._last_defect = defect
            await self._workers.in_thread(lambda: self._stopped.wait(POLL_SECONDS))

    async def _watch_once(self) -> None:
        scan = await self._scan_in_thread()
        why = self._compare(scan)
        if why.must_wait:
            await asyncio.sleep(_QUIET_SECONDS)
        elif why.is_due:
            await self._wait_until_still(scan)
            await self._reconcile()
        else:
            await self._workers.in_thread(lambda: self._events.follow(scan.folders_to_watch()))
            while not await self._wait_for_cause_to_scan() and not self._stopped.is_set():
                pass

    async def _wait_for_cause_to_scan(self) -> bool:
        """Wait a second at most."""
        step = _EDITING_STEP_SECONDS if self._keeper.editing.is_likely else _STEP_SECONDS
        paths = await self._workers.in_thread(lambda: self._events.wait(step))
        if paths is None or self._spot_check is None or self._keeper.due.is_time_to_retry:
            return True
        return not self._spot_check.holds_after(paths)

    async def _wait_until_still(self, scan: Scan) -> None:
        """So that a burst of saves is one reload. A single save by somebody who is editing hardly waits."""
        is_single = self._keeper.editing.is_likely and now() - self._reloaded_at > _QUIET_SECONDS
        seconds = _EDITING_STEP_SECONDS if is_single else _QUIET_SECONDS
        deadline = now() + _LONGEST_BURST_SECONDS
        while now() < deadline and not self._stopped.is_set():
            await asyncio.sleep(seconds)
            before, scan = scan, await self._scan_in_thread()
            touched = {path for path, _ in scan.files.items() ^ before.files.items()}
            if all(map(self._keeper.due.last_record.is_output, touched)):
                return
            seconds = _QUIET_SECONDS

    async def _reconcile(self) -> None:
        if self._stopped.is_set():
            return
        if self._reconciling is None or self._reconciling.ended.is_set():
            self._reconciling = self._workers.background.start(self._reload_surviving(), "reloading")
        await self._reconciling.ended.wait()

    async def _reload_surviving(self) -> None:
        await self._surviving(self._reload_if_due())

    async def _reload_if_due(self) -> None:
        async with self._keeper.reloading:
            why = self._look()
            if why.is_due:
                await self._keeper.reload_unasked(why)
                self._reloaded_at = now()

    def _look(self) -> Why:
        due = self._keeper.due
        return self._compare(due.scanner.scan(due.followed))

    async def _scan_in_thread(self) -> Scan:
        """Done again if a load has ended meanwhile, whose files may be newer than the scan."""
        due = self._keeper.due
        while True:
            record = due.last_record
            scan = await self._workers.in_thread(partial(due.scanner.scan, due.followed))
            if due.last_record is record:
                return scan

    def _compare(self, scan: Scan) -> Why:
        why = self._keeper.due.why(scan)
        self._spot_check = None
        if not (why.changed or why.vanished or self._keeper.reloading.locked()):
            check = SpotCheck(scan, self._keeper.due, self._roots)
            self._spot_check = check if check.is_sound else None
        return why
