"""`/replay on`: after each reload, one line on how many past calls it changes."""

from __future__ import annotations

from collections import deque

from kward_host.base.errors import HostError, describe_os_error
from kward_host.base.home import Home
from kward_host.base.limits import TRIED_CALLS
from kward_host.frontends.shared.terminal.output import complain, write
from kward_host.pipeline.recording.files import recording_files
from kward_host.session import Session


class ReplayAfterSaves:
    """Keeps the calls that are tried in one console, for as long as it is open."""

    def __init__(self, session: Session) -> None:
        self._is_on = False
        self._session = session
        self._workspace = str(session.workspace)
        self._seen = self._session.generation
        self._tried = self._session.use_recorder().in_memory = deque(maxlen=TRIED_CALLS)

    def switch(self, *, on: bool) -> None:
        self._is_on, self._seen = on, self._session.generation
        write("Each save is now followed by a replay." if on else "Saves are no longer followed by a replay.")

    async def follow_reload(self) -> None:
        if not self._is_on or self._seen is self._session.generation:
            return
        from kward_host.frontends.shared.replay.rehearsal import rehearsal  # Most consoles never need it.

        self._seen = self._session.generation
        folders = [str(folder) for folder in self._session.plugin_dirs]
        try:
            # The console's own reload has just shown the same diagnostics.
            async with rehearsal(folders, self._workspace, lambda _diagnostic: None) as stage:
                calls = await stage.history(recording_files(Home.of_user().recordings), list(self._tried))
                comparison = await stage.compare(calls)
        except (HostError, OSError) as error:
            complain("error", describe_os_error(error) if isinstance(error, OSError) else str(error))
        else:
            write(f"{comparison}.{' /replay shows them.' if comparison.changes else ''}")
