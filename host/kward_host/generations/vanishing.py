"""Bridge the moment in which files are away, as under `stow -R` or `rm; cp`."""

from __future__ import annotations

from collections.abc import Collection

from kward_host.base.concurrency import now
from kward_host.base.limits import VANISHED_FILE_SECONDS


class VanishedFiles:
    """Knows since when each file that the running hooks came from has been missing. One watching host has one."""

    def __init__(self) -> None:
        self._missing_since: dict[str, float] = {}

    def seconds_to_wait(self, missing: Collection[str]) -> float:
        """How much longer the last good hooks should stay, for these files to come back."""
        at = now()
        since = [self._missing_since.setdefault(path, at) for path in missing]
        return max(max(since) + VANISHED_FILE_SECONDS - at, 0) if since else 0

    def forget_all_but(self, missing: Collection[str]) -> None:
        self._missing_since = {path: since for path, since in self._missing_since.items() if path in missing}
