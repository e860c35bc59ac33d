"""Hints from the system that something in a folder may have changed."""

from __future__ import annotations

import threading
from collections.abc import Generator, Iterable

from kward_host.base.errors import Diagnostic, Report
from kward_host.base.files import version_of

POLL_SECONDS = 1
_RETRY_SECONDS = 0.1


class FileEvents:
    """Events only say when to look, and contents decide. So bursts, swap files and our own logs cause no reload.

    Waking every second as well covers what gives no events: network mounts, folders that do not exist yet, and a
    system that has run out of watches. One thread at a time may use it.
    """

    def __init__(self, stopped: threading.Event, report: Report) -> None:
        self._stopped = stopped
        self._report = report
        self._only_polls = False
        self._watched: dict[str, int] = {}
        self._events: Generator[object, None, None] | None = None

    def wait(self, folders: Iterable[str]) -> None:
        """Block until there is an event in one of the folders, for a second at most."""
        versions = {folder: version_of(folder) for folder in folders}
        inodes = {folder: version[0] for folder, version in versions.items() if version}
        if inodes != self._watched:  # A folder that was replaced needs a new watch too.
            self.close()
        if self._only_polls or not inodes:
            self._stopped.wait(POLL_SECONDS)
            return
        try:
            self._watched, self._events = inodes, self._events or self._watch(inodes)
            next(self._events, None)
        except FileNotFoundError:  # A folder has just gone.
            self.close()
            self._stopped.wait(_RETRY_SECONDS)
        except (OSError, RuntimeError, ValueError) as error:
            self._only_polls = True
            self._report(Diagnostic(f"File events are unavailable ({error}), so files are polled.", level="notice"))

    def close(self) -> None:
        if self._events:
            self._events.close()
            self._events = None

    def _watch(self, folders: Iterable[str]) -> Generator[object, None, None]:
        import watchfiles

        return watchfiles.watch(
            *folders,
            recursive=False,
            watch_filter=None,
            debounce=200,
            step=25,
            rust_timeout=POLL_SECONDS * 1000,
            yield_on_timeout=True,
            stop_event=self._stopped,
        )
