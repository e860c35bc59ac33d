"""Read JSON as people save it, and write state privately, atomically and under a lock."""

from __future__ import annotations

import codecs
import errno
import fcntl
import json
import os
import re
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from kward_host.base.errors import HostError
from kward_host.base.limits import CONFIG_BYTES, LOCK_SECONDS, MIB, NESTING

# Stands for a file's bytes and real place within this process. None stands for a file that is missing.
Content = int | None
UNREADABLE = -1  # No hash has this value.
# A file's inode, size, and times of modification and of change. None stands for a file that is missing.
Version = tuple[int, ...] | None

_reads: ContextVar[dict[str, Content] | None] = ContextVar("reads", default=None)


@contextmanager
def recording_reads(into: dict[str, Content]) -> Iterator[None]:
    """Note what each `read_bytes` in the block really got, which is how a load knows what it was built from."""
    token = _reads.set(into)
    try:
        yield
    finally:
        _reads.reset(token)


def read_bytes(path: Path, limit: int | None = CONFIG_BYTES) -> bytes | None:
    """The file's content, or None if there is no such file. Raises HostError."""
    reads = _reads.get()
    if reads is None:
        return _read_bytes(path, limit)
    try:
        data = _read_bytes(path, limit)
    except HostError:
        reads[str(path)] = content_of(path)
        raise
    reads[str(path)] = _as_content(path, data)
    return data


def _read_bytes(path: Path, limit: int | None) -> bytes | None:
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise HostError(f"{path} is not a regular file. Move it away, or put the file there.")
        if limit and status.st_size > limit:
            raise HostError(f"{path} is larger than the limit of {limit // MIB} MiB.")
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        if path.is_symlink():
            raise HostError(f"{path} is a link to {path.readlink()}, which is missing. Mend or remove it.") from None
        return None
    except OSError as error:
        raise HostError(f"{path} cannot be read: {error.strerror}.") from None


def encoding_fault(data: bytes) -> str | None:
    """Why no parser can read this text file, if that is so."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in data[:64]:
        return "the file is UTF-16 or binary. Save it as UTF-8."
    return None


def parse_object(data: bytes, path: Path, on_repeat: Callable[[str], None] | None = None) -> dict[str, Any]:
    """The JSON object in `data`. `on_repeat` hears of each key that hides an earlier one."""

    def build(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if on_repeat and key in found:
                on_repeat(key)
            found[key] = value
        return found

    fault = encoding_fault(data)
    if fault:
        raise HostError(f"{path}:1: {fault}")
    try:
        value = json.loads(data.decode("utf-8-sig"), object_pairs_hook=build if on_repeat else None)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise HostError(f"{path}:{line}: the file is not UTF-8. Save it as UTF-8.") from None
    except json.JSONDecodeError as error:
        raise HostError(f"{path}:{error.lineno}: invalid JSON at column {error.colno}: {_explain(error)}") from None
    except RecursionError:
        raise HostError(f"{path} is nested deeper than the limit of {NESTING}.") from None
    except ValueError:
        raise HostError(f"{path} holds a number that is too long. Write it as text.") from None
    if not isinstance(value, dict):
        raise HostError(f"{path}:1: the file must hold one JSON object, as in {{...}}.")
    return value


def read_object(path: Path) -> dict[str, Any]:
    """The JSON object in the file. A missing or empty file holds an empty one. Raises HostError."""
    return parse_object(read_bytes(path) or b"{}", path)


def _explain(error: json.JSONDecodeError) -> str:
    before, rest = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if not error.doc.strip():
        return "the file is empty. Write {} in it, or remove it."
    if rest.startswith(("//", "/*", "#")):
        return "JSON has no comments. Remove this one."
    if re.match(r",\s*[]}]", rest) or (before.endswith(",") and rest.startswith(("]", "}"))):
        return "JSON allows no trailing comma. Remove it."
    if rest.startswith(tuple("'\u2018\u2019\u201c\u201d")):
        return 'text goes in straight double quotes, as in "text".'
    if rest.startswith("```"):
        return "this is a Markdown fence. Remove it, and the one at the end."
    if "escape" in error.msg:
        return "a backslash must be doubled, as in \\\\b."
    if not rest.strip():
        return "the file ends too early. Close each { and [."
    return f"{error.msg.removesuffix(' at').lower()}."


def make_private_folder(folder: Path) -> None:
    if not folder.is_dir():
        make_private_folder(folder.parent)
        folder.mkdir(mode=0o700, exist_ok=True)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the cross-process lock for changing `path`. A fault of the disk becomes a HostError."""
    from filelock import FileLock, Timeout

    try:
        make_private_folder(path.parent)
        with FileLock(path.with_name(f".{path.name}.lock"), LOCK_SECONDS, mode=0o600).acquire(poll_interval=0.002):
            yield
    except Timeout:
        raise HostError(f"{path} has been locked by another process for {LOCK_SECONDS}s. End that process.") from None
    except OSError as error:
        raise HostError(f"{path} cannot be written: {error.strerror}.") from None


def hold(lock: int) -> None:
    """Show, for as long as the descriptor is open, that this process lives. Each process has a file of its own."""
    fcntl.flock(lock, fcntl.LOCK_EX)


def is_held(lock: Path) -> bool:
    """Whether a live process has called `hold` on this file."""
    try:
        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)  # Shared, so that two who ask do not mislead each other.
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def json_bytes(value: Any) -> bytes:
    return json.dumps(value, indent=2, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"


def write_json(path: Path, value: Any, *, keep_mode: bool = False) -> None:
    write_bytes(path, json_bytes(value), keep_mode=keep_mode)


def write_bytes(
    path: Path, data: bytes, *, new_mode: int = 0o600, keep_mode: bool = False, draft_name: str | None = None
) -> None:
    """Replace the file whole or not at all, through a draft beside it.

    The draft's usual name is always the same, so that a killed writer leaves at most one behind. That is safe only
    under `locked`. A caller with no lock gives a `draft_name` of its own.
    """
    path = path.resolve()
    draft = path.with_name(draft_name or f".{path.name}.draft")
    try:
        draft.unlink(missing_ok=True)
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, new_mode), "wb") as file:
            if keep_mode and path.exists():
                os.fchmod(file.fileno(), stat.S_IMODE(path.stat().st_mode))
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def append_lines(fd: int, lines: bytes) -> None:
    """One write, which the system keeps whole among other writers. Raises OSError.

    A full disk leaves no half line behind, unless another writer has gone on after it.
    """
    written = os.write(fd, lines)
    if written < len(lines):
        end = os.lseek(fd, 0, os.SEEK_CUR)
        if os.fstat(fd).st_size == end:
            os.ftruncate(fd, end - written)
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def end_last_line(fd: int) -> None:
    """Keep a line that a killed writer left open from spoiling the next one. Raises OSError.

    Another writer's line can look open while it is being written, so this may leave an empty line.
    """
    size = os.fstat(fd).st_size
    if size and os.pread(fd, 1, size - 1) != b"\n":
        append_lines(fd, b"\n")


def version_of(path: str | Path) -> Version:
    """Something that changes whenever the file does, or None if it is missing."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def digest(data: bytes) -> str:
    from hashlib import sha256

    return sha256(data).hexdigest()


def short_digest(text: str) -> str:
    """How Kward names a file or a key after a text."""
    return digest(text.encode(errors="surrogateescape"))[:24]


def content_of(path: str | Path) -> Content:
    try:
        data = _read_bytes(Path(path), limit=None)
    except HostError:
        is_broken_link = os.path.islink(path) and not os.path.exists(path)
        return None if is_broken_link else UNREADABLE
    return _as_content(path, data)


def _as_content(path: str | Path, data: bytes | None) -> Content:
    """A link that now leads to an equal file is a change too, since that file has other helpers beside it."""
    return None if data is None else hash((data, os.path.realpath(path)))
