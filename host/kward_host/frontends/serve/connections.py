"""Accept connections for uvicorn, and close those that keep the server waiting.

Uvicorn has no deadline for a request's arrival, so silent callers could use up the descriptors that hooks need.
"""

from __future__ import annotations

import asyncio
import resource
import socket
import ssl
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import anyio
from anyio.abc import TaskGroup

from kward_host.frontends.shared.terminal.log import Log

if TYPE_CHECKING:
    from uvicorn.protocols.http.h11_impl import H11Protocol  # The one for httptools has the same attributes.

REQUEST_SECONDS = 30
KEEP_ALIVE_SECONDS = 75  # Longer than clients and load balancers wait, or their next request could meet our close.
_SPARE_DESCRIPTORS = 256  # For hooks, Ruby and the audit log.
_HANDSHAKE_SECONDS = 5
_SWEEP_SECONDS = 0.5
_RETRY_SECONDS = 0.05


@dataclass
class _Wait:
    """For how long a connection has been at one stage. Sweeps count it, so a blocked loop is not held against it."""

    stage: object
    seconds: float = 0


class Connections:
    """The server's open connections, for as long as `serve` runs."""

    def __init__(
        self,
        open_ones: set[H11Protocol],
        new_protocol: Callable[[], asyncio.Protocol],
        log: Log,
        tls: ssl.SSLContext | None,
    ) -> None:
        self._open = open_ones  # Uvicorn keeps this set current.
        self._new_protocol = new_protocol
        self._log = log
        self._tls: dict[str, Any] = {"ssl": tls, "ssl_handshake_timeout": _HANDSHAKE_SECONDS} if tls else {}
        self._arriving = 0
        self._waits: dict[H11Protocol, _Wait] = {}
        descriptors = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
        is_limited = descriptors != resource.RLIM_INFINITY
        self._limit = max(descriptors - _SPARE_DESCRIPTORS, descriptors // 2) if is_limited else float("inf")

    async def serve(self, listener: socket.socket) -> None:
        """Until it is cancelled."""
        listener.setblocking(False)
        async with anyio.create_task_group() as group:
            group.start_soon(self._accept, listener, group)
            while True:
                await anyio.sleep(_SWEEP_SECONDS)
                self._sweep()

    async def _accept(self, listener: socket.socket, group: TaskGroup) -> None:
        while True:
            await anyio.wait_readable(listener)
            if self._is_full():
                self._log.write("warning", "The server has all the connections that it can hold. Raise ulimit -n.")
                await self._make_room()
            try:
                while not self._is_full():
                    connection, _ = listener.accept()
                    self._arriving += 1
                    group.start_soon(self._hand_to_uvicorn, connection)
            except (BlockingIOError, ConnectionError):
                continue
            except OSError as error:
                self._log.write("error", "The server cannot accept connections.", cause=error.strerror)
                await self._make_room()

    def _is_full(self) -> bool:
        return len(self._open) + self._arriving >= self._limit

    async def _hand_to_uvicorn(self, connection: socket.socket) -> None:
        try:
            await asyncio.get_running_loop().connect_accepted_socket(self._new_protocol, connection, **self._tls)
        except OSError:
            connection.close()
        finally:
            self._arriving -= 1

    async def _make_room(self) -> None:
        """Close the tenth that has waited longest. One that is being answered, or has only just come, stays."""
        waiting = [each for each, wait in self._waits.items() if wait.seconds and wait.stage == _stage_of(each)]
        waiting.sort(key=lambda each: self._waits[each].seconds, reverse=True)
        for connection in waiting[: len(self._open) // 10 + 1]:
            del self._waits[connection]
            connection.transport.abort()
        await anyio.sleep(_RETRY_SECONDS)

    def _sweep(self) -> None:
        waits = {}
        for connection in list(self._open):
            stage = _stage_of(connection)
            if stage is None:
                continue
            wait = self._waits.get(connection)
            if wait and wait.stage == stage:
                wait.seconds += _SWEEP_SECONDS
            else:
                wait = _Wait(stage)
            is_idle = connection.timeout_keep_alive_task is not None  # Uvicorn's own timer comes first then.
            if wait.seconds < REQUEST_SECONDS + (KEEP_ALIVE_SECONDS if is_idle else 0):
                waits[connection] = wait
            else:
                connection.transport.abort()
        self._waits = waits


def _stage_of(connection: H11Protocol) -> object | None:
    """None while the next move is ours. Otherwise a value that changes only from one request to the next."""
    request = connection.cycle
    is_being_answered = request is not None and not request.more_body and not request.response_complete
    if is_being_answered and not connection.flow.write_paused:
        return None
    return request, connection.timeout_keep_alive_task
