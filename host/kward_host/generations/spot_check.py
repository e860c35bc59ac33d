"""Tell quickly that nothing a load depended on has changed, where the plugin folders are too large to search often."""

from __future__ import annotations

import os
from collections.abc import Iterable

from kward_host.base.concurrency import now
from kward_host.base.files import Version, version_of
from kward_host.base.limits import FILES_SEARCHED_OFTEN, WHOLE_SEARCH_SECONDS
from kward_host.generations.inputs import Inputs
from kward_host.generations.scanner import Scan, is_settled, is_source_name


class SpotCheck:
    """Made from a scan that found no change. It stands in for further scans until one of its few paths changes.

    Those are the files that the load read, and the folders in which a new plugin would appear. The other sources
    are left to file events, and to the next whole scan.
    """

    def __init__(self, scan: Scan, inputs: Inputs, roots: Iterable[str]) -> None:
        self.inputs = inputs
        self._scan = scan
        self._due_at = now() + WHOLE_SEARCH_SECONDS
        self.versions: dict[str, Version] = {}
        for path in inputs.read_files(scan):
            self.versions[path] = scan.files[path].version
        for root in roots:
            self._add_places_for_plugins(root)

    @property
    def is_due(self) -> bool:
        """Whether it is time for a whole scan, in case the system gives no events."""
        return now() >= self._due_at

    def passes(self) -> bool:
        return all(version_of(path) == version for path, version in self.versions.items())

    def is_concerned_by(self, event_path: str) -> bool:
        """Whether a file event may be about a source. A plugin's own log must not cost a scan for each line."""
        folder, name = os.path.split(event_path)
        folder = os.path.realpath(folder)
        may_hold_sources = event_path in self._scan.folders or os.path.isdir(event_path)
        return folder in self._scan.folders and (is_source_name(name) or may_hold_sources)

    def _add_places_for_plugins(self, root: str) -> None:
        """A plugin is a file in the root, or in a folder or link that is directly in the root."""
        real_root = os.path.realpath(root)
        folders = self._scan.folders
        inside = [folder for folder in folders if os.path.dirname(folder) == real_root]
        links = [link for link in self._scan.links if os.path.dirname(link) == root]
        for path in (root, *inside, *links):
            real = os.path.realpath(path)
            self.versions[path] = folders[real] if real in folders else version_of(path)


def spot_check_for(scan: Scan, inputs: Inputs, roots: Iterable[str]) -> SpotCheck | None:
    """None if a whole scan is cheap enough, or if a path has changed so lately that its version proves nothing."""
    if scan.size <= FILES_SEARCHED_OFTEN:
        return None
    if not inputs.contents.keys() <= scan.files.keys():  # The scan began before this load had ended.
        return None
    check = SpotCheck(scan, inputs, roots)
    return check if all(is_settled(version, scan.began_ns) for version in check.versions.values()) else None
