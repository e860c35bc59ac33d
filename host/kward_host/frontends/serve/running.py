"""Run the app under uvicorn until a signal ends it."""

from __future__ import annotations

import asyncio
import gc
import signal
import socket
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import uvicorn

from kward_host.base.errors import HostError
from kward_host.frontends.serve.app import HookApp, end_streams

_KEEP_ALIVE_SECONDS = 75  # Longer than clients and load balancers wait, or their next request could meet our close.
_LAST_CALLS_SECONDS = 10
_YOUNG_OBJECTS = 50_000  # With the usual 700, the requests under way are searched for garbage again and again.


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # Uvicorn would raise the signal again, before the plugins have stopped.


def listen(address: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((address, port), family=socket.AF_INET6 if ":" in address else socket.AF_INET)
    except (OSError, TypeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise HostError(
            f"Cannot listen on {address}:{port}: {cause.partition(' (')[0]}. See --bind and --port."
        ) from None
    listener.setsockopt(
        socket.IPPROTO_TCP, socket.TCP_NODELAY, 1
    )  # Else a reply's body waits 40 ms for its head's ack.
    return listener


async def run(app: HookApp, listener: socket.socket, on_ready: Callable[[], None]) -> None:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_LAST_CALLS_SECONDS,
    )
    server = _Server(config)

    def stop() -> None:
        server.force_exit, server.should_exit = server.should_exit, True
        end_streams(app)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) is not signal.SIG_IGN:
            asyncio.get_running_loop().add_signal_handler(number, stop)
    async with app:
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS)
        on_ready()
        await server.serve([listener])
