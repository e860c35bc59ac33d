"""What hooks and handlers can reach of the session that they run for."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, Protocol

from kward_host.base.errors import Diagnostic, Report
from kward_host.base.limits import UNSAID_MESSAGES
from kward_host.base.tasks.background import BackgroundTask
from kward_host.base.tasks.concurrency import Workers
from kward_host.base.values import FrozenDict, to_text, valid_text
from kward_host.pipeline.event_ids import new_event_id
from kward_host.pipeline.frontend import Frontend
from kward_host.pipeline.origin import Origin

_keys = count(1)


class SessionState(Protocol):
    """The attributes of a session that its owner sets."""

    frontend: Frontend
    id: str | None
    name: str | None
    path: str | None
    messages: Sequence[Mapping[str, Any]]


class Scope:
    """The session as hooks and handlers see it. It lives as long as the session, or a `ctx` that a plugin keeps."""

    def __init__(self, session: SessionState, root: str, origin: Origin, workers: Workers, report: Report) -> None:
        self.key = next(_keys)
        self.session = session
        self.root = root
        self.workspace = FrozenDict(root=valid_text(root))
        self.origin = origin
        self.workers = workers
        self.report = report
        self.sending: BackgroundTask | None = None
        self._first_event_id = origin.event_id
        self._outbox: deque[tuple[Frontend, str, object]] = deque()
        self._dropped = 0
        self._sender: asyncio.Task[Any] | None = None

    def new_event_id(self) -> str:
        given, self._first_event_id = self._first_event_id, None
        return given or new_event_id()

    def identity(self) -> list[str | None]:
        """The session's id, name and path. The caller sets them, and may well set a Path or a UUID."""
        session = self.session
        return [part if part is None else to_text(part) for part in (session.id, session.name, session.path)]

    def show(self, method: str, argument: object) -> None:
        """Pass something to the frontend, in order and without waiting. Any thread may call this."""
        self.workers.soon(self._enqueue, method, argument)

    async def flush(self) -> None:
        """Wait until what plugins have said so far is shown."""
        for _ in ("the round under way", "the round that takes the rest"):
            if self.sending and self._sender is not asyncio.current_task():
                await self.sending.ended.wait()

    def _enqueue(self, method: str, argument: object) -> None:
        if len(self._outbox) >= UNSAID_MESSAGES:
            self._dropped += 1
            return
        self._outbox.append((self.session.frontend, method, argument))
        self.sending = self.sending or self._start_round()

    def _start_round(self) -> BackgroundTask:
        return self.workers.messages.start(self._send(), "showing plugins' messages")

    async def _send(self) -> None:
        self._sender = asyncio.current_task()
        # One round takes only what is there, so that a plugin that never stops talking cannot hold up `flush`.
        for _ in range(len(self._outbox)):
            frontend, method, argument = self._outbox.popleft()
            try:
                await getattr(frontend, method)(argument)
            except Exception as error:
                self.report(Diagnostic(f"The frontend's {method} failed: {error!r}"))
        if self._dropped:
            self.report(Diagnostic(f"{self._dropped} plugin messages were dropped: the frontend is too far behind."))
            self._dropped = 0
        self.sending = self._start_round() if self._outbox else None
