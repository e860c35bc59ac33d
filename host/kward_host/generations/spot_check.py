"""Tell from a few versions that nothing has changed, so that a call pays for no scan."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from kward_host.base.concurrency import now
from kward_host.base.files import Version, version_of
from kward_host.base.limits import FILES_SEARCHED_OFTEN, WHOLE_SEARCH_SECONDS
from kward_host.generations.keeper import GenerationKeeper
from kward_host.generations.scanner import Scan, is_settled, is_source_name


class SpotCheck:
    """Made from a scan that found no change. It stands in for further scans until one of its paths changes.

    If the plugin folders are large, it leaves out those sources of the largest plugins that the load did not read.
    They are left to file events, and to the next whole scan.
    """

    def __init__(self, scan: Scan, keeper: GenerationKeeper, roots: Sequence[str]) -> None:
        self._scan = scan
        self._keeper = keeper
        self._inputs = keeper.last_inputs
        self._workspace_files = keeper.workspaces.followed_files()
        is_large = scan.size > FILES_SEARCHED_OFTEN
        self._due_at = now() + WHOLE_SEARCH_SECONDS if is_large else 0
        read = self._inputs.read_files(scan)
        searched = _likeliest_paths(scan, roots, read) if is_large else {*scan.sources, *scan.folders, *scan.links}
        files = read | self._workspace_files | searched
        self._versions: dict[str, Version] = {path: scan.files[path].version for path in files if path in scan.files}
        for path in {*roots, *searched} - self._versions.keys():
            self._versions[path] = scan.folders.get(os.path.realpath(path)) or version_of(path)

    @property
    def is_sound(self) -> bool:
        """False if the scan began before the last load, or a path changed so lately that its version proves nothing."""
        is_whole = self._scan.files.keys() >= {*self._inputs.contents, *self._workspace_files}
        return is_whole and all(is_settled(version, self._scan.began_ns) for version in self._versions.values())

    def passes(self) -> bool:
        keeper = self._keeper
        return (
            keeper.last_inputs is self._inputs
            and all(version_of(path) == version for path, version in self._versions.items())
            and keeper.workspaces.followed_files() == self._workspace_files
        )

    def holds_after(self, event_paths: Iterable[str]) -> bool:
        """Whether the watcher can do without a scan. A plugin's own log must not cost a large one for each line."""
        return now() < self._due_at and not any(map(self._may_be_a_source, event_paths)) and self.passes()

    def _may_be_a_source(self, path: str) -> bool:
        folder, name = os.path.split(path)
        may_hold_sources = path in self._scan.folders or os.path.isdir(path)
        return os.path.realpath(folder) in self._scan.folders and (is_source_name(name) or may_hold_sources)


def _likeliest_paths(scan: Scan, roots: Sequence[str], read: set[str]) -> set[str]:
    """All of the smallest plugins, the folders that a load may have listed, and those where a plugin can appear."""
    paths: set[str] = set()
    for part in sorted(scan.parts, key=len):
        if len(paths) + len(part) <= FILES_SEARCHED_OFTEN:
            paths |= part
    return paths | {*map(os.path.dirname, read & scan.sources), *_places_for_plugins(scan, roots)}


def _places_for_plugins(scan: Scan, roots: Sequence[str]) -> list[str]:
    """A plugin is a file in a root, or in a folder or link that is directly in a root."""
    parents = {*roots, *map(os.path.realpath, roots)}
    return [path for path in (*scan.folders, *scan.links) if os.path.dirname(path) in parents]
