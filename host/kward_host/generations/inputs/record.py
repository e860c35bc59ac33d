"""The one record of what a load read. Watching reloads until it agrees with the disk."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable

from kward_host.base.files import Content
from kward_host.generations.inputs.scanner import PRESENT, FileState, Followed, Scan, differ
from kward_host.plugins.files.discovery import LANGUAGES
from kward_host.plugins.files.used_files import UsedFiles

_UNKNOWN = 2**64  # No hash has this value, so a file with this content always counts as changed.
_WRITING_NS = 250_000_000  # A change this soon after a plugin has opened a file to write is the plugin's.


class LoadRecord:
    """The files of one load, whether it came to serve or failed. The read of a workspace's files has one too.

    The host's own reads are recorded as they happen. A plugin's cannot be, so those files are looked at before and
    after. One that someone else changed in between is disturbed: nobody knows which content the plugin got.
    """

    def __init__(self, before: Scan | None = None, by_plugins: UsedFiles | None = None) -> None:
        self.read_by_host: dict[str, Content] = {}
        self.by_plugins = by_plugins or UsedFiles()
        self.disturbed: set[str] = set()
        self.last_scan = before
        self._seen: dict[str, Content] = {}  # What `settle` and `accept` have found.

    @property
    def contents(self) -> dict[str, Content]:
        """Each path as the load had it."""
        unknown = dict.fromkeys(self.disturbed, _UNKNOWN)
        return self.by_plugins.required_later | self._seen | self.read_by_host | unknown

    @property
    def followed(self) -> Followed:
        plugins = self.by_plugins
        files = frozenset().union(self.read_by_host, plugins.read, plugins.required_later)
        return Followed(files, frozenset(plugins.tested), frozenset(plugins.listed))

    @property
    def used(self) -> set[str]:
        """The files that were there and were really read."""
        contents = self.contents | self.read_by_host
        return {path for path in self.followed.files if contents.get(path) is not None}

    def settle(self, scan: Scan) -> None:
        """Take a look at what it follows, after one step of the load.

        What plugins wrote themselves counts as seen, or one that writes a file as it loads would reload for ever.
        """
        before = self.last_scan
        assert before
        for path, state in scan.files.items():
            if _was_touched(path, state, before, scan) and self.by_plugins.last_write_ns(path) is None:
                self.disturbed.add(path)
        self.last_scan = scan
        self._seen = {path: state.content for path, state in scan.files.items()}

    def accept(self, path: str, content: Content) -> None:
        """Count the file as seen with this content."""
        self.disturbed.discard(path)
        self._seen[path] = content

    def changed_files(self, scan: Scan, found: Iterable[str]) -> set[str]:
        """Those that are not as the load had them. `found` are files that a load would come upon now."""
        contents, listed = self.contents, self.by_plugins.listed
        in_listed = {path for path in scan.files if os.path.dirname(path) in listed} if listed else set()
        changed = set()
        for path in {*contents, *found, *in_listed}:
            state = scan.files.get(path)
            if state is None and os.path.lexists(path):
                continue  # The scan was not asked for it, as when it is older than this record.
            state = state or FileState(None, None)
            if differ(contents.get(path), state.content) and not self._is_plugins_own(path, state):
                changed.add(path)
        return changed

    def had(self, path: str) -> bool:
        return self._seen.get(path) is not None

    def is_data(self, path: str) -> bool:
        """Whether a plugin could keep its state in it."""
        return path not in self.read_by_host and not path.endswith(tuple(LANGUAGES))

    def is_output(self, path: str) -> bool:
        """Whether plugins write it, and the load did not depend on it, as with a log."""
        plugins = self.by_plugins
        is_written = self.is_data(path) and plugins.last_write_ns(path) is not None
        return is_written and not (path in plugins.read or path in plugins.tested or path in plugins.listed)

    def _is_plugins_own(self, path: str, state: FileState) -> bool:
        """A counter must not cause a reload for every event. But a person may edit what a plugin reads and writes."""
        written_ns = self.by_plugins.last_write_ns(path) if self.is_data(path) else None
        if written_ns is None:
            return False
        changed_ns = state.changed_at_ns if state.version else time.time_ns()
        return self.is_output(path) or changed_ns <= written_ns + _WRITING_NS


def _was_touched(path: str, state: FileState, before: Scan, after: Scan) -> bool:
    earlier = before.files.get(path)
    if earlier is None:
        # A file's time lags the clock a little, but one that the last search did not find is new for certain.
        is_new = path in after.search.files or state.changed_at_ns >= before.began_ns
        return is_new and state.content != PRESENT
    return differ(earlier.content, state.content) if PRESENT in (earlier.content, state.content) else earlier != state
