"""What a load was built from, by content. Watching reloads until this agrees with the disk."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable

from kward_host.base.files import Content, version_of
from kward_host.base.home import Home
from kward_host.base.limits import CONFIG_BYTES
from kward_host.generations.scanner import Scan, Scanner
from kward_host.plugins.file_use import FileUse

_UNKNOWN = 2**64  # No hash has this value, so a file with this content always counts as changed.


class Inputs:
    """The files of one load, whether it came to serve or failed. Make it before the load reads anything.

    The host's own reads are recorded as they happen. A plugin's cannot be, so those files are looked at before and
    after. One that someone else changed in between is disturbed: nobody knows which content the plugin got.
    """

    def __init__(self, scanner: Scanner, home: Home | None, expected: Iterable[str]) -> None:
        self.read_by_host: dict[str, Content] = {}
        self.plugin_use = FileUse(home.state_folders if home else ())
        self.disturbed: set[str] = set()
        self.contents: dict[str, Content] = {}  # Filled by `settle`.
        self._scanner = scanner
        self._began_ns = time.time_ns()
        self._last_scan = scanner.scan(expected)

    @property
    def used(self) -> set[str]:
        """The files that were there and were really read."""
        return {path for path in (*self.read_by_host, *self.plugin_use.read) if self._was_there(path)}

    def settle(self, replaced: FileUse | None = None) -> None:
        """Look at the files again, after one step of the load.

        What plugins wrote themselves counts as seen, or one that writes a file as it loads would reload for ever.
        So does what the `replaced` plugins wrote as they stopped.
        """
        writers = [self.plugin_use, replaced] if replaced else [self.plugin_use]
        scan = self._scanner.scan([*self.read_by_host, *filter(_can_follow, list(self.plugin_use.read))])
        for path, state in scan.files.items():
            before = self._last_scan.files.get(path)
            # A file's time lags the clock a little, but a source that the last scan did not find is new for certain.
            is_new = path in scan.sources or state.changed_at_ns >= self._began_ns
            has_changed = state != before if before else is_new
            if has_changed and not any(writer.was_written(path) for writer in writers):
                self.disturbed.add(path)
        self._last_scan = scan
        self.contents = {path: state.content for path, state in scan.files.items()} | self.read_by_host
        self.contents |= dict.fromkeys(self.disturbed, _UNKNOWN)

    def changed_files(self, scan: Scan | None = None) -> set[str]:
        """Those that are not as the load saw them. By default, as of the last `settle`."""
        scan = scan or self._last_scan
        return {path for path in scan.differences(self.contents, also=scan.sources) if not self._is_state(path, scan)}

    def read_files(self, scan: Scan) -> set[str]:
        """Those in the scan that the load read or looked for, and whose change would call for another load."""
        read = {*self.read_by_host, *self.plugin_use.read, *(self.contents.keys() - scan.sources)}
        return {path for path in read if path in scan.files and not self._is_state(path, scan)}

    def accept(self, paths: Iterable[str]) -> None:
        """Count these files as seen, as they were at the last `settle`."""
        files = self._last_scan.files
        self.contents |= {path: files[path].content for path in paths if path in files}

    def _was_there(self, path: str) -> bool:
        return self.read_by_host.get(path, self.contents.get(path)) is not None

    def _is_state(self, path: str, scan: Scan) -> bool:
        """A file that a plugin both reads and writes, such as a counter, would cause a reload for every event."""
        return path not in scan.sources and path not in self.read_by_host and self.plugin_use.was_written(path)


def _can_follow(path: str) -> bool:
    """A large file, such as a model's weights, would cost too much to compare."""
    version = version_of(path)
    return version is None or (version[1] <= CONFIG_BYTES and os.path.isfile(path))
