"""What hooks and handlers can reach of the session that they run for."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import count
from typing import Any, Protocol

from kward_host.base.concurrency import Workers
from kward_host.base.errors import Diagnostic, Report
from kward_host.base.limits import UNSAID_MESSAGES
from kward_host.base.values import FrozenDict, to_text, valid_text
from kward_host.pipeline.frontend import Frontend

_keys = count(1)


class SessionState(Protocol):
    frontend: Frontend
    id: str | None
    name: str | None
    path: str | None
    messages: Sequence[Mapping[str, Any]]


class Scope:
    def __init__(
        self, session: SessionState, root: str, env: Mapping[str, str], workers: Workers, report: Report
    ) -> None:
        self.key = next(_keys)
        self.session = session
        self.root = root
        self.workspace = FrozenDict(root=valid_text(root))
        self.env = env
        self.inherits_env = True  # Whether `env` is added to the host's, or is all.
        self.native: Mapping[str, Any] = {}  # The event as another agent sent it.
        self.on_decided: Callable[[Any], None] | None = None  # Hears of each `Stage` that ran a hook.
        self.languages: Collection[str] = ()  # If it has any, hooks of other languages do not run.
        self.next_event_id: str | None = None  # For an event that another program has named already.
        self.via: str | None = None  # The servers that the work has passed through. Each event carries it on.
        self.workers = workers
        self.report = report
        self.sending: asyncio.Task[None] | None = None
        self._outbox: deque[tuple[Frontend, str, Any]] = deque()
        self._dropped = 0

    def identity(self) -> list[str | None]:
        """The session's id, name and path. The caller sets them, and may well set a Path or a UUID."""
        session = self.session
        return [part if part is None else to_text(part) for part in (session.id, session.name, session.path)]

    def show(self, method: str, argument: Any) -> None:
        """Pass something to the frontend, in order and without waiting. Any thread may call this."""
        self.workers.soon(self._enqueue, method, argument)

    async def flush(self) -> None:
        """Wait until what plugins have said so far is shown."""
        for _ in ("the round under way", "the round that takes the rest"):
            if self.sending and self.sending is not asyncio.current_task():
                await asyncio.wait([self.sending])

    def _enqueue(self, method: str, argument: Any) -> None:
        if len(self._outbox) >= UNSAID_MESSAGES:
            self._dropped += 1
            return
        self._outbox.append((self.session.frontend, method, argument))
        self.sending = self.sending or self.workers.spawn(self._send())

    async def _send(self) -> None:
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
        self.sending = self.workers.spawn(self._send()) if self._outbox else None
