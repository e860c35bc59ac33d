"""An agent does not say how its user answered an ask. But if the tool then runs, they said yes."""

from __future__ import annotations

import json
import time
from contextlib import suppress
from pathlib import Path

from kward_host.base.errors import HostError
from kward_host.base.files import make_private_folder, short_digest, write_json
from kward_host.base.home import Home

_KEPT_SECONDS = 7 * 86400


class OpenAsk:
    """The events of one call that an agent asks about. It is on disk, since a user may take longer than a host lives.

    It serves only a figure, so a fault of the disk stops nothing.
    """

    def __init__(self, home: Home, session_id: str, call: object) -> None:
        self._path: Path = home.own / "asks" / short_digest(json.dumps([session_id, call], sort_keys=True))

    def keep(self, event_ids: list[str]) -> None:
        with suppress(OSError, HostError):
            make_private_folder(self._path.parent)
            write_json(self._path, event_ids)
            for declined in self._path.parent.iterdir():
                if time.time() - declined.stat().st_mtime > _KEPT_SECONDS:
                    declined.unlink()

    def take(self) -> list[str]:
        try:
            event_ids = json.loads(self._path.read_bytes())
            self._path.unlink()
            return list(map(str, event_ids))
        except (OSError, ValueError, TypeError):
            return []
