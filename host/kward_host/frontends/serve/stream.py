"""The event stream, in the frames of Kward's Pan."""

from __future__ import annotations

import asyncio
import json
from collections import deque
from collections.abc import AsyncIterator
from contextlib import suppress
from itertools import count
from typing import Any

from kward_host.base.clock import timestamp
from kward_host.base.limits import MIB
from kward_host.frontends.shared.activity import activity
from kward_host.pipeline.dispatch import Stage
from kward_host.pipeline.frontend import Frontend

LISTENERS = 100
_BACKLOG_BYTES = 1 * MIB
_QUIET_SECONDS = 15
_KEPT_MESSAGES = 50
_KEPT_LENGTH = 2000
_PAN_FIELDS = ("id", "name", "phase", "timestamp", "payloadKeys")


class _Listener:
    def __init__(self) -> None:
        self.unsent = bytearray()
        self.news = asyncio.Event()


class Stream(Frontend):
    """Sends decisions and plugins' messages to the listeners of `/events`. It is the frontend of every served event."""

    forwards_asks = True

    def __init__(self) -> None:
        self.listeners: set[_Listener] = set()
        self.said: deque[dict[str, str]] = deque(maxlen=_KEPT_MESSAGES)  # For the page. The audit log has none of it.
        self._numbers = count()

    async def say(self, text: str) -> None:
        time = timestamp()
        self.said.append({"id": f"{time} {next(self._numbers)}", "time": time, "message": text[:_KEPT_LENGTH]})
        self._send("hook_message", {"message": text})

    def decided(self, stage: Stage) -> None:
        if self.listeners:
            told = activity(stage)
            self._send("hook_event", told | {"event": {name: told["event"][name] for name in _PAN_FIELDS}})

    async def frames(self) -> AsyncIterator[bytes]:
        listener = _Listener()
        self.listeners.add(listener)
        try:
            yield b": open\n\n"
            while listener in self.listeners:
                with suppress(TimeoutError):
                    await asyncio.wait_for(listener.news.wait(), _QUIET_SECONDS)
                listener.news.clear()
                data, listener.unsent = bytes(listener.unsent), bytearray()
                yield data or b": open\n\n"  # A proxy closes a quiet connection.
        finally:
            self.listeners.discard(listener)

    def close(self) -> None:
        while self.listeners:
            self.listeners.pop().news.set()

    def _send(self, name: str, data: Any) -> None:
        frame = f"event: {name}\ndata: {json.dumps(data)}\n\n".encode()
        for listener in list(self.listeners):
            if len(listener.unsent) > _BACKLOG_BYTES:  # Ending it tells the listener that it has missed something.
                self.listeners.discard(listener)
            else:
                listener.unsent += frame
            listener.news.set()
