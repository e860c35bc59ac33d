"""Run the app under uvicorn until a signal ends it."""

from __future__ import annotations

import asyncio
import gc
import signal
import socket
import ssl
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import anyio
import uvicorn

from kward_host.base.errors import HostError
from kward_host.base.files import read_bytes
from kward_host.base.process.forks import end_forks_with_this_process, keep_from_forks, keep_signals_from_forks
from kward_host.frontends.serve.app import HookApp, end_streams
from kward_host.frontends.serve.connections import KEEP_ALIVE_SECONDS, Connections
from kward_host.frontends.shared.terminal.log import Log

_WAITING_CONNECTIONS = 2048
_LAST_CALLS_SECONDS = 10
# With the usual 700, the requests under way are searched for garbage again and again. With many more, the sessions of
# past requests pile up, and slow the new ones.
_YOUNG_OBJECTS = 15_000


class _Server(uvicorn.Server):
    """Uvicorn, with our own way to accept connections and to take signals."""

    def __init__(self, config: uvicorn.Config, listener: socket.socket, log: Log, tls: ssl.SSLContext | None) -> None:
        super().__init__(config)
        self._listener = listener
        self._log = log
        self._tls = tls

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # Uvicorn would raise the signal again, before the plugins have stopped.

    async def main_loop(self) -> None:
        open_ones: Any = self.server_state.connections
        async with anyio.create_task_group() as group:
            group.start_soon(Connections(open_ones, self._new_protocol, self._log, self._tls).serve, self._listener)
            await super().main_loop()
            group.cancel_scope.cancel()
        self._listener.close()

    def descriptors(self) -> list[int]:
        sockets = [connection.transport.get_extra_info("socket") for connection in self.server_state.connections]
        return [each.fileno() for each in (self._listener, *sockets) if each]  # A closed one under TLS has none.

    def _new_protocol(self) -> asyncio.Protocol:
        protocol_class: Callable[..., asyncio.Protocol] = self.config.http_protocol_class
        return protocol_class(config=self.config, server_state=self.server_state, app_state={})


def listen(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        listener = socket.create_server((address, port), family=family, backlog=_WAITING_CONNECTIONS)
    except (OSError, TypeError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise HostError(
            f"Cannot listen on {address}:{port}: {cause.partition(' (')[0]}. See --bind and --port."
        ) from None
    # Without this, a reply's body waits 40 ms for the acknowledgement of its head.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def tls_context(certificate: str, key: str | None) -> ssl.SSLContext:
    """Raises HostError."""
    for path in filter(None, (certificate, key)):
        if read_bytes(Path(path)) is None:
            raise HostError(f"{path} does not exist.")
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(certificate, key, password="")  # With none, OpenSSL would ask on the terminal.
    except OSError as error:
        raise HostError(
            f"{certificate} and {key or 'the key in it'} cannot be used: {error.strerror}. Give a certificate and "
            "its own private key, both in PEM form and with no passphrase."
        ) from None
    return context


def new_server(app: HookApp, listener: socket.socket, log: Log, tls: ssl.SSLContext | None = None) -> _Server:
    config = uvicorn.Config(
        app,
        lifespan="off",
        ws="none",
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=_LAST_CALLS_SECONDS,
    )
    return _Server(config, listener, log, tls)


async def run(
    app: HookApp, listener: socket.socket, log: Log, on_ready: Callable[[], None], tls: ssl.SSLContext | None
) -> None:
    """For a process that does nothing else: it takes over the signals, and sees to plugins' forks."""
    server = new_server(app, listener, log, tls)

    def stop() -> None:
        server.force_exit = server.should_exit  # At the second signal.
        server.should_exit = True
        end_streams(app)

    stopping = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
    heeded = [number for number in stopping if signal.getsignal(number) is not signal.SIG_IGN]
    for number in heeded:
        asyncio.get_running_loop().add_signal_handler(number, stop)
    keep_signals_from_forks(*heeded)
    keep_from_forks(server.descriptors)
    end_forks_with_this_process()
    async with app:
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS)
        on_ready()
        await server.serve(sockets=[])
