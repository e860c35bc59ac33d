"""Hand our standard input and output to a Ruby startup option, which in Kward is the whole program."""

from __future__ import annotations

import asyncio
import os
import socket
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager


@contextmanager
def standard_streams() -> Iterator[list[int]]:
    """Copies of both as they are now. The shim is a background process, which may not read a terminal."""
    streams = [os.open(os.devnull, os.O_RDONLY) if os.isatty(0) else os.dup(0), os.dup(1)]
    try:
        yield streams
    finally:
        for stream in streams:
            os.close(stream)


@asynccontextmanager
async def offered(streams: Sequence[int]) -> AsyncIterator[str]:
    """The path of a private socket, which sends the streams to whoever connects."""
    loop = asyncio.get_running_loop()
    # Not in TMPDIR, which may be longer than a socket's path can be.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder, socket.socket(socket.AF_UNIX) as listener:

        def send() -> None:
            with listener.accept()[0] as connection:
                for stream in streams:
                    socket.send_fds(connection, [b"."], [stream])

        address = os.path.join(folder, "streams")
        listener.bind(address)
        listener.listen()
        loop.add_reader(listener, send)
        try:
            yield address
        finally:
            loop.remove_reader(listener)
