"""`ctx.run_action`: one plugin calls an action of another, in either language."""

from __future__ import annotations

from typing import Any

from kward_host.base.errors import Failure, HostError
from kward_host.base.limits import ACTION_DEPTH
from kward_host.base.tasks.concurrency import now
from kward_host.base.values import thaw
from kward_host.plugins import operations
from kward_host.plugins.calls.call import Call
from kward_host.plugins.registry import Registry

_TOO_DEEP = f"Actions have called each other more than {ACTION_DEPTH} deep. Break the cycle:"


class ActionCalls:
    """Runs actions from one generation's own registry, so a call neither waits for a reload nor sees one."""

    def __init__(self, registry: Registry) -> None:
        self._registry = registry

    async def __call__(self, caller: Call, action_id: str, args: object) -> dict[str, Any]:
        """The action has the time that its caller has left. Raises HostError."""
        action = operations.find(self._registry.actions, action_id, "action")
        chain = (*caller.outer_actions, action_id)
        if len(chain) > ACTION_DEPTH:
            raise HostError(f"{_TOO_DEEP} {' -> '.join(_last_round(chain))}")
        seconds = None if caller.deadline is None else max(round(caller.deadline() - now(), 3), 0.001)
        try:
            result = await operations.run_action(action, args, Call(caller.scope, outer_actions=chain), seconds)
        except Failure as failure:
            if failure.quote.startswith(_TOO_DEEP):  # Said once, and not wrapped again by each action on the way out.
                raise HostError(failure.quote) from None
            raise
        return {"message": result.message, "data": thaw(result.data)}


def _last_round(chain: tuple[str, ...]) -> tuple[str, ...]:
    """From the last earlier call of the final action, or all of the chain if there was none."""
    earlier = [index for index, action_id in enumerate(chain[:-1]) if action_id == chain[-1]]
    return chain[earlier[-1] :] if earlier else chain
