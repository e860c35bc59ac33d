"""Turns that run in the background, one after another for each owner, and tell their events."""

from __future__ import annotations

import asyncio
import logging
from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any
from uuid import uuid4

from kward_host.base.clock import timestamp
from kward_host.base.errors import Failure, HostError, describe_os_error
from kward_host.base.limits import KEPT_TURN_EVENTS, KEPT_TURNS
from kward_host.base.tasks.background import BackgroundTask, BackgroundTasks

Json = dict[str, Any]
# Sends a notification: its method and its params.
Notify = Callable[[str, Json], None]

_CLOSE_SECONDS = 2


def present(**fields: Any) -> Json:
    return {key: value for key, value in fields.items() if value is not None}


def describe_error(error: Exception) -> Json:
    """`code` is the class of the error, which for a plugin's is the one that it raised."""
    code = error.note.partition(";")[0] if isinstance(error, Failure) and error.note else type(error).__name__
    if not isinstance(error, HostError | OSError):
        logging.getLogger("kward_host").error("A fault in kward-host itself:", exc_info=error)
    return {"message": describe_os_error(error) if isinstance(error, OSError) else str(error), "code": code}


class RemoteTurn:
    """One turn that a client started, with its status and events. It is kept for a while after it ends."""

    task: BackgroundTask

    def __init__(self, owner: Mapping[str, str], tell: Callable[[Json], None]) -> None:
        self.id = str(uuid4())
        self.owner = owner  # `sessionId` or `chatId`.
        self.status = "queued"
        self._tell = tell
        self._in_session = "sessionId" in owner
        self._facts: Json = {"createdAt": timestamp()} | ({"cancelRequested": False} if self._in_session else {})
        self._events: deque[Json] = deque(maxlen=KEPT_TURN_EVENTS)
        self._news = asyncio.Event()
        self._cancelling = False

    @property
    def is_active(self) -> bool:
        return self.status in ("queued", "running")

    def describe(self) -> Json:
        return {"id": self.id, **self.owner, "status": self.status, **self._facts}

    def add(self, kind: str, payload: Json) -> None:
        if self.is_active and not self._cancelling:
            self._add(kind, payload)

    def events(self, after: int) -> list[Json]:
        return [event for event in self._events if event["sequence"] > after]

    async def next_events(self, after: int) -> list[Json]:
        """Waits for an event. Returns an empty list only if the turn has finished."""
        while not (events := self.events(after)) and self.is_active:
            await self._news.wait()
        return events

    def cancel(self) -> None:
        if self.is_active and not self._cancelling:
            if self._in_session:
                self._facts["cancelRequested"] = True
            self._add("turnCancelRequested", {})
            self._cancelling = True
            self.task.cancel()
            if self.status == "queued":
                self._finish("canceled")

    async def run(self, lock: asyncio.Lock, work: Callable[[RemoteTurn], Awaitable[None]]) -> None:
        async with lock:
            self.status, self._facts["startedAt"] = "running", timestamp()
            self._add("turnStarted", {"status": "running"})
            try:
                await work(self)
            except asyncio.CancelledError:
                self._finish("canceled")
            except Exception as error:
                self._facts["error"] = describe_error(error) | {"fatal": False}
                if self._in_session:
                    self._add("error", self._facts["error"])
                self._finish("failed")
            else:
                self._finish("canceled" if self._cancelling else "completed")

    def _finish(self, status: str) -> None:
        self.status, self._facts["finishedAt"] = status, timestamp()
        payload = {"status": status, "error": self._facts.get("error")}
        self._add("turnFinished", payload if self._in_session else present(**payload))

    def _add(self, kind: str, payload: Json) -> None:
        sequence = self._events[-1]["sequence"] + 1 if self._events else 1
        event = {"sequence": sequence, "timestamp": timestamp(), **self.owner, "turnId": self.id}
        self._events.append(event | {"type": kind, "payload": payload})
        self._news.set()
        self._news.clear()
        self._tell(self._events[-1])


class TurnQueue:
    """One session's or chat's turns."""

    def __init__(self, owner: Mapping[str, str], tell: Callable[[Json], None], background: BackgroundTasks) -> None:
        self._background = background
        self.turns: dict[str, RemoteTurn] = {}
        self._owner = owner
        self._tell = tell
        self._lock = asyncio.Lock()

    def having(self, *statuses: str) -> list[RemoteTurn]:
        return [turn for turn in self.turns.values() if turn.status in statuses]

    def start(self, work: Callable[[RemoteTurn], Awaitable[None]]) -> RemoteTurn:
        for old in [turn for turn in self.turns.values() if not turn.is_active][:-KEPT_TURNS]:
            del self.turns[old.id]
        turn = RemoteTurn(self._owner, self._tell)
        self.turns[turn.id] = turn
        turn.add("turnQueued", {"status": "queued"})
        turn.task = self._background.start(turn.run(self._lock, work), "taking a turn")
        return turn

    async def close(self) -> None:
        active = self.having("queued", "running")
        for turn in active:
            turn.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_SECONDS):
                for turn in active:
                    await turn.task.ended.wait()
