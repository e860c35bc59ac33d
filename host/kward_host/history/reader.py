"""Questions about the past: which calls, which records, and how each hook has done."""

from __future__ import annotations

import json
import os
import re
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from math import ceil, floor
from pathlib import Path
from typing import Any, TypeVar

from kward_host.base.errors import HostError, describe_os_error
from kward_host.base.files import hold, make_private_folder
from kward_host.base.home import Home
from kward_host.base.values import to_text
from kward_host.history.calls import FIGURES, POLICY, Record, Row, figure_of, row_of
from kward_host.history.index import BLOCK_BYTES, NO_TIME, Index, LogFile, indexed_time, open_database, tallies_of
from kward_host.pipeline.audit.log import oldest_first
from kward_host.pipeline.event_ids import id_starts, id_starts_with

T = TypeVar("T")
Condition = tuple[Any, ...]  # SQL, and its values.

_MOMENTS_MS = 600_000
CURSOR = re.compile(r"-?[0-9]{1,18}\.[0-9]{1,18}\.[0-9]{1,18}")  # A row's time, file and offset.


@dataclass(frozen=True)
class Filter:
    """What is wanted. An empty field lets all through."""

    since: datetime | None = None
    until: datetime | None = None
    decision: str = ""
    hook: str = ""  # With it, `decision` is this hook's, and not the call's.
    figure: str = "runs"  # That figure of the hook's counts the call. It may also be `SAY`.
    id: str = ""  # The start is enough, for the session too.
    session: str = ""
    workspace: str = ""
    text: str = ""  # In a message, or in the name of the event, the agent or a hook that spoke. In any case.
    unguarded: bool = False
    before: str = ""  # The cursor of a row. Only older ones are wanted.

    @property
    def period(self) -> tuple[int, int]:
        """In milliseconds, with both ends."""
        first = ceil(round(self.since.timestamp() * 1000, 3)) if self.since else NO_TIME + bool(self.until)
        return first, floor(round(self.until.timestamp() * 1000, 3)) if self.until else -NO_TIME


@dataclass
class Figures:
    """One hook's, for a period. What it decided while it was only observed is counted apart."""

    hook: str
    runs: int = 0
    denies: int = 0
    asks: int = 0
    approved: int = 0
    observed: int = 0  # The denies and asks that it would have made.
    failures: int = 0
    milliseconds: float = 0.0

    def add(self, decision: str, observed: bool, runs: int, failures: int, milliseconds: float) -> None:
        self.runs += runs
        self.failures += failures
        self.milliseconds = round(self.milliseconds + milliseconds, 3)
        if figure := figure_of(decision, observed):
            setattr(self, figure, getattr(self, figure) + runs)


def read_past(home: Home, question: Callable[[Reader], T]) -> T:
    """Raises HostError. An index that is damaged is built anew, and one that cannot be saved is kept in memory."""
    with ExitStack() as stack:
        is_saved = (home.logs.exists() or home.log_index.exists()) and _take_turn(home.log_index, stack)
        try:
            files = list(_open_files(home.logs, stack))
        except OSError as error:
            raise HostError(f"The audit log cannot be read. {describe_os_error(error)}") from None
        for _ in range(2 if is_saved else 0):
            try:
                return read_files(files, question, home.log_index)
            except (sqlite3.Error, OSError):
                with suppress(OSError):
                    home.log_index.unlink()
        return read_files(files, question)


def _take_turn(index: Path, stack: ExitStack) -> bool:
    """Wait until no other reader has the index, since each makes it fit the files as it sees them."""
    try:
        make_private_folder(index.parent)
        hold(stack.enter_context(index.with_suffix(".lock").open("ab")).fileno())
    except OSError:
        return False
    return True


def read_files(files: Sequence[LogFile], question: Callable[[Reader], T], index: Path | None = None) -> T:
    with closing(open_database(index)) as database:
        return question(Reader(Index(database, files)))


def _open_files(folder: Path, stack: ExitStack) -> Iterator[LogFile]:
    for path in oldest_first(folder):
        with suppress(FileNotFoundError):  # A writer has pruned it.
            data = stack.enter_context(path.open("rb"))
            status = os.fstat(data.fileno())
            yield LogFile(path.name, status.st_ino, data, status.st_size, status.st_mtime_ns)


class Reader:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._db = index.db

    def rows(self, wanted: Filter, limit: int | None) -> list[tuple[str, Row]]:
        """Newest first, each with its cursor. A switch is no call, and is shown only among those of its hook."""
        shown = "time > ?" if wanted.hook else "time > ? AND decision NOT IN ('disable', 'enable')"
        found = islice(self._calls(wanted, (shown, NO_TIME)), limit)
        return [(cursor, row_of(records)) for cursor, records in found]

    def records(self, wanted: Filter, limit: int | None) -> list[Record]:
        """Newest first. The times, `decision`, `hook` and `id` are about a record, and the rest about its call."""
        of_calls = replace(wanted, since=None, until=None, decision="", hook="")
        if of_calls == Filter():
            groups = self._blocks(wanted)
        else:
            groups = (records for _, records in self._calls(of_calls, *_may_hold_a_record(wanted)))
        return list(islice((record for group in groups for record in reversed(group) if _fits(record, wanted)), limit))

    def figures(self, wanted: Filter) -> list[Figures]:
        """For its period. The hook that denies most is first."""
        first, last = wanted.period
        hooks: dict[str, Figures] = {}

        def of(hook: str) -> Figures:
            return hooks.setdefault(hook, Figures(hook))

        whole = """SELECT hook, decision, observed, sum(runs), sum(failures), sum(milliseconds)
                   FROM blocks JOIN tallies USING (file, block)
                   WHERE first >= ? AND last <= ? AND runs GROUP BY 1, 2, 3"""
        for hook, *sums in self._db.execute(whole, (first, last)):
            of(hook).add(*sums)
        cut = "SELECT file, start, end FROM blocks WHERE last >= ?1 AND first <= ?2 AND (first < ?1 OR last > ?2)"
        records = self._index.records_at(self._db.execute(cut, (first, last)).fetchall())
        within = tallies_of([record for record in records if first <= indexed_time(record) <= last])
        for (hook, decision, observed), (_, runs, failures, milliseconds) in within.items():
            if runs:
                of(hook).add(decision, observed, int(runs), int(failures), milliseconds)
        # An answer is given to a whole call, and the permission policy has no records of its own.
        counted = """SELECT hooks, count(*) FROM calls JOIN casts ON casts.id = cast_id
                     WHERE counted AND time BETWEEN ? AND ? GROUP BY cast_id"""
        for cast, count in self._db.execute(counted, (first, last)):
            for hook, part in json.loads(cast):
                if part == "approved" or (hook == POLICY and part in FIGURES):
                    setattr(of(hook), part, getattr(of(hook), part) + count)
        return sorted(
            hooks.values(), key=lambda each: (-each.denies, -each.asks, -each.failures, -each.runs, each.hook)
        )

    def _calls(self, wanted: Filter, *more: Condition) -> Iterator[tuple[str, list[Record]]]:
        conditions = [*self._conditions(wanted), *more]
        where = " AND ".join(f"({condition})" for condition, *_ in conditions)
        query = f"SELECT time, file, start, spans FROM calls WHERE {where} ORDER BY time DESC, file DESC, start DESC"
        for *key, spans in self._db.execute(query, [value for _, *values in conditions for value in values]):
            if records := self._index.records_at(json.loads(spans)):
                yield ".".join(map(str, key)), records

    def _conditions(self, wanted: Filter) -> Iterator[Condition]:
        yield "time BETWEEN ? AND ?", *wanted.period
        if wanted.before:
            yield "(time, file, start) < (?, ?, ?)", *map(int, wanted.before.split("."))
        if wanted.decision and not wanted.hook:
            yield "decision = ?", wanted.decision
        if wanted.hook:
            yield (f"cast_id IN ({','.join(map(str, self._casts_with(wanted)))})",)
        if wanted.id:
            yield "instr(ids, ?) OR instr(ids, ?)", *(f" {to_text(start)}" for start in id_starts(wanted.id))
        if wanted.session:
            yield "instr(session, ?) = 1", to_text(wanted.session)
        if wanted.workspace:
            yield "workspace = ?", to_text(wanted.workspace.rstrip("/") or "/")
        if wanted.text:
            yield "instr(text, ?)", to_text(wanted.text).casefold()
        if wanted.unguarded:
            yield ("unguarded",)

    def _casts_with(self, wanted: Filter) -> Iterator[int]:
        parts = {wanted.figure, wanted.decision} - {""}
        for number, cast in self._db.execute("SELECT id, hooks FROM casts").fetchall():
            if parts <= {part for hook, part in json.loads(cast) if hook == wanted.hook}:
                yield number

    def _blocks(self, wanted: Filter) -> Iterator[list[Record]]:
        """The records of each block that may hold a wanted one, newest first."""
        query = """SELECT file, start, end FROM blocks WHERE file = ? AND last >= ? AND first <= ? AND EXISTS (
                       SELECT 1 FROM tallies WHERE (file, block) = (blocks.file, blocks.block) AND records
                       AND ? IN ('', hook) AND ? IN ('', decision)
                   ) ORDER BY block DESC"""
        for file in reversed(self._index.files):
            for span in self._db.execute(query, (file, *wanted.period, to_text(wanted.hook), wanted.decision)):
                yield self._index.records_at([span])


def _may_hold_a_record(wanted: Filter) -> Iterator[Condition]:
    """A call's records follow its first within moments, in the same block or the next. Only an approval comes later."""
    first, last = wanted.period
    yield "time <= ? AND (time >= ? OR counted)", last, first - _MOMENTS_MS
    if wanted.hook or wanted.decision:
        blocks = """SELECT file, block - back FROM tallies, (SELECT 0 AS back UNION SELECT 1)
                    WHERE records AND ? IN ('', hook) AND ? IN ('', decision)"""
        yield f"(file, start / {BLOCK_BYTES}) IN ({blocks})", to_text(wanted.hook), wanted.decision


def _fits(record: Record, wanted: Filter) -> bool:
    first, last = wanted.period
    return (
        wanted.decision in ("", record.get("decision"))
        and wanted.hook in ("", record.get("hook_id"))
        and first <= indexed_time(record) <= last
        and any(id_starts_with(to_text(record.get(key)), wanted.id) for key in ("event_id", "part_of"))
    )
