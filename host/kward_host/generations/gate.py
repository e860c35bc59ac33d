"""Lets each event see one whole, started generation, even while a reload swaps them."""

from __future__ import annotations

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar

from kward_host.base.errors import HostError, UsageError
from kward_host.base.limits import HOST_DEPTH
from kward_host.base.process.forks import refuse_in_a_fork
from kward_host.base.tasks.concurrency import now
from kward_host.generations.generation import Generation

_held: ContextVar[Lease | None] = ContextVar("held", default=None)


class Lease:
    """While this is entered, its generation stays."""

    __slots__ = ("_token", "depth", "gate")

    def __init__(self, gate: Gate, depth: int) -> None:
        self.gate: Gate | None = gate
        self.depth = depth

    def __enter__(self) -> Generation:
        assert self.gate
        self.gate.holders += 1
        self._token = _held.set(self)
        return self.gate.generation

    def __exit__(self, *_error: object) -> None:
        gate, self.gate = self.gate, None
        assert gate
        gate.holders -= 1
        gate.last_call_at = now()
        if gate.swapping and not gate.holders:
            gate.drained.set()
        _held.reset(self._token)


class Gate:
    """Holds the generation that serves. Calls pass through it, and wait while a reload swaps generations."""

    def __init__(self, generation: Generation, bring_back_files: Callable[[], Awaitable[None]]) -> None:
        self.generation = generation
        self.holders = 0
        self.swapping: asyncio.Event | None = None
        self.drained = asyncio.Event()
        self.closed = False
        self.last_call_at = 0.0
        self._pid = os.getpid()
        self._bring_back_files = bring_back_files

    @property
    def depth(self) -> int:
        """How many of this host's hooks the caller is inside."""
        outer = _held.get()
        return outer.depth if outer and outer.gate is self else 0

    async def lease(self) -> Lease:
        refuse_in_a_fork(self._pid)
        depth = self.depth
        if depth:  # A swap waits for the outer event, so the inner one cannot wait for the swap.
            if depth >= HOST_DEPTH:
                raise UsageError(f"Hooks have emitted events from within hooks {depth} deep. Break the cycle.")
            return Lease(self, depth + 1)
        if self.generation.left_out and self.generation.files_due_back():
            await self._bring_back_files()
        while self.swapping:
            await self.swapping.wait()
        if self.closed:
            raise HostError("The host is closed. Use its sessions inside `async with Host() as host:`.")
        return Lease(self, 1)

    @asynccontextmanager
    async def exclusive(self, patience: float | None = None) -> AsyncIterator[None]:
        """Make new calls wait, and let running hooks finish."""
        self.swapping = done = asyncio.Event()
        try:
            if self.holders:
                self.drained.clear()
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.drained.wait(), patience)
            with Lease(self, 1):  # So that `on_start` and its kin may emit.
                yield
        finally:
            self.swapping = None
            done.set()
