"""The copies on disk. A fault of the disk is raised as OSError."""

from __future__ import annotations

import errno
import fcntl
import hashlib
import io
import os
import shutil
import stat
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from kward_host.rules._undo.entry import Copy, Entry

STORE_BYTES = 1_000_000_000
DAYS = 14
_SWEEP_SECONDS = 3600
_LOCK_SECONDS = 10
_CALL_SECONDS = 60  # After that, the same id is taken for another call.
_BLOCK = 4096  # What even a small file takes on disk.


class Store:
    """One project's entries, and the contents that all projects share. Change it only inside `locked`."""

    def __init__(self, folder: Path, project: str) -> None:
        self._root = folder / "v1"
        self._objects = self._root / "objects"
        self._calls = self._root / "calls" / hashlib.sha256(os.fsencode(os.path.realpath(project))).hexdigest()[:16]
        self._added = 0

    @contextmanager
    def locked(self) -> Iterator[None]:
        _make_private(self._objects)
        with open(self._root / "lock", "ab", opener=_private) as lock:
            deadline = time.monotonic() + _LOCK_SECONDS
            while not _try_lock(lock):
                if time.monotonic() > deadline:
                    raise OSError(errno.EBUSY, "Another host is using the copies", str(self._root))
                time.sleep(0.005)
            try:
                yield
            finally:
                self._stay_in_bounds()

    def files(self) -> list[Path]:
        """Those of the entries, the latest first."""
        return sorted(self._calls.glob("*.json"), reverse=True)

    def keep(
        self,
        paths: Iterable[str],
        staged: Mapping[str, tuple[bytes, int]],
        agent: str,
        call: str = "",
        *,
        by_undo: bool = False,
    ) -> Entry | None:
        """What an undo replaces may be nowhere else a moment later, so that is flushed to the disk."""
        copies = [copy for path in paths if (copy := self._copy(path, flush=by_undo))]
        for path, (content, mode) in staged.items():
            copies.append(Copy(f"{path}.staged", mode, self._put(io.BytesIO(content), flush=False), is_staged=True))
        if not copies:
            return None
        file, entry = self._of_call(call, copies) or self._new(agent, call, by_undo)
        known = {copy.path for copy in entry.copies}
        entry.copies += [copy for copy in copies if copy.path not in known]
        parents = {Path(copy.path).parent for copy in copies}
        for folder in parents.union(*(each.parents for each in parents)):
            with suppress(FileNotFoundError, NotADirectoryError):
                entry.folders.setdefault(str(folder), stat.S_IMODE(folder.stat().st_mode))
        self.save(file, entry)
        return entry

    def save(self, file: Path, entry: Entry) -> None:
        _make_private(self._calls)
        self._write(file, io.BytesIO(entry.to_bytes()), flush=entry.by_undo)

    def content(self, copy: Copy) -> Path:
        return self._objects / copy.digest

    def _new(self, agent: str, call: str, by_undo: bool) -> tuple[Path, Entry]:
        entry = Entry(os.urandom(4).hex(), time.time(), agent, call, [], by_undo=by_undo)
        # The order must hold when the clock is set back.
        latest = [int(number) for file in self.files()[:1] if (number := file.name.partition("-")[0]).isdecimal()]
        return self._calls / f"{max(latest, default=0) + 1:012}-{entry.id}.json", entry

    def _of_call(self, call: str, copies: list[Copy]) -> tuple[Path, Entry] | None:
        """The entry of the call's earlier parts. If a file has changed since, the caller has used an id twice."""
        for file in self.files()[:1] if call else ():
            with suppress(ValueError):
                entry = Entry.from_bytes(file.read_bytes())
                kept = {copy.path: copy for copy in entry.copies}
                agrees = all(kept.get(copy.path, copy) == copy for copy in copies)
                if entry.call == call and agrees and not entry.is_undone and time.time() - entry.time < _CALL_SECONDS:
                    return file, entry
        return None

    def _copy(self, path: str, *, flush: bool) -> Copy | None:
        try:
            mode = os.lstat(path).st_mode
        except (FileNotFoundError, NotADirectoryError):
            return None
        if not stat.S_ISREG(mode):
            return Copy(path, link=os.readlink(path)) if stat.S_ISLNK(mode) else None
        with open(path, "rb", opener=_unfollowed) as source:
            return Copy(path, stat.S_IMODE(mode), self._put(source, flush=flush))

    def _put(self, source: io.BufferedIOBase, *, flush: bool) -> str:
        digest = hashlib.file_digest(source, "sha256").hexdigest()
        if digest_of(self._objects / digest) == digest:
            return digest
        source.seek(0)
        draft = self._draft(source, flush=flush)
        digest = digest_of(draft) or digest  # The file may have changed since.
        draft.replace(self._objects / digest)
        return digest

    def _write(self, file: Path, source: io.BufferedIOBase, *, flush: bool) -> None:
        self._draft(source, flush=flush).replace(file)

    def _draft(self, source: io.BufferedIOBase, *, flush: bool) -> Path:
        """One name will do under the lock, and a killed writer leaves no more than one."""
        draft = self._objects / "draft"
        with open(draft, "wb", opener=_private) as file:
            shutil.copyfileobj(source, file)
            self._added += max(file.tell(), _BLOCK)
            if flush:
                file.flush()
                os.fsync(file.fileno())
        return draft

    def _stay_in_bounds(self) -> None:
        """A running total spares most calls a look at the whole store."""
        usage = self._root / "usage"
        try:
            size, swept = map(int, usage.read_text().split())
        except (OSError, ValueError):
            size, swept = 0, 0
        size, self._added = size + self._added, 0
        if size > STORE_BYTES or abs(time.time() - swept) > _SWEEP_SECONDS:
            size, swept = self._sweep(), int(time.time())
        with open(usage, "w", opener=_private) as file:
            file.write(f"{size} {swept}")

    def _sweep(self) -> int:
        """Drop the old entries of all projects, and the contents that only they had. Returns the size that is left."""
        sizes = {each.name: max(each.stat().st_size, _BLOCK) for each in os.scandir(self._objects)}
        dated = [(file.stat().st_mtime, file) for file in self._root.glob("calls/*/*.json")]
        used: set[str] = set()
        total, is_full = 0, False
        for written, file in sorted(dated, reverse=True):
            data, digests = file.read_bytes(), set()
            with suppress(ValueError):
                digests = {copy.digest for copy in Entry.from_bytes(data).copies} - used
            size = max(len(data), _BLOCK) + sum(sizes.get(digest, 0) for digest in digests)
            # With room to spare, so that a full store is not swept at every call.
            is_full = is_full or (total > 0 and total + size > STORE_BYTES * 0.9)
            if is_full or time.time() - written > DAYS * 86400:
                file.unlink()
            else:
                used |= digests
                total += size
        for name in sizes.keys() - used:
            (self._objects / name).unlink()
        return total


def digest_of(path: str | Path) -> str | None:
    """None for what is no readable, plain file."""
    try:
        with open(path, "rb", opener=_unfollowed) as file:
            is_plain = stat.S_ISREG(os.fstat(file.fileno()).st_mode)
            return hashlib.file_digest(file, "sha256").hexdigest() if is_plain else None
    except OSError:
        return None


def _try_lock(lock: BinaryIO) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _unfollowed(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_NOFOLLOW | os.O_NONBLOCK)


def _make_private(folder: Path) -> None:
    if not folder.is_dir():
        _make_private(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)
