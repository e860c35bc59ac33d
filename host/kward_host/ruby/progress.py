"""The scratch file in which the shim notes which hook of each call is running. It outlives the shim."""

from __future__ import annotations

import asyncio
import os
import struct
from typing import NamedTuple

from kward_host.base.limits import RUBY_CALLS

_SLOT = struct.Struct("<dQQ")  # Start time, index, call id: the order in which the shim writes them.


class Note(NamedTuple):
    """Which hook of a batch is running, and since when."""

    started: float
    position: int


class Progress:
    """One process's scratch file, with a slot for each call that is under way."""

    def __init__(self) -> None:
        self.fd = _scratch_file()
        os.ftruncate(self.fd, _SLOT.size * RUBY_CALLS)
        self.free = list(range(0, _SLOT.size * RUBY_CALLS, _SLOT.size))  # Offsets.
        self._room = asyncio.Event()

    async def wait_for_room(self) -> None:
        self._room.clear()
        await self._room.wait()

    def release(self, slot: int) -> None:
        if not self.free:
            self._room.set()
        self.free.append(slot)

    def read(self, slot: int, call_id: int) -> Note | None:
        """None if no hook of this call has begun."""
        started, position, noted_id = _SLOT.unpack(os.pread(self.fd, _SLOT.size, slot))
        return Note(started, position) if noted_id == call_id else None

    def close(self) -> None:
        os.close(self.fd)


def _scratch_file() -> int:
    in_memory = getattr(os, "memfd_create", None)
    if in_memory:
        return int(in_memory("kward-host progress"))
    import tempfile

    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
