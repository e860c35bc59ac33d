"""Hints from the system that something in a folder may have changed."""

from __future__ import annotations

import threading
from collections.abc import Generator, Iterable
from typing import Any

from kward_host.base.errors import Diagnostic, Report
from kward_host.base.files import version_of

POLL_SECONDS = 1
_RETRY_SECONDS = 0.1

_Events = Generator[set[tuple[Any, str]], None, None]


class FileEvents:
    """Events only say when to look, and contents decide. So bursts, swap files and our own logs cause no reload.

    Waking every second as well covers what gives no events: network mounts, folders that do not exist yet, and a
    system that has run out of watches. One thread at a time may use it.
    """

    def __init__(self, stopped: threading.Event, report: Report) -> None:
        self._stopped = stopped
        self._report = report
        self._only_polls = False
        self._inodes: dict[str, int] = {}  # Those of the folders to watch.
        self._step_seconds = 0.0
        self._events: _Events | None = None

    def follow(self, folders: Iterable[str]) -> None:
        versions = {folder: version_of(folder) for folder in folders}
        inodes = {folder: version[0] for folder, version in versions.items() if version}
        if inodes != self._inodes:  # A folder that was replaced needs a new watch too.
            self._inodes = inodes
            self.close()

    def wait(self, step_seconds: float) -> list[str] | None:
        """Block until there are events, for a second at most. They are collected once in each step.

        Returns their paths, or None if some may have been missed, because the watch is new.
        """
        if step_seconds != self._step_seconds:
            self._step_seconds = step_seconds
            self.close()
        if self._only_polls or not self._inodes:
            self._stopped.wait(POLL_SECONDS)
            return []
        try:
            is_new = self._events is None
            self._events = self._events or self._watch()
            paths = [path for _, path in next(self._events, ())]
            return None if is_new else paths
        except FileNotFoundError:  # A folder has just gone.
            self.close()
            self._stopped.wait(_RETRY_SECONDS)
        except (OSError, RuntimeError, ValueError) as error:
            self._only_polls = True
            self._report(Diagnostic(f"File events are unavailable ({error}), so files are polled.", level="notice"))
        return None

    def close(self) -> None:
        if self._events:
            self._events.close()
            self._events = None

    def _watch(self) -> _Events:
        import watchfiles

        return watchfiles.watch(
            *self._inodes,
            recursive=False,
            watch_filter=None,
            debounce=200,
            step=round(self._step_seconds * 1000),
            rust_timeout=POLL_SECONDS * 1000,
            yield_on_timeout=True,
            stop_event=self._stopped,
        )
