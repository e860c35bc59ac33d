"""Notice when a file that a generation was built from has really changed."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator
from pathlib import Path

from kward_host.base.errors import Diagnostic, Report
from kward_host.base.files import content_of, version_of
from kward_host.dialects.workspace import workspace_files
from kward_host.generations.sources import Sources
from kward_host.plugins.discovery import LANGUAGES

_DATA = (".yml", ".yaml", ".toml", ".json", ".erb")
_NOT_SOURCES = ("__pycache__", "node_modules", "vendor")
_POLL_SECONDS = 1
_QUIET_SECONDS = 0.1

Snapshot = dict[str, int | None]


class Watcher:
    """File events only say when to look, and contents decide.

    So bursts, swap files and our own logs cause no reload. Looking every second as well covers what gives no
    events: network mounts, folders that do not exist yet, and a system that has run out of watches.
    """

    def __init__(self, sources: Sources, report: Report) -> None:
        self.stopped = threading.Event()
        self._sources = sources
        self._report = report
        self._others: frozenset[str] = frozenset()
        self._workspaces: frozenset[Path] = frozenset()
        self._seen: Snapshot = {}
        self._known: dict[str, tuple[object, int | None]] = {}
        self._polling = False

    def before_load(self) -> None:
        """Code counts as seen from before it is read, so that a save during the load is not missed."""
        self._seen = self._snapshot()

    def after_load(self, others: Iterable[str], workspaces: Iterable[Path]) -> None:
        """Data counts as seen from now, or a plugin that writes it on starting would reload for ever."""
        known = self._besides_plugins()
        self._others, self._workspaces = frozenset(others), frozenset(workspaces)
        named = self._named()

        def is_data(path: str) -> bool:
            return path.endswith(_DATA) and path not in named

        fresh = {path: content for path, content in self._snapshot().items() if is_data(path)}
        kept = {path: content for path, content in self._seen.items() if not is_data(path)}
        dropped = known - named - set(self._walk()[0])
        kept = {path: content for path, content in kept.items() if path not in dropped}
        self._seen = {path: content_of(path) for path in self._besides_plugins()} | kept | fresh

    def add(self, workspace: Path) -> None:
        if workspace not in self._workspaces:
            self._seen = {each: content_of(each) for each in _hook_files([workspace])} | self._seen
            self._workspaces |= {workspace}

    def changed(self) -> bool:
        return self._snapshot() != self._seen

    def wait(self) -> None:
        """Block until something has changed and the changes have ceased, or until `stopped`."""
        while not (self.stopped.is_set() or self.changed()):
            self._wait_for_hint()
        last = None
        while last != (last := self._snapshot()) and not self.stopped.wait(_QUIET_SECONDS):
            continue

    def _wait_for_hint(self) -> None:
        import watchfiles

        folders = self._folders()
        if self._polling or not folders:
            self.stopped.wait(_POLL_SECONDS)
            return
        try:
            for _ in watchfiles.watch(
                *folders,
                recursive=False,
                watch_filter=None,
                debounce=200,
                step=25,
                rust_timeout=_POLL_SECONDS * 1000,
                yield_on_timeout=True,
                stop_event=self.stopped,
            ):
                if self.changed() or self._folders() != folders:
                    return
        except FileNotFoundError:  # A folder has just gone.
            self.stopped.wait(_QUIET_SECONDS)
        except (OSError, RuntimeError) as error:
            self._polling = True
            self._report(Diagnostic(f"File events are unavailable ({error}), so files are polled.", level="notice"))

    def _besides_plugins(self) -> set[str]:
        return {*self._others, *_hook_files(self._workspaces)}

    def _named(self) -> set[str]:
        home, config = self._sources.home, self._sources.config_file
        return {
            *self._besides_plugins(),
            *(str(path) for path in (config, home and home.trust) if path),
        }

    def _snapshot(self) -> Snapshot:
        known = {}
        for path in {*self._walk()[0], *self._named()}:
            version, last = version_of(path), self._known.get(path)
            known[path] = last if last and last[0] == version else (version, content_of(path))
        self._known = known
        return {path: content for path, (_, content) in known.items()}

    def _folders(self) -> dict[str, int]:
        """Each folder's inode too, since one that was replaced needs a new watch."""
        files, folders = self._walk()
        for path in (*files, *self._named()):
            folders |= {os.path.dirname(path), os.path.dirname(os.path.realpath(path))}
        return {folder: version[0] for folder in folders if (version := version_of(folder))}

    def _walk(self) -> tuple[list[str], set[str]]:
        folders: set[str] = set()
        return [path for root in self._sources.folders for path in _sources_in(str(root), folders)], folders


def _hook_files(workspaces: Iterable[Path]) -> set[str]:
    """Some dialects' files come and go, so they are looked for each time."""
    return {str(path) for root in workspaces for _, path in workspace_files(root, lambda _: None)}


def _sources_in(folder: str, visited: set[str]) -> Iterator[str]:
    if os.path.isfile(folder):
        yield folder
        return
    real = os.path.realpath(folder)
    if real in visited:
        return
    visited.add(real)
    try:
        names = sorted(os.listdir(folder))
    except OSError:
        return
    for name in names:
        path = os.path.join(folder, name)
        if name.startswith(".") or name in _NOT_SOURCES:
            continue
        if os.path.isdir(path):
            yield from _sources_in(path, visited)
        elif name.endswith((*LANGUAGES, *_DATA)):
            yield path
