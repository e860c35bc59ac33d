"""Tell from a few versions that nothing has changed, so that a call pays for no scan."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from kward_host.base.files import Version, version_of
from kward_host.base.limits import FILES_SEARCHED_OFTEN, WHOLE_SEARCH_SECONDS
from kward_host.base.tasks.concurrency import now
from kward_host.generations.due import ReloadDue
from kward_host.generations.inputs.scanner import Scan, Search, is_litter, is_settled


class SpotCheck:
    """Made from a scan that found no change. It stands in for further scans until one of its paths changes.

    If the plugin folders are large, it leaves out those files of the largest plugins that the load did not use.
    They are left to file events, and to the next whole scan.
    """

    def __init__(self, scan: Scan, due: ReloadDue, roots: Sequence[str]) -> None:
        self._scan = scan
        self._due = due
        self._record = due.last_record
        search, followed = scan.search, scan.followed
        is_large = search.size > FILES_SEARCHED_OFTEN
        self._whole_scan_at = now() + WHOLE_SEARCH_SECONDS if is_large else 0
        searched = _likeliest_paths(search, roots) if is_large else {*search.files, *search.folders, *search.links}
        paths = {*roots, *followed.files, *followed.tested, *followed.listed, *searched}
        self._versions = {path: _version_in(scan, path) for path in paths if not self._record.is_output(path)}

    @property
    def is_sound(self) -> bool:
        """False if a path changed so lately that its version proves nothing."""
        return all(is_settled(version, self._scan.began_ns) for version in self._versions.values())

    def passes(self) -> bool:
        return (
            self._due.last_record is self._record
            and all(version_of(path) == version for path, version in self._versions.items())
            and self._due.followed == self._scan.followed
        )

    def holds_after(self, event_paths: Iterable[str]) -> bool:
        """Whether the watcher can do without a scan. A plugin's own log must not cost a large one for each line."""
        return now() < self._whole_scan_at and not any(map(self._may_count, event_paths)) and self.passes()

    def _may_count(self, path: str) -> bool:
        folder, name = os.path.split(path)
        is_searched = os.path.realpath(folder) in self._scan.search.folders
        return is_searched and not is_litter(name) and not self._record.is_output(path)


def _version_in(scan: Scan, path: str) -> Version:
    if path in scan.files:
        return scan.files[path].version
    return scan.search.folders.get(os.path.realpath(path)) or version_of(path)


def _likeliest_paths(search: Search, roots: Sequence[str]) -> set[str]:
    """All of the smallest plugins, and where a plugin can appear: the folders and links that are directly in a root."""
    paths: set[str] = set()
    for part in sorted(search.parts.values(), key=len):
        if len(paths) + len(part) <= FILES_SEARCHED_OFTEN:
            paths |= part
    parents = {*roots, *map(os.path.realpath, roots)}
    return paths | {path for path in (*search.folders, *search.links) if os.path.dirname(path) in parents}
