"""The server's way to the past. Each question is answered by a process of its own, and never on the deciding loop."""

from __future__ import annotations

import asyncio
import json
import os
import sys
from collections import OrderedDict, deque
from dataclasses import asdict
from typing import Literal

from kward_host.base.errors import HostError, describe_os_error
from kward_host.base.files import version_of
from kward_host.base.home import Home
from kward_host.base.import_path import OWN_FOLDER
from kward_host.base.process.child_run import Output, run_to_end
from kward_host.history.reader import Filter
from kward_host.pipeline.audit.log import oldest_first

About = Literal["rows", "figures", "recording"]

_REMEMBERED_EVENTS = 500
_KEPT_ANSWERS = 8
_AT_ONCE = 2
_SECONDS = 600
# It needs only the standard library, and starts sooner without site-packages.
_PROGRAM = "import sys; sys.path.append(sys.argv[1]); from kward_host.history.answering import main; main()"


class Past:
    """The audit log. A host with no home has none, so the records of its last events are kept in memory."""

    def __init__(self, home: Home | None) -> None:
        self._home = home
        self._remembered: deque[str] = deque(maxlen=_REMEMBERED_EVENTS)
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._answers: OrderedDict[object, bytes] = OrderedDict()

    def remember(self, lines: str) -> None:
        self._remembered.append(lines)

    async def ask(self, about: About, wanted: Filter, limit: int | None = None) -> bytes:
        """JSON from `history.answering`. Cancelling this ends the process. Raises HostError."""
        home = self._home and [self._home.folder, self._home.config]
        question = json.dumps({"about": about, "home": home, "filter": asdict(wanted), "limit": limit}, default=str)
        stdin = f"{question}\n{''.join(self._remembered)}".encode(errors="replace")
        try:
            if about == "recording":
                return await self._run(stdin)
            # An open page asks again and again, and most of the time the log has not changed.
            key = stdin, *(map(version_of, oldest_first(self._home.logs)) if self._home else ())
            answer = self._answers[key] if key in self._answers else await self._run(stdin)
        except OSError as error:
            raise HostError(f"The audit log cannot be read. {describe_os_error(error)}") from None
        self._answers[key] = answer
        if len(self._answers) > _KEPT_ANSWERS:
            self._answers.popitem(last=False)
        return answer

    async def _run(self, stdin: bytes) -> bytes:
        output, argv = Output(), [sys.executable, "-I", "-S", "-c", _PROGRAM, OWN_FOLDER]
        async with self._turns:
            status = await run_to_end(argv, output, cwd="/", env=os.environ, seconds=_SECONDS, stdin=stdin)
        if status != 0:
            said = output.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise HostError(said or "The audit log could not be read in time.")
        return bytes(output.stdout)
