"""The hooks that hold in each workspace."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakSet

from kward_host.base.errors import Diagnostic, HostError, Report
from kward_host.base.files import Content, content_of, recording_reads
from kward_host.dialects.protocol import HookFile
from kward_host.dialects.workspace import workspace_files
from kward_host.generations.gate import Gate
from kward_host.generations.generation import Generation
from kward_host.generations.inputs.record import LoadRecord
from kward_host.generations.inputs.scanner import Followed, Scan
from kward_host.pipeline.table import HookTable

_REMEMBERED_WORKSPACES = 32

# Whether the last good hooks should stay, for these missing files to come back. Only a watching host has it.
WaitsFor = Callable[[Collection[str]], bool] | None


@dataclass
class _WorkspaceLoad:
    """One read of a workspace's own files."""

    entries: HookFile = field(default_factory=HookFile)
    faults: list[Diagnostic] = field(default_factory=list)
    error: str | None = None  # Why no event may pass.
    record: LoadRecord = field(default_factory=LoadRecord)
    disabled: set[str] = field(default_factory=set)  # What the user had disabled at the time.

    @property
    def used(self) -> set[str]:
        """The files without which its hooks would be gone."""
        return self.record.used if self.entries.hooks else set()


class WorkspaceHooks:
    """The user's hooks with the workspace's own, read again for each generation. Sessions may share one."""

    _generation: Generation
    _table: HookTable
    _hooks_version: int

    def __init__(
        self, root: Path, gate: Gate, report: Report, waits_for: WaitsFor, earlier: WorkspaceHooks | None
    ) -> None:
        self.root = root
        self.load: _WorkspaceLoad = earlier.load if earlier else _WorkspaceLoad()
        self._gate = gate
        self._report = report
        self._waits_for = waits_for
        self._turns = 0
        self._turn_entries: HookFile | None = None  # Those that the running turn began with.
        self.read()

    @property
    def is_usable(self) -> bool:
        return self.load.error is None

    @property
    def is_reusable(self) -> bool:
        """Whether reading the same files again would come to the same, and have nothing to report."""
        load = self.load
        return self.is_usable and not load.faults and load.disabled == self._gate.generation.disabled.current().keys()

    def table(self) -> HookTable:
        """Raises HostError while the workspace's hook files cannot be used."""
        if self._generation is not self._gate.generation:
            self.read()
        elif self._hooks_version != self._generation.hooks_version:
            self._build_table(self._generation)
        if self.load.error is not None:
            raise HostError(self.load.error)
        return self._table

    def read(self, *, waits_for_vanished: bool = True) -> None:
        """Read the workspace's files as they are now, and report their faults."""
        generation = self._gate.generation
        load = self._read_files(generation)
        missing = [path for path in self.load.used - load.record.used if not Path(path).exists()]
        if not (waits_for_vanished and self._waits_for and self._waits_for(missing)):
            self.load = load
            for fault in load.faults:
                self._report(fault)
        self._build_table(generation)

    def _build_table(self, generation: Generation) -> None:
        self._table = generation.table_with(self.load.entries, self.load.faults, self._turn_entries)
        self._hooks_version = generation.hooks_version
        self._generation = generation

    @contextmanager
    def one_turn(self) -> Iterator[None]:
        """Around an agent's turn, which keeps some dialects' hooks through any reload."""
        self._turn_entries = self._turn_entries or self._gate.generation.turn_entries
        self._turns += 1
        try:
            yield
        finally:
            self._turns -= 1
            if not self._turns:
                kept, self._turn_entries = self._turn_entries, None
                if kept is not self._gate.generation.turn_entries:
                    self.read()

    def _read_files(self, generation: Generation) -> _WorkspaceLoad:
        load = _WorkspaceLoad(disabled=set(generation.disabled.current()))
        if self._waits_for:  # While watching, a file that is not read counts as seen too.
            load.record.read_by_host = {path: content_of(path) for path in _files_of(self.root)}
        try:
            with recording_reads(load.record.read_by_host):
                load.entries, load.faults = generation.read_workspace(self.root)
        except HostError as error:
            load.error = str(error)
        return load


class Workspaces:
    """The workspaces that one host's sessions use."""

    def __init__(self, gate: Gate, report: Report, waits_for: WaitsFor) -> None:
        self._gate = gate
        self._report = report
        self._waits_for = waits_for
        self._in_use: WeakSet[WorkspaceHooks] = WeakSet()
        self._latest: dict[Path, WorkspaceHooks] = {}  # Kept while watching, since a session may last for one call.

    def open(self, root: Path) -> WorkspaceHooks:
        hooks = WorkspaceHooks(root, self._gate, self._report, self._waits_for, self._latest.pop(root, None))
        self._in_use.add(hooks)
        if self._waits_for:
            self._latest[root] = hooks
            if len(self._latest) > _REMEMBERED_WORKSPACES:
                del self._latest[next(iter(self._latest))]
        return hooks

    def reopen(self, root: Path) -> WorkspaceHooks:
        """For a caller that has just had the watcher compare the files, so that the last read of them may still do."""
        hooks = self._latest.get(root)
        return hooks if hooks and hooks.is_reusable else self.open(root)

    def read_all(self, *, waits_for_vanished: bool = False) -> None:
        for hooks in list(self._in_use):
            hooks.read(waits_for_vanished=waits_for_vanished)

    def followed(self) -> Followed:
        in_use = list(self._in_use)
        listed = {path for root in {hooks.root for hooks in in_use} for path in _files_of(root)}
        return Followed(frozenset(listed).union(*(hooks.load.record.read_by_host for hooks in in_use)))

    def contents(self) -> dict[str, Content]:
        return {path: content for hooks in self._in_use for path, content in hooks.load.record.contents.items()}

    def used_files(self) -> set[str]:
        return {path for hooks in self._in_use for path in hooks.load.used}

    def changed_files(self, scan: Scan) -> set[str]:
        """Those that some workspace has not read as they are now."""
        in_use = list(self._in_use)
        listed = {root: _files_of(root) for root in {hooks.root for hooks in in_use}}
        return {path for hooks in in_use for path in hooks.load.record.changed_files(scan, listed[hooks.root])}


def _files_of(root: Path) -> list[str]:
    """Some dialects' files come and go, so they are listed each time."""
    return [str(path) for _, path in workspace_files(root, lambda _: None)]
