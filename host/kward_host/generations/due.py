"""Whether a reload is due, and why. Everything that reloads unasked asks here."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from kward_host.base.errors import Diagnostic, Report
from kward_host.base.limits import FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS, VANISHED_FILE_SECONDS
from kward_host.base.tasks.concurrency import now
from kward_host.generations.gate import Gate
from kward_host.generations.inputs.record import LoadRecord
from kward_host.generations.inputs.scanner import Followed, Scan, Scanner
from kward_host.generations.workspaces import Workspaces

# A file that keeps changing just as plugin code runs is written by a plugin's child process or native library.
_JUST_RAN_SECONDS = 2
_RELOADS_FOR_AN_UNOPENED_FILE = 2
_RELOADS_FOR_AN_OPENED_FILE = 4


@dataclass(frozen=True)
class Why:
    """What one scan says."""

    changed: set[str]  # Since the last load, whether that one served or failed.
    vanished: set[str]  # The files that the running hooks came from, and that are missing now.
    must_wait: bool  # They may come back, as under `stow -R` or `rm; cp`, so the last good hooks stay for now.
    is_time_to_retry: bool

    @property
    def is_due(self) -> bool:
        return not self.must_wait and (bool(self.changed) or self.is_time_to_retry)


class ReloadDue:
    """One host's. It keeps no record of what it has seen, so a load that is cancelled has seen nothing."""

    def __init__(self, scanner: Scanner, gate: Gate, report: Report, *, is_watched: bool) -> None:
        self.last_record = gate.generation.record  # That of the last load that ran to its end, served or not.
        self.workspaces = Workspaces(gate, report, self.waits_for if is_watched else None)
        self.scanner = scanner
        self._gate = gate
        self._report = report
        self._missing_since: dict[str, float] = {}
        self._retry_at: float | None = None
        self._retry_seconds = 0.0
        self._plugins_ran_at = 0.0
        self._suspect_reloads: Counter[str] = Counter()  # In a row, by file, or by folder for files that come and go.

    @property
    def followed(self) -> Followed:
        return self._gate.generation.record.followed | self.last_record.followed | self.workspaces.followed()

    @property
    def is_time_to_retry(self) -> bool:
        return self._retry_at is not None and now() >= self._retry_at

    def why(self, scan: Scan | None = None) -> Why:
        scan = scan or self.scanner.scan(self.followed)
        changed = self.last_record.changed_files(scan, scan.search.files)
        changed = {path for path in changed if not self._takes_as_plugins_own(path, scan)}
        needed = self._gate.generation.files_behind_hooks | self.workspaces.used_files()
        vanished = {path for path in needed if path in scan.files and scan.files[path].content is None}
        self._missing_since = {path: since for path, since in self._missing_since.items() if path in vanished}
        changed |= self.workspaces.changed_files(scan)
        return Why(changed, vanished, self.waits_for(vanished), self.is_time_to_retry)

    def waits_for(self, missing: Collection[str]) -> bool:
        """Whether the last good hooks should still stay, for these files to come back."""
        at = now()
        since = [self._missing_since.setdefault(path, at) for path in missing]
        return bool(since) and at < max(since) + VANISHED_FILE_SECONDS

    def before_load(self, why: Why) -> None:
        self._suspect_reloads.update({self._key_of(path) for path in why.changed if self._is_suspect(path)})

    def after_load(self, record: LoadRecord) -> None:
        """For one that has begun to serve, or was refused."""
        self.last_record = record
        self._plugins_ran_at = now()

    def plan_retry(self, *, is_needed: bool, was_retry: bool) -> None:
        """A load may fail for a cause that passes, such as a full disk. Each wait is twice the last."""
        doubled = min(2 * self._retry_seconds, LONGEST_RETRY_SECONDS) if was_retry else 0
        self._retry_seconds = max(doubled, FIRST_RETRY_SECONDS)
        self._retry_at = now() + self._retry_seconds if is_needed else None

    def _takes_as_plugins_own(self, path: str, scan: Scan) -> bool:
        """So that a plugin whose writes we cannot see causes no loop."""
        key = self._key_of(path)
        if not self._is_suspect(path):
            self._suspect_reloads.pop(key, None)
            return False
        most = _RELOADS_FOR_AN_OPENED_FILE if self._was_opened(path) else _RELOADS_FOR_AN_UNOPENED_FILE
        if self._suspect_reloads[key] < most:
            return False
        if self._suspect_reloads[key] == most:
            self._suspect_reloads[key] += 1
            message = (
                "it keeps changing just as plugins run, so that is taken for their own work, and causes no reload. "
                "If you were saving it, save it once more. If a plugin writes it, move that data to host.storage."
            )
            self._report(Diagnostic(message, path))
        self.last_record.accept(path, scan.files[path].content if path in scan.files else None)
        self._plugins_ran_at = now()
        return True

    def _is_suspect(self, path: str) -> bool:
        record, gate = self.last_record, self._gate
        if not record.is_data(path):
            return False
        if self._was_opened(path) and record.by_plugins.last_write_ns(path) is None:
            return path in record.disturbed
        just_ran = now() - max(self._plugins_ran_at, gate.last_call_at) < _JUST_RAN_SECONDS
        return just_ran or gate.generation.busy

    def _was_opened(self, path: str) -> bool:
        plugins = self.last_record.by_plugins
        return path in plugins.read or path in plugins.read_later or path in plugins.tested

    def _key_of(self, path: str) -> str:
        stays = self.last_record.had(path) and os.path.lexists(path)
        return path if stays else os.path.dirname(path)
