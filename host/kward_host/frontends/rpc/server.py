"""Serve one client: requests one at a time, in order, while turns run in the background."""

from __future__ import annotations

import os
import threading
from contextlib import suppress
from queue import SimpleQueue

from kward_host.base.errors import Report
from kward_host.base.tasks.concurrency import Workers, uninterrupted
from kward_host.frontends.rpc.chats import ChatMethods
from kward_host.frontends.rpc.framing import Decoder
from kward_host.frontends.rpc.plugins import PluginMethods
from kward_host.frontends.rpc.protocol import Method, Params, answer, encode
from kward_host.frontends.rpc.runtime import RuntimeMethods
from kward_host.frontends.rpc.sessions import SessionMethods
from kward_host.frontends.shared.remote.turns import Json
from kward_host.generations.sources import ATTENDED
from kward_host.host import Host

_READ_BYTES = 1 << 20
_FLUSH_SECONDS = 5


class _Writer:
    """A thread of its own, so that a client which is slow to read holds up no hook's deadline."""

    def __init__(self, fd: int) -> None:
        self._frames: SimpleQueue[bytes] = SimpleQueue()
        self._thread = threading.Thread(target=self._write, args=(fd,), name="kward-host rpc", daemon=True)
        self._thread.start()

    def send(self, message: Json) -> None:
        self._frames.put(encode(message))

    def notify(self, method: str, params: Json) -> None:
        self.send({"method": method, "params": params})

    def close(self) -> None:
        self._frames.put(b"")
        self._thread.join(_FLUSH_SECONDS)

    def _write(self, fd: int) -> None:
        with suppress(OSError), open(fd, "wb") as out:  # A client that has gone closes our stdin too.
            while data := self._frames.get():
                out.write(data)
                out.flush()


async def serve(source: int, sink: int, folders: list[str], workspace: str, report: Report) -> None:
    writer, workers, ended = _Writer(sink), Workers(report), False

    async def shutdown(_params: Params) -> Json:
        nonlocal ended
        ended = True
        return {"ok": True}

    try:
        async with Host(on_diagnostic=report, plugin_dirs=folders, workspace=workspace, mode=ATTENDED) as host:
            sessions = SessionMethods(host, workspace, writer.notify)
            chats = ChatMethods(host, workspace, writer.notify)
            methods: dict[str, Method] = {"shutdown": shutdown}
            for group in (sessions, chats, PluginMethods(host, sessions), RuntimeMethods(host, sessions, methods)):
                methods |= group.methods()
            decoder = Decoder()
            try:
                while not ended and (data := await workers.in_thread(lambda: os.read(source, _READ_BYTES))):
                    for body in decoder.feed(data):
                        if not ended and (response := await answer(body, methods)):
                            writer.send(response)
            finally:
                await uninterrupted(chats.close())
                await uninterrupted(sessions.close())
    finally:
        writer.close()
