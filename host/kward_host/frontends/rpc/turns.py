"""The methods on turns, which sessions and plugin chats have alike."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Iterable

from kward_host.base.errors import HostError
from kward_host.frontends.rpc.protocol import Method, Params
from kward_host.frontends.shared.remote.turns import Json, RemoteTurn, TurnQueue


def turn_methods(
    queues: Callable[[], Iterable[TurnQueue]],
    queue_named: Callable[[Params], Awaitable[TurnQueue | None]],
    unknown: Callable[[str], HostError],
) -> dict[str, Method]:
    def find(params: Params) -> RemoteTurn:
        turn_id = params.text("turnId")
        turn = next((queue.turns[turn_id] for queue in queues() if turn_id in queue.turns), None)
        if turn:
            return turn
        raise unknown(turn_id)

    async def cancel(params: Params) -> Json:
        turn = find(params)
        turn.cancel()
        return turn.describe()

    async def status(params: Params) -> Json:
        return find(params).describe()

    async def events(params: Params) -> Json:
        return {"turn": find(params).describe(), "events": find(params).events(params.number("afterSequence"))}

    async def listed(params: Params, *, only_active: bool = False) -> Json:
        queue = await queue_named(params)
        chosen = [queue] if queue else queues()
        turns = (turn for each in chosen for turn in each.turns.values())
        return {"turns": [turn.describe() for turn in turns if turn.is_active or not only_active]}

    methods: dict[str, Method] = {"cancel": cancel, "status": status, "events": events, "list": listed}
    methods["listActive"] = lambda params: listed(params, only_active=True)
    return {f"turns/{name}": method for name, method in methods.items()}
