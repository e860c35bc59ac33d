"""The active bundles as one more source of hooks."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path

from kward_host.base.config import Settings
from kward_host.base.home import Home
from kward_host.bundles.paths import state_file
from kward_host.dialects.known import DIALECTS
from kward_host.dialects.protocol import Dialect, HookFile, Reading


class BundleDialect(Dialect):
    """Reads the bundles that the user has activated."""

    languages = ("kairo",)
    kept_through_a_turn = True

    def user_files(self, home: Home | None, settings: Settings) -> list[Path]:
        return [state_file(home)] if home else []

    async def read_user_hooks(self, reading: Reading, into: HookFile) -> None:
        if reading.home is None or not os.path.lexists(state_file(reading.home)):
            return
        from kward_host.bundles.loading import read_bundles

        # In a thread, since it reads every active file to check its digest.
        read = partial(read_bundles, reading.home, reading, into)
        await reading.workers.in_thread(read)


WITH_BUNDLES = (*DIALECTS, BundleDialect())
