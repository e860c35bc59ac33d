"""One installed copy of a bundle, named by the digest of all that is in it."""

from __future__ import annotations

import json
import os
import re
import shutil
import stat
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from kward_host.base.errors import HostError, UsageError, describe_os_error
from kward_host.base.files import digest, json_bytes, make_private_folder, read_bytes, write_bytes
from kward_host.base.home import Home
from kward_host.base.limits import MIB
from kward_host.bundles.config import CONFIG, BundleConfig
from kward_host.bundles.contents import Contents, plugins_beside, texts_in
from kward_host.bundles.paths import bundles_folder
from kward_host.dialects.kairo.manifest import HOOKS, Bundle

BUNDLE_FILES = 10_000
BUNDLE_BYTES = 100 * MIB
SHOWN_DIGITS = 12
_NOT_COPIED = (".git",)
# What Finder and Python leave behind. It is no part of a source, nor a change to a copy.
_LITTER = re.compile(r"\.DS_Store|\._.*|\.localized|Icon\r|__MACOSX|__pycache__|\.(pytest|mypy|ruff)_cache")


class Revision(Contents):
    """An installed copy, and its record: each file's digest, and the text of its manifest, hooks and config.

    Hooks load from the record. So they load as they were reviewed, and fail by their policies if the copy has changed.
    """

    def __init__(self, home: Home, name: str, id: str) -> None:
        """Raises HostError."""
        self.id = id
        folder = bundles_folder(home) / name / id[:SHOWN_DIGITS]
        self._remedy = f"Install the bundle again, or run: kward-host bundle disable {name}"
        path = folder.with_suffix(".json")
        stored = read_bytes(path, limit=None) or b""
        if digest(stored) != id:
            raise HostError(f"{path} is missing or damaged. {self._remedy}")
        record = json.loads(stored)
        texts = {key: text.encode() for key, text in record["texts"].items()}
        super().__init__(home, name, folder, texts, record.get("plugins", ()))
        self.submodules: Sequence[str] = record.get("submodules", ())  # Their files are not in the copy.
        # The record of an earlier release may list litter.
        self.files: Mapping[str, str] = {
            file: mark for file, mark in record["files"].items() if not any(map(_LITTER.fullmatch, file.split("/")))
        }
        self._intact: object = None  # The files' versions when their content was last found right.

    def fault(self) -> str | None:
        """How the copy differs from what was installed. It reads the disk."""
        try:
            found = dict(_walk(self.folder))
            versions = {name: (s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in found.items()}
            if versions == self._intact:
                return None
            changes = differences(self.files, _marks(self.folder, found))
        except (OSError, HostError) as error:
            return f"{describe_os_error(error) if isinstance(error, OSError) else error} {self._remedy}"
        if changes:
            name, change = next(iter(changes.items()))
            return f"{self.folder / name} was {change} after the bundle was installed. {self._remedy}"
        self._intact = versions
        return None


def differences(old: Mapping[str, str], new: Mapping[str, str]) -> dict[str, str]:
    """Whether each file that differs was added, changed or removed."""
    names = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
    return {name: "added" if name not in old else "changed" if name in new else "removed" for name in names}


class Draft:
    """A checked copy of a folder, which is not yet installed."""

    def __init__(self, source: Path, folder: Path, submodules: Sequence[str]) -> None:
        self._folder = folder
        make_private_folder(folder)
        for name, status in list(_walk(source, _NOT_COPIED)):
            copy = folder / name
            make_private_folder(copy.parent)
            shutil.copyfile(source / name, copy, follow_symlinks=False)
            if not copy.is_symlink():
                copy.chmod(0o500 if status.st_mode & stat.S_IXUSR else 0o400)
        files = _marks(folder, dict(_walk(folder)))
        for name in files:
            if _leads_out(folder, name):
                raise UsageError(f"{source / name} is a link out of the bundle, where no review reaches. Copy it in.")
        texts = texts_in(folder)
        for name in (HOOKS, CONFIG):
            if name not in texts and os.path.lexists(source / name):
                raise UsageError(f"{source / name} was not copied. Make it a plain file.")
        BundleConfig(texts.get(CONFIG), source)  # A fault is named where it can be mended.
        plugins = plugins_beside(texts, folder)
        if not (HOOKS in texts or CONFIG in texts or plugins):
            lacks = f"has no Ruby or Python plugin, no {CONFIG} and no {HOOKS}"
            raise UsageError(f"{source} {lacks}. Name the folder that has them.")
        self.bundle = Bundle(texts, source, source.name)
        record = {"files": files, "texts": {name: data.decode(errors="replace") for name, data in texts.items()}}
        lists = {"plugins": plugins, "submodules": submodules}
        self._record = json_bytes(record | {key: names for key, names in lists.items() if names})
        self.id = digest(self._record)

    def keep(self, home: Home) -> None:
        """A copy that is there already stays, since hooks may be running from it, unless it is damaged."""
        target = bundles_folder(home) / self.bundle.name / self.id[:SHOWN_DIGITS]
        make_private_folder(target.with_name("data"))
        write_bytes(target.with_suffix(".json"), self._record)
        if Revision(home, self.bundle.name, self.id).fault():
            shutil.rmtree(target, ignore_errors=True)
            self._folder.rename(target)


@contextmanager
def drafted(home: Home, source: Path, submodules: Sequence[str] = ()) -> Iterator[Draft]:
    """Call it with the bundles locked, which makes the draft's one name safe."""
    folder = bundles_folder(home) / ".draft"
    shutil.rmtree(folder, ignore_errors=True)
    try:
        yield Draft(source, folder, submodules)
    except OSError as error:
        raise HostError(f"The bundle is not installed. {describe_os_error(error)}") from None
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def check_size(what: str, files: int, size: int) -> None:
    """Raises HostError if that is too much for a bundle."""
    if files > BUNDLE_FILES or size > BUNDLE_BYTES:
        raise HostError(f"{what} is over the limit of {BUNDLE_FILES} files or {BUNDLE_BYTES // MIB} MiB.")


def _walk(root: Path, skipped: Collection[str] = ()) -> Iterator[tuple[str, os.stat_result]]:
    """Each file and link, by its path from `root`. Raises OSError and HostError."""
    folders, count, size = [""], 0, 0
    for folder in folders:
        for name in sorted(set(os.listdir(root / folder)).difference(skipped)):
            if _LITTER.fullmatch(name):
                continue
            path = os.path.join(root, folder, name)
            status = os.lstat(path)
            count, size = count + 1, size + status.st_size
            check_size(str(root), count, size)
            if stat.S_ISDIR(status.st_mode):
                folders.append(f"{folder}{name}/")
            elif stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
                yield folder + name, status
            else:
                raise HostError(f"{path} is no file, folder or link. Remove it.")


def _leads_out(root: Path, name: str) -> bool:
    """Whether it is a link out of `root`. One that leaves and comes back counts, since `root` will be renamed."""
    path = root / name
    if not path.is_symlink():
        return False
    written = os.path.normpath(os.path.join(os.path.dirname(name), os.readlink(path)))
    return written.partition("/")[0] in ("", "..") or not Path(os.path.realpath(path)).is_relative_to(root.resolve())


def _marks(root: Path, found: Mapping[str, os.stat_result]) -> dict[str, str]:
    return {name: _mark(root / name, status.st_mode) for name, status in found.items()}


def _mark(path: Path, mode: int) -> str:
    """What the record holds for one file: its kind, and then a link's target or the content's digest."""
    if stat.S_ISLNK(mode):
        return f"link {os.readlink(path)}"
    kind = "program" if mode & stat.S_IXUSR else "file"
    return f"{kind} {digest(path.read_bytes())}"
