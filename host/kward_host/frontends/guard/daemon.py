"""The warm host's process. `link` starts it in the workspace, with its lock and its socket already made."""

from __future__ import annotations

import asyncio
import os
import signal
import socket
import sys
import time
from contextlib import AsyncExitStack, suppress
from pathlib import Path

from kward_host.base.limits import AUDIT_FILE_BYTES, IDLE_SECONDS
from kward_host.frontends.guard import link
from kward_host.frontends.guard.answering import Answerer

_LOOK_SECONDS = 5
_LAST_CALLS_SECONDS = 0.2


def _is_still(path: Path, status: os.stat_result) -> bool:
    """Not so once it has been removed, or made anew."""
    try:
        return os.path.samestat(path.stat(), status)
    except OSError:
        return False


class Daemon:
    def __init__(self, key: str, stack: AsyncExitStack) -> None:
        self._socket = Path(link.run_folder(), f"{key}.sock")
        self._socket_as_made = self._socket.stat()
        self._build = link.build()
        self._workspace = Path.cwd()
        self._workspace_as_entered = os.stat(".")
        self._answerer = Answerer(self._workspace, stack)
        self._ending = asyncio.Event()
        self._calls: set[asyncio.Task[None]] = set()
        self._last_call = time.monotonic()

    async def serve(self, listener: socket.socket) -> None:
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self._ending.set)
        server = await asyncio.start_unix_server(self._accept, sock=listener)
        while not self._ending.is_set() and self._is_needed():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._ending.wait(), min(_LOOK_SECONDS, self._idle_seconds()))
            if os.fstat(2).st_size > AUDIT_FILE_BYTES:
                os.ftruncate(2, 0)
        # With the name gone nobody new can come, and those who have just connected are still served.
        if _is_still(self._socket, self._socket_as_made):
            self._socket.unlink(missing_ok=True)
        await asyncio.sleep(_LAST_CALLS_SECONDS)
        server.close()
        if self._calls:
            await asyncio.wait(self._calls)

    def _idle_seconds(self) -> float:
        host = self._answerer.host
        return host.internals.generation.settings.idle_seconds if host else IDLE_SECONDS

    def _is_needed(self) -> bool:
        in_use = self._calls or time.monotonic() - self._last_call < self._idle_seconds()
        return bool(in_use) and _is_still(self._socket, self._socket_as_made) and self._is_in_the_workspace()

    def _is_in_the_workspace(self) -> bool:
        return _is_still(self._workspace, self._workspace_as_entered)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        call = asyncio.create_task(self._call(reader, writer))
        self._calls.add(call)
        call.add_done_callback(self._calls.discard)

    async def _call(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            with suppress(ConnectionError, TimeoutError):
                request = await asyncio.wait_for(reader.read(), _LOOK_SECONDS * 12)
                writer.write(await self._reply(request))
                await writer.drain()
        finally:
            self._last_call = time.monotonic()
            writer.close()
            with suppress(ConnectionError):
                await writer.wait_closed()

    async def _reply(self, request: bytes) -> bytes:
        end = 4 + int.from_bytes(request[:4])
        fields = request[4:end].split(b"\0")
        if len(fields) < 4:
            return b""
        if fields[0] != self._build or not self._is_in_the_workspace():
            self._ending.set()
            return link.STALE
        client, event, seconds, *variables = map(os.fsdecode, fields[1:])
        env = {name: value for name, _, value in (variable.partition("=") for variable in variables) if name}
        return link.OK + await self._answerer.answer(client, event, request[end:], env, float(seconds)) + link.END


async def _main(key: str, lock: int, listener: int) -> None:
    for fd in (lock, listener):
        os.set_inheritable(fd, False)
    async with AsyncExitStack() as stack:
        await Daemon(key, stack).serve(socket.socket(fileno=listener))


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3])))
    os._exit(0)  # A thread that a plugin left must not keep the lock from the next host.
