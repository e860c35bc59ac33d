"""The hooks that hold in each workspace."""

from __future__ import annotations

from collections.abc import Iterator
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
from kward_host.generations.scanner import Scan
from kward_host.generations.vanishing import VanishedFiles
from kward_host.pipeline.table import HookTable

_REMEMBERED_WORKSPACES = 32


@dataclass
class _WorkspaceLoad:
    """One read of a workspace's own files."""

    entries: HookFile = field(default_factory=HookFile)
    faults: list[Diagnostic] = field(default_factory=list)
    error: str | None = None  # Why no event may pass.
    contents: dict[str, Content] = field(default_factory=dict)
    disabled: set[str] = field(default_factory=set)  # What the user had disabled at the time.

    @property
    def used(self) -> set[str]:
        """The files without which its hooks would be gone."""
        return {path for path, content in self.contents.items() if content is not None} if self.entries.hooks else set()


class WorkspaceHooks:
    """The user's hooks with the workspace's own, read again for each generation. Sessions may share one."""

    _generation: Generation
    _table: HookTable
    _plugin_hooks: int

    def __init__(
        self, root: Path, gate: Gate, report: Report, vanished: VanishedFiles | None, earlier: WorkspaceHooks | None
    ) -> None:
        self.root = root
        self.load: _WorkspaceLoad = earlier.load if earlier else _WorkspaceLoad()
        self._gate = gate
        self._report = report
        self._vanished = vanished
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
        elif self._plugin_hooks != len(self._generation.registry.hooks):  # A plugin has added one since it loaded.
            self._build_table(self._generation)
        if self.load.error is not None:
            raise HostError(self.load.error)
        return self._table

    def read(self, *, waits_for_vanished: bool = True) -> None:
        """Read the workspace's files as they are now, and report their faults."""
        generation = self._gate.generation
        load = self._read_files(generation)
        missing = [path for path in self.load.used if load.contents.get(path) is None and not Path(path).exists()]
        if not (waits_for_vanished and self._vanished and self._vanished.seconds_to_wait(missing)):
            self.load = load
            for fault in load.faults:
                self._report(fault)
        self._build_table(generation)

    def _build_table(self, generation: Generation) -> None:
        self._table = generation.table_with(self.load.entries, self.load.faults, self._turn_entries)
        self._plugin_hooks = len(generation.registry.hooks)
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
        if self._vanished:  # While watching, a file that is not read counts as seen too.
            load.contents = {path: content_of(path) for path in _files_of(self.root)}
        try:
            with recording_reads(load.contents):
                load.entries, load.faults = generation.read_workspace(self.root)
        except HostError as error:
            load.error = str(error)
        return load


class Workspaces:
    """The workspaces that one host's sessions use."""

    def __init__(self, gate: Gate, report: Report, vanished: VanishedFiles | None) -> None:
        self._gate = gate
        self._report = report
        self._vanished = vanished
        self._in_use: WeakSet[WorkspaceHooks] = WeakSet()
        self._latest: dict[Path, WorkspaceHooks] = {}  # Kept while watching, since a session may last for one call.

    def open(self, root: Path) -> WorkspaceHooks:
        hooks = WorkspaceHooks(root, self._gate, self._report, self._vanished, self._latest.pop(root, None))
        self._in_use.add(hooks)
        if self._vanished:
            self._latest[root] = hooks
            if len(self._latest) > _REMEMBERED_WORKSPACES:
                del self._latest[next(iter(self._latest))]
        return hooks

    def open_after_catching_up(self, root: Path) -> WorkspaceHooks:
        """For a caller that has just had the watcher compare the files, so that the last read of them may still do."""
        hooks = self._latest.get(root)
        return hooks if hooks and hooks.is_reusable else self.open(root)

    def read_all(self, *, waits_for_vanished: bool = False) -> None:
        for hooks in list(self._in_use):
            hooks.read(waits_for_vanished=waits_for_vanished)

    def followed_files(self) -> set[str]:
        in_use = list(self._in_use)
        listed = {path for root in {hooks.root for hooks in in_use} for path in _files_of(root)}
        return listed.union(*(hooks.load.contents for hooks in in_use))

    def contents(self) -> dict[str, Content]:
        return {path: content for hooks in self._in_use for path, content in hooks.load.contents.items()}

    def used_files(self) -> set[str]:
        return {path for hooks in self._in_use for path in hooks.load.used}

    def changed_files(self, scan: Scan) -> set[str]:
        """Those that some workspace has not read as they are now."""
        in_use = list(self._in_use)
        listed = {root: _files_of(root) for root in {hooks.root for hooks in in_use}}
        changed = set()
        for hooks in in_use:
            seen = hooks.load.contents
            changed |= scan.differences(seen, also=listed[hooks.root])
        return changed


def _files_of(root: Path) -> list[str]:
    """Some dialects' files come and go, so they are listed each time."""
    return [str(path) for _, path in workspace_files(root, lambda _: None)]
