"""Brings kept files back. Its functions raise HostError and OSError."""

from __future__ import annotations

import hashlib
import os
import shutil
import stat
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from kward_host import HostError
from kward_host.rules._undo.entry import Copy, Entry
from kward_host.rules._undo.store import Store, digest_of

LAST = "last"


class Restored(NamedTuple):
    entry: Entry
    paths: list[str]
    replaced: Entry | None
    set_aside: list[Path]  # What stood in the way, under its new name.


def read_entry(file: Path) -> Entry:
    try:
        return Entry.from_bytes(file.read_bytes())
    except ValueError:
        raise HostError(f"The record {file} is damaged. Name another call, or delete the record.") from None


def restore(store: Store, wanted: str) -> Restored:
    with store.locked():
        file = _last(store) if wanted == LAST else _named(store, wanted)
        entry = read_entry(file)
        due = [copy for copy in entry.copies if _differs(copy)]
        damaged = [copy.path for copy in due if not copy.link and digest_of(store.content(copy)) != copy.digest]
        if damaged:
            raise HostError(f"Nothing was changed, since the copy is damaged or missing for: {', '.join(damaged)}")
        in_place = [copy.path for copy in due if not _is_behind_a_link(copy.path)]
        replaced = store.keep(in_place, {}, "undo", by_undo=True)
        set_aside: list[Path] = []
        made: list[Path] = []
        for copy in due:
            _make_way(Path(copy.path), entry, made, set_aside)
            _put_back(copy, store)
        for folder in reversed(made):  # Only now, since a folder may have been read-only.
            folder.chmod(entry.folders.get(str(folder), 0o700))
        entry.is_undone = True
        store.save(file, entry)
        return Restored(entry, [copy.path for copy in due], replaced, set_aside)


def _last(store: Store) -> Path:
    """A call that was refused or only judged has left its files as they were, and so is passed over."""
    for file in store.files():
        entry = read_entry(file)
        telling = [copy for copy in entry.copies if not copy.is_staged] or entry.copies
        if not (entry.by_undo or entry.is_undone) and any(map(_differs, telling)):
            return file
    raise HostError("There is nothing to undo in this workspace. See the kept calls with: kward-host undo")


def _named(store: Store, wanted: str) -> Path:
    for file in store.files():
        if file.stem.partition("-")[2] == wanted:
            return file
    raise HostError(f"This workspace has no kept call {wanted}. See them with: kward-host undo")


def _is_behind_a_link(path: str) -> bool:
    """No folder above a copy was a link when it was kept."""
    return os.path.realpath(os.path.dirname(path)) != os.path.dirname(path)


def _differs(copy: Copy) -> bool:
    if _is_behind_a_link(copy.path):
        return True
    if copy.link:
        return not os.path.islink(copy.path) or os.readlink(copy.path) != copy.link
    return digest_of(copy.path) != copy.digest or stat.S_IMODE(os.lstat(copy.path).st_mode) != copy.mode


def _make_way(path: Path, entry: Entry, made: list[Path], set_aside: list[Path]) -> None:
    for folder in reversed(path.parents):
        if not _is_folder(folder):
            if os.path.lexists(folder):
                set_aside.append(_set_aside(folder))
            folder.mkdir(mode=0o700)
            folder.chmod(entry.folders.get(str(folder), 0) | 0o700)  # A second try would not know that it was made.
            made.append(folder)
    if _is_folder(path):
        set_aside.append(_set_aside(path))


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _set_aside(path: Path) -> Path:
    return path.rename(f"{path}.before-undo-{os.urandom(4).hex()}")


def _put_back(copy: Copy, store: Store) -> None:
    """A file's draft always has the same name, so that a second try removes what a killed one has left."""
    draft = Path(copy.path).with_name(f".kward-{hashlib.sha256(os.fsencode(copy.path)).hexdigest()[:12]}")
    draft.unlink(missing_ok=True)
    try:
        if copy.link:
            draft.symlink_to(copy.link)
        else:
            descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
            with open(descriptor, "wb") as file, store.content(copy).open("rb") as content:
                shutil.copyfileobj(content, file)
                file.flush()
                os.fchmod(descriptor, copy.mode)
                os.fsync(descriptor)
        draft.replace(copy.path)
    finally:
        with suppress(FileNotFoundError):
            draft.unlink()
