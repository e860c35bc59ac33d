"""An SQLite index of the audit log. It holds nothing that the log does not, so it can always be built anew."""

from __future__ import annotations

import json
import os
import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import BinaryIO, NamedTuple

from kward_host.base.clock import time_in
from kward_host.base.values import to_text
from kward_host.history.calls import POLICY, Record, call_id, continues, parts_in, row_of, runs_in
from kward_host.pipeline.audit.log import record_in

NO_TIME = -(2**62)
_VERSION = 1
# Figures are summed for each block of a file. Only the blocks at a period's two ends must then be read again.
BLOCK_BYTES = 1 << 17
_MARK_BYTES = 200
_SCHEMA = """
    CREATE TABLE files (id INTEGER PRIMARY KEY AUTOINCREMENT, name UNIQUE, inode, size, mark, changed);
    CREATE TABLE blocks (file, block, start, end, first, last, PRIMARY KEY (file, block)) WITHOUT ROWID;
    CREATE TABLE tallies (
        file, block, hook, decision, observed, records, runs, failures, milliseconds,
        PRIMARY KEY (file, block, hook, decision, observed)
    ) WITHOUT ROWID;
    CREATE TABLE casts (id INTEGER PRIMARY KEY, hooks UNIQUE);
    CREATE TABLE calls (
        time, file, start, decision, unguarded, counted, cast_id, session, workspace, id, ids, text, spans,
        PRIMARY KEY (time, file, start)
    ) WITHOUT ROWID;
    CREATE INDEX calls_by_id ON calls (id, file, start);
    CREATE INDEX counted_calls ON calls (time, cast_id, counted) WHERE counted
"""


class LogFile(NamedTuple):
    """An open file of the log. It stays readable if a writer prunes it."""

    name: str
    inode: int
    data: BinaryIO
    size: int  # When it was opened. What is added later is not read.
    changed: int = 0


Span = tuple[int, int, int]  # A file's id in the index, and two offsets in it.


@dataclass
class _Call:
    key: tuple[int, int, int]  # The time, the file and the offset of its first record.
    records: list[Record] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)

    def add(self, record: Record, span: Span) -> None:
        self.records.append(record)
        file, start, end = span
        if self.spans and (self.spans[-1][0], self.spans[-1][2]) == (file, start):
            start = self.spans.pop()[1]
        self.spans.append((file, start, end))


def open_database(path: Path | None) -> sqlite3.Connection:
    """With None, it is in memory. Raises OSError or sqlite3.Error."""
    if path:
        os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    return sqlite3.connect(path or ":memory:", isolation_level=None)


class Index:
    """One reader's view of the log."""

    def __init__(self, database: sqlite3.Connection, oldest_first: Sequence[LogFile]) -> None:
        """Takes in what is new. Each file is saved as it is done, so a stopped reader has not worked in vain."""
        self.db = database
        self.files: dict[int, LogFile] = {}  # By id, oldest first.
        self._casts: dict[frozenset[tuple[str, str]], int] = {}
        database.execute("PRAGMA cache_size = -65536")
        database.execute("PRAGMA secure_delete = ON")  # What the user takes out of the log must leave the index too.
        with self._changing():
            self._create_tables()
            self._forget_all_but(oldest_first)
        for file in oldest_first:
            with self._changing():
                self._take_in(file)

    def records_at(self, spans: Sequence[Span]) -> list[Record]:
        """Those in a file that has gone are left out."""
        lines = (line for span in spans if span[0] in self.files for line in self._lines(*span))
        return [record for record in map(record_in, lines) if record is not None]

    def _lines(self, file: int, start: int, end: int) -> list[bytes]:
        return _read(self.files[file], start, end).splitlines()

    def _changing(self) -> sqlite3.Connection:
        self.db.execute("BEGIN IMMEDIATE")
        return self.db

    def _create_tables(self) -> None:
        (version,) = self.db.execute("PRAGMA user_version").fetchone()
        if version not in (0, _VERSION):
            raise sqlite3.DatabaseError("another version of kward-host has written it")
        for statement in () if version else (*_SCHEMA.split(";"), f"PRAGMA user_version = {_VERSION}"):
            self.db.execute(statement)

    def _forget_all_but(self, files: Sequence[LogFile]) -> None:
        """Names and inodes are used again, so a file is also known by its first and last bytes, and its time."""
        present = {(file.name, str(file.inode)): file for file in files}
        for number, name, inode, size, mark, changed in self.db.execute("SELECT * FROM files").fetchall():
            file = present.get((name, inode))
            if file is None or _mark_of(file, size) != mark or (file.size == size and file.changed != changed):
                self.db.execute("DELETE FROM files WHERE id = ?", (number,))
                for table in ("blocks", "tallies", "calls"):
                    self.db.execute(f"DELETE FROM {table} WHERE file = ?", (number,))

    def _take_in(self, file: LogFile) -> None:
        named = file.name, str(file.inode)
        self.db.execute("INSERT OR IGNORE INTO files VALUES (NULL, ?, ?, 0, x'', 0)", named)
        number, size = self.db.execute("SELECT id, size FROM files WHERE name = ? AND inode = ?", named).fetchone()
        self.files[number] = file
        records = list(_records_after(file, number, size))
        if not records:
            return
        for block, found in groupby(records, lambda each: each[1][1] // BLOCK_BYTES):
            self._add_block(number, block, list(found))
        self._add_calls(records)
        size = records[-1][1][2]
        state = size, _mark_of(file, size), file.changed
        self.db.execute("UPDATE files SET size = ?, mark = ?, changed = ? WHERE id = ?", (*state, number))

    def _add_block(self, file: int, block: int, found: list[tuple[Record, Span]]) -> None:
        records = [record for record, _ in found]
        times = list(map(indexed_time, records))
        self.db.execute(
            """INSERT INTO blocks VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (file, block) DO UPDATE SET
               end = excluded.end, first = min(first, excluded.first), last = max(last, excluded.last)""",
            (file, block, found[0][1][1], found[-1][1][2], min(times), max(times)),
        )
        self.db.executemany(
            """INSERT INTO tallies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)
               ON CONFLICT (file, block, hook, decision, observed) DO UPDATE SET
               records = records + excluded.records, runs = runs + excluded.runs,
               failures = failures + excluded.failures, milliseconds = milliseconds + excluded.milliseconds""",
            [(file, block, *key, *sums) for key, sums in tallies_of(records).items()],
        )

    def _add_calls(self, records: list[tuple[Record, Span]]) -> None:
        calls: dict[tuple[int, int, int], _Call] = {}
        latest: dict[str, _Call] = {}
        for record, span in records:
            name = call_id(record)
            call = latest.get(name) or self._latest_saved(name)
            if call is None or not continues(call.records, record):
                call = _Call((indexed_time(record), *span[:2]))
            call.add(record, span)
            latest[name] = calls[call.key] = call
        self.db.executemany(
            f"INSERT OR REPLACE INTO calls VALUES ({'?,' * 12}?)", list(map(self._columns, calls.values()))
        )

    def _latest_saved(self, name: str) -> _Call | None:
        query = "SELECT time, file, start, spans FROM calls WHERE id = ? ORDER BY file DESC, start DESC LIMIT 1"
        saved = self.db.execute(query, (name,)).fetchone() if name else None
        if saved is None:
            return None
        spans = json.loads(saved[3])
        return _Call(saved[:3], self.records_at(spans), spans)

    def _columns(self, call: _Call) -> tuple[object, ...]:
        row = row_of(call.records)
        ids = "".join(
            dict.fromkeys(f" {each}" for each in (row.id, *(to_text(r.get("event_id")) for r in call.records)))
        )
        words = (
            row.event,
            row.frontend,
            row.hook,
            *(part for message in row.messages for part in message),
            *row.unguarded,
        )
        cast = frozenset(parts_in(call.records, row))
        is_counted = any(hook == POLICY or part == "approved" for hook, part in cast)
        text, spans = "\n".join(words).casefold(), json.dumps(call.spans, separators=(",", ":"))
        kind = row.decision, bool(row.unguarded), is_counted, self._number_of(cast)
        return *call.key, *kind, row.session, row.workspace, row.id, ids, text, spans

    def _number_of(self, cast: frozenset[tuple[str, str]]) -> int:
        """Most calls have the same hooks in the same parts as many others."""
        if cast not in self._casts:
            hooks = (json.dumps(sorted(cast)),)
            self.db.execute("INSERT OR IGNORE INTO casts VALUES (NULL, ?)", hooks)
            (self._casts[cast],) = self.db.execute("SELECT id FROM casts WHERE hooks = ?", hooks).fetchone()
        return self._casts[cast]


def indexed_time(record: Record) -> int:
    """In milliseconds, or `NO_TIME`."""
    time = time_in(record.get("timestamp"))
    return NO_TIME if time is None else round(time.timestamp() * 1000)


def tallies_of(records: Sequence[Record]) -> dict[tuple[str, str, bool], list[float]]:
    """By hook, decision and whether it was only observed: records, runs, failures and milliseconds."""
    tallies: dict[tuple[str, str, bool], list[float]] = defaultdict(lambda: [0, 0, 0, 0.0])
    for record in records:
        tallies[to_text(record.get("hook_id")), to_text(record.get("decision")), record.get("observed") is True][0] += 1
        for run in runs_in(record):
            sums = tallies[run.hook, run.decision, run.observed]
            sums[1] += 1
            sums[2] += run.failed
            sums[3] += run.milliseconds
    return tallies


def _records_after(file: LogFile, number: int, start: int) -> Iterator[tuple[Record, Span]]:
    """A last line that is still being written is no record yet, and is read again next time."""
    for line in _read(file, start, max(start, file.size)).splitlines(keepends=True):
        if (record := record_in(line)) is not None:
            yield record, (number, start, start + len(line))
        start += len(line)


def _mark_of(file: LogFile, size: int) -> bytes:
    return _read(file, 0, min(size, _MARK_BYTES)) + _read(file, max(size - _MARK_BYTES, 0), size)


def _read(file: LogFile, start: int, end: int) -> bytes:
    file.data.seek(start)
    return file.data.read(end - start)
