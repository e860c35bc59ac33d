"""An object that a plugin's factory made and that lives in its runtime: a tab's driver, or a transport's adapter."""

from __future__ import annotations

from typing import Any

from kward_host.base.errors import Failure
from kward_host.base.limits import STOP_CALLBACK_SECONDS, STOP_TASKS_SECONDS
from kward_host.pipeline.scope import Scope
from kward_host.plugins import operations
from kward_host.plugins.calls.call import Call, new_key
from kward_host.plugins.records import Extension
from kward_host.plugins.registry import Registry

_LOST = {"lost": True}


class Instance:
    """An open tab or a running transport. It belongs to one generation, which closes it when it stops."""

    noun: str

    def __init__(self, declared: Extension, registry: Registry, scope: Scope, seconds: float) -> None:
        self.type = declared
        self.is_open = False
        self._registry = registry
        self._scope = scope
        self._seconds = seconds
        self._key = new_key()

    async def open(self) -> None:
        """Raises HostError, and then leaves nothing running."""
        self.is_open = True
        self._registry.closers.append(self.close)
        try:
            await self._build()
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        if not self.is_open:
            return
        self.is_open = False
        self._registry.closers.remove(self.close)
        handler = self.type.handler
        try:
            await handler({"op": "close", "key": self._key}, None, self._stop_seconds + STOP_TASKS_SECONDS)
        except Failure as failure:
            lead = f"Kward plugin {self.noun} {self.type.name} close error"
            self._scope.report(failure.diagnostic(lead, handler.plugin.path))

    @property
    def _stop_seconds(self) -> float:
        return min(self._seconds, STOP_CALLBACK_SECONDS)

    async def _build(self) -> None:
        raise NotImplementedError

    async def _ask(self, op: str, call: Call, seconds: float | None, **fields: Any) -> Any:
        request, label = {"op": op, "key": self._key, **fields}, f"Plugin {self.noun} {self.type.name}"
        reply = await operations.run(self.type.handler, request, call, label, seconds)
        if reply == _LOST:  # Its process was replaced, and nothing of this request ran.
            await self.close()
            await self.open()
            reply = await operations.run(self.type.handler, request, call, label, seconds)
        return reply
