"""The bundles' life cycle. Each step takes effect by one atomic write of the state, so a failed one changes nothing."""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path

from kward_host.base.config import Document
from kward_host.base.errors import HostError, UsageError
from kward_host.base.files import locked, parse_object, read_bytes, write_json
from kward_host.base.home import Home, absolute
from kward_host.base.spelling import suggest
from kward_host.bundles.git import GitSource, fetched
from kward_host.bundles.paths import bundles_folder, state_file
from kward_host.bundles.revision import Revision, drafted
from kward_host.dialects.kairo.manifest import NAME

_FORMAT = 1
Prepare = Callable[[Revision], None]  # Raises HostError if the revision must not run.


@dataclass
class Entry:
    """One bundle's revisions, by their ids."""

    source: str  # Of the last install: a folder, or a URL with a commit.
    installed: str  # The last one.
    active: str | None = None
    reviewed: list[str] = field(default_factory=list)
    earlier: list[str] = field(default_factory=list)  # What `rollback` returns to, from the end.
    follows: str | None = None  # The URL with the tag or branch that was asked for, which `update` fetches again.

    def switch(self, to: str | None) -> None:
        self.earlier = [each for each in (*self.earlier, self.active) if each and each != to]
        self.active = to


def read_entries(home: Home) -> dict[str, Entry]:
    """In the order of their names. Raises HostError, since active guards must not vanish with a damaged file."""
    data = read_bytes(state_file(home))
    if data is None:
        return {}
    state = parse_object(data, state_file(home))
    try:
        entries = {name: Entry(**fields) for name, fields in sorted(state["bundles"].items())}
        if state["version"] == _FORMAT and all(_is_sound(*item) for item in entries.items()):
            return entries
    except (KeyError, TypeError, AttributeError):
        pass
    raise HostError(f"{state_file(home)} is damaged, or from a later version. Remove it, and install bundles again.")


def active_plugin_files(home: Home, besides: str | None = None) -> list[Path]:
    """The Ruby and Python plugins of the active revisions, except one bundle's. Raises HostError."""
    return [revision.folder / file for revision in _active(home, besides) for file in revision.plugins]


def active_configs(home: Home) -> list[Document]:
    """Raises HostError."""
    return [revision.config.document for revision in _active(home)]


def _active(home: Home, besides: str | None = None) -> list[Revision]:
    entries = read_entries(home).items()
    return [Revision(home, name, entry.active) for name, entry in entries if entry.active and name != besides]


def fetch_again(home: Home, name: str, source: str | None) -> tuple[Revision, Entry]:
    """Install from `source`, or else from where the bundle came. Raises HostError."""
    entry = _find(read_entries(home), name)
    return install(home, source or entry.follows or entry.source, name)


def install(home: Home, source: str, expected: str | None = None) -> tuple[Revision, Entry]:
    """From a folder, or from a git URL. It must have the name `expected`. Raises HostError."""
    repository = GitSource.parse(source)
    if repository is None:
        folder = absolute(source)
        if not folder.is_dir():
            raise UsageError(f"{folder} is no folder. Name a folder of plugins, or a git URL.")
        return _install(home, folder, str(folder), None, expected)
    with fetched(repository) as commit:
        folder, follows = commit.folder, None if repository == commit.pinned else str(repository)
        try:
            return _install(home, folder, str(commit.pinned), follows, expected, commit.submodules)
        except HostError as error:  # The temporary folder means nothing to the user.
            message = str(error).replace(f"{folder}/", f"{repository}: ").replace(str(folder), str(repository))
            raise type(error)(message) from None


def _install(
    home: Home, folder: Path, source: str, follows: str | None, expected: str | None, submodules: Sequence[str] = ()
) -> tuple[Revision, Entry]:
    with _changing(home) as entries, drafted(home, folder, submodules) as draft:
        name = draft.bundle.name
        if expected not in (None, name):
            raise UsageError(f"{folder} holds the bundle {name}, not {expected}. Use: kward-host bundle install")
        twin = next((each for each in entries if each != name and each.lower() == name.lower()), None)
        if twin:
            raise UsageError(f"The bundle {twin} is installed, and some disks cannot tell {name} from it. Remove it.")
        draft.keep(home)
        entry = entries.setdefault(name, Entry(source, draft.id))
        entry.source, entry.follows, entry.installed = source, follows, draft.id
        return Revision(home, name, draft.id), entry


@contextmanager
def reviewing(home: Home, name: str) -> Iterator[tuple[Revision, Entry]]:
    """The revision counts as reviewed once the block has shown it."""
    entry = _find(read_entries(home), name)
    revision = _intact(home, name, entry.installed)
    yield revision, entry
    with _changing(home) as entries:  # Not locked meanwhile: the reader may be in a pager.
        reviewed = _find(entries, name).reviewed
        if revision.id not in reviewed:
            reviewed.append(revision.id)


def activate(home: Home, name: str, prepare: Prepare, id: str | None = None) -> Revision:
    """Run a revision, by default the last installed. Raises HostError unless it is reviewed, intact and prepared."""
    entry = _find(read_entries(home), name)
    id = id or entry.installed
    if id not in entry.reviewed:
        raise UsageError(f"{name} has not been reviewed as it is now. Run: kward-host bundle review {name}")
    prepare(_intact(home, name, id))  # Not locked meanwhile: libraries may take minutes.
    with _changing(home) as entries:
        _find(entries, name).switch(id)
        return _intact(home, name, id)


def disable(home: Home, name: str) -> None:
    """Stop running the bundle, and keep its revisions."""
    with _changing(home) as entries:
        _find(entries, name).switch(None)


def rollback(home: Home, name: str, prepare: Prepare) -> Revision:
    """Run the revision that was active before the last change. Raises HostError unless it is intact and prepared."""
    earlier = _find(read_entries(home), name).earlier
    if not earlier:
        raise UsageError(f"No earlier revision of {name} has been active. See: kward-host bundle list")
    target = earlier[-1]
    prepare(_intact(home, name, target))
    with _changing(home) as entries:
        entry = _find(entries, name)
        entry.active = target
        entry.earlier = [each for each in entry.earlier if each != target]
        return _intact(home, name, target)


def remove(home: Home, name: str) -> None:
    """Delete the bundle's revisions and data."""
    with locked(state_file(home)):
        entries = read_entries(home)
        _find(entries, name)
        del entries[name]
        _write(home, entries)
        shutil.rmtree(bundles_folder(home) / name, ignore_errors=True)


@contextmanager
def _changing(home: Home) -> Iterator[dict[str, Entry]]:
    with locked(state_file(home)):
        entries = read_entries(home)
        yield entries
        _write(home, entries)


def _write(home: Home, entries: dict[str, Entry]) -> None:
    bundles = {name: asdict(entry) for name, entry in entries.items()}
    for fields in bundles.values():
        if fields["follows"] is None:  # An earlier release refuses a field that it does not know.
            del fields["follows"]
    write_json(state_file(home), {"version": _FORMAT, "bundles": bundles})


def _find(entries: dict[str, Entry], name: str) -> Entry:
    if name not in entries:
        raise UsageError(f"No bundle is named {name}.{suggest(name, entries)} See: kward-host bundle list")
    return entries[name]


def _intact(home: Home, name: str, id: str) -> Revision:
    revision = Revision(home, name, id)
    fault = revision.fault()
    if fault:
        raise HostError(fault)
    return revision


def _is_sound(name: str, entry: Entry) -> bool:
    """Raises TypeError if a field has the wrong type. Unpacking would accept a text in place of a list."""
    ids = [entry.installed, entry.active or entry.installed] + entry.reviewed + entry.earlier  # noqa: RUF005
    return bool(re.fullmatch(NAME, name)) and all(re.fullmatch("[0-9a-f]{64}", each) for each in ids)
