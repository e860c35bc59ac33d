"""The hooks that hold in one workspace."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kward_host.base.errors import HostError, Report
from kward_host.dialects.protocol import HookFile
from kward_host.generations.gate import Gate
from kward_host.generations.generation import Generation
from kward_host.pipeline.table import HookTable


class WorkspaceHooks:
    """The user's hooks with the workspace's own, read again for each generation. Sessions may share one."""

    _generation: Generation
    _table: HookTable

    def __init__(self, root: Path, gate: Gate, report: Report) -> None:
        self.root = root
        self._gate = gate
        self._report = report
        self._load_error: str | None = None  # Why no event may pass.
        self._turns = 0
        self._turn_entries: HookFile | None = None  # Those that the running turn began with.
        self.read()

    @property
    def is_usable(self) -> bool:
        return self._load_error is None

    def table(self) -> HookTable:
        """Raises HostError while the workspace's hook files cannot be used."""
        if self._generation is not self._gate.generation:
            self.read()
        if self._load_error is not None:
            raise HostError(self._load_error)
        return self._table

    def read(self) -> None:
        """Read the workspace's files as they are now, and report their faults."""
        generation = self._gate.generation
        try:
            entries, faults = generation.read_workspace(self.root)
            for fault in faults:
                self._report(fault)
            generation.check_strict(faults)
            self._table, self._load_error = generation.table_with(entries, self._turn_entries), None
        except HostError as error:
            self._load_error = str(error)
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
