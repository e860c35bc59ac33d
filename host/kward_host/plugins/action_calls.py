"""`ctx.run_action`: one plugin calls an action of another, in either language."""

from __future__ import annotations

from typing import Any

from kward_host.base.concurrency import now
from kward_host.base.errors import HostError
from kward_host.base.limits import ACTION_DEPTH
from kward_host.base.values import thaw
from kward_host.plugins import operations
from kward_host.plugins.call import Call
from kward_host.plugins.registry import Registry


class ActionCalls:
    """It goes straight to its own generation's registry, and so neither waits for a reload nor sees one."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    async def __call__(self, caller: Call, action_id: str, args: object) -> dict[str, Any]:
        """The action has the time that its caller has left. Raises HostError."""
        action = operations.find(self._registry.actions, action_id, "action")
        chain = (*caller.outer_actions, action_id)
        if len(chain) > ACTION_DEPTH:
            cycle = " -> ".join(chain[chain.index(action_id) :] if action_id in chain[:-1] else chain)
            raise HostError(f"Actions have called each other more than {ACTION_DEPTH} deep. Break the cycle: {cycle}")
        seconds = None if caller.deadline is None else max(round(caller.deadline() - now(), 3), 0.001)
        result = await operations.run_action(action, args, Call(caller.scope, outer_actions=chain), seconds)
        return {"message": result.message, "data": thaw(result.data)}
