"""One running transport, in either language."""

from __future__ import annotations

from typing import Any

from kward_host.base.errors import Failure, UsageError
from kward_host.pipeline.scope import Scope
from kward_host.plugins.calls.call import Call
from kward_host.plugins.extensions.instances import Instance
from kward_host.plugins.identity import TransportScope
from kward_host.plugins.records import Extension
from kward_host.plugins.registry import Registry

STOP_SECONDS = 90  # An adapter may wait for its long poll. Kward's Telegram example waits for up to 60 seconds.


class Transport(Instance):
    """Opening starts its adapter, and closing stops it."""

    noun = "transport"

    def __init__(
        self, declared: Extension, own: TransportScope, registry: Registry, scope: Scope, seconds: float
    ) -> None:
        super().__init__(declared, registry, scope, seconds)
        self._own = own

    async def keep_alive(self) -> None:
        """Start it again if its process was replaced."""
        try:
            await self._ask("ping", Call(self._scope), self._seconds)
        except Failure:  # The process died during the first ping.
            await self._ask("ping", Call(self._scope), self._seconds)

    async def health(self) -> Any:
        """What the adapter's `health` returns, or None if it has none. As in Kward, an error becomes a state."""
        try:
            reply = await self._ask("health", Call(self._scope), self._seconds)
        except Failure as failure:
            return {"state": "error", "message": failure.quote or failure.cause}
        return reply and reply["health"]

    @property
    def _stop_seconds(self) -> float:
        return STOP_SECONDS

    async def _build(self) -> None:
        await self._own.gateway("begin", {})
        methods = await self._ask("open", Call(self._scope, part=self._own), self._seconds)
        if not {"start", "stop"} <= set(methods):
            raise UsageError(f"Transport {self._own.transport_id} must implement start and stop")
        await self._ask("start", Call(self._scope), None)
