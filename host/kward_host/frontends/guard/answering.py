"""One workspace's host, opened on first need, and the answers that it gives to agents' events."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Mapping
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from kward_host.base.errors import UsageError
from kward_host.base.home import workspace_at
from kward_host.base.values import to_text
from kward_host.foreign.clients import CLIENTS, Client
from kward_host.frontends.shared.guarding.conversations import Conversations, is_ours, safely
from kward_host.generations.sources import UNATTENDED
from kward_host.host import Host
from kward_host.pipeline.envelope import sendable
from kward_host.pipeline.origin import Origin
from kward_host.session import Session


class Answerer:
    def __init__(self, workspace: Path, stack: AsyncExitStack) -> None:
        """The host closes with `stack`."""
        self.host: Host | None = None
        self._workspace = workspace
        self._stack = stack
        self._opening = asyncio.Lock()
        self._conversations = Conversations()

    async def answer(self, client: str, event: str, data: bytes, env: Mapping[str, str], seconds: float) -> bytes:
        """`event` is the name from the command line, if it gave one."""
        return await safely(self._answer(CLIENTS[client], event, data, env), client, event, data, seconds)

    async def _answer(self, client: Client, given: str, data: bytes, env: Mapping[str, str]) -> Any:
        event = _parse(data)
        name = to_text(event.get("hook_event_name")) or given
        if not name:
            raise UsageError("the event has no hook_event_name.")
        if not is_ours(client, name, given):
            return {}
        host = await self._ready()
        # This process has the variables of whoever started it, so command hooks get only the caller's.
        origin = Origin(env={name: to_text(value) for name, value in env.items()}, inherits_env=False, native=event)
        session = Session(host.internals, host.internals.keeper.workspace_hooks(workspace_at(self._workspace)), origin)
        return await self._conversations.answer(client, name, event, session)

    async def _ready(self) -> Host:
        """A load that failed is tried again each time, so that mending the file is enough."""
        async with self._opening:
            if self.host is None:
                self.host = await self._stack.enter_async_context(
                    Host(on_diagnostic=self._conversations.untold.append, watch=True, mode=UNATTENDED)
                )
                return self.host
        await self.host.internals.keeper.catch_up()
        return self.host


def _parse(data: bytes) -> Mapping[str, Any]:
    try:
        event = json.loads(data.decode("utf-8-sig", errors="replace"))
    except (ValueError, RecursionError):
        raise UsageError("the event on stdin is not whole JSON.") from None
    return sendable(event, "The event")
