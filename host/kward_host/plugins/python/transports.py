"""The adapters of Python transports, and their `host`. What reaches a session is awaited in `async` code."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

from kward_host.base.values import freeze, thaw
from kward_host.plugins.calls.call import Call
from kward_host.plugins.identity import TransportScope
from kward_host.plugins.python.function import Caller, is_async
from kward_host.plugins.python.host import PluginHost
from kward_host.plugins.services.host import Environment

Fields = Mapping[str, Any]
Listener = Callable[[SimpleNamespace], Any]


class TransportHost(PluginHost):
    """A plugin's host for one running transport, with its way to sessions and chats."""

    def __init__(self, own: TransportScope, environment: Environment) -> None:
        super().__init__(own.plugin, environment, own)
        self.transport_id = own.transport_id
        self.sessions = SimpleNamespace(resolve=partial(self._resolve, "resolve_session"))
        self.plugin_chats = SimpleNamespace(resolve=partial(self._resolve, "resolve_chat"))
        self.interactions = SimpleNamespace(subscribe=self._subscribe)
        self._gateway = own.gateway

    def _ask(self, method: str, build: Callable[[Any], Any] = thaw, **fields: Any) -> Any:
        async def ask() -> Any:
            return build(await self._gateway(method, given))

        given = freeze(fields)
        return self._workers.awaited_or_waited(ask())

    def _resolve(self, method: str, *, conversation: str, actor: Fields | None = None, **fields: Any) -> Any:
        key = {"transport_id": self.transport_id, "external_id": conversation}
        return self._ask(method, lambda about: Target(self, about, actor), conversation=key, actor=actor, **fields)

    def _subscribe(self, listener: Listener) -> Any:
        def follow(key: str) -> None:
            self._follow(lambda _: self._gateway("next_interactions", {"subscription": key}), listener)

        return self._ask("subscribe_interactions", follow)

    def _follow(self, more: Callable[[Any], Any], listener: Listener) -> None:
        """Pass the listener each item that `more` returns, until it returns none. `more` takes the last item."""

        async def follow() -> None:
            item = None
            while items := await more(item):
                for item in items:
                    tell = partial(listener, SimpleNamespace(**thaw(item)))
                    try:
                        await (tell() if is_async(listener) else self._workers.in_thread(tell))
                    except Exception as error:
                        self._report_error("subscriber failed", error)

        self.background(follow, name="subscriber")


class Target:
    """A session, or a plugin's chat."""

    def __init__(self, host: TransportHost, about: Fields, actor: Fields | None) -> None:
        self.id, self.name = about["id"], about["name"]
        self._host = host
        self._actor = actor

    def start_turn(
        self,
        input: str,
        *,
        attachments: Sequence[Fields] = (),
        options: Fields | None = None,
        streaming_behavior: str | None = None,
    ) -> Any:
        fields = {"attachments": attachments, "options": options, "streaming_behavior": streaming_behavior}
        return self._host._ask(
            "start_turn", partial(Turn, self._host), id=self.id, input=input, actor=self._actor, **fields
        )

    def transcript(self) -> Any:
        return self._host._ask("transcript", id=self.id)

    def answer_interaction(self, *, request_id: str, answer: Any) -> Any:
        return self._host._ask("answer", id=self.id, request_id=request_id, answer=answer)


class Turn:
    """A turn that a transport started."""

    def __init__(self, host: TransportHost, turn_id: str) -> None:
        self.id = turn_id
        self._host = host

    def status(self) -> Any:
        return self._host._ask("status", turn=self.id)

    def cancel(self) -> Any:
        return self._host._ask("cancel", turn=self.id)

    def events(self, after: int = 0) -> Any:
        return self._host._ask(
            "events", lambda found: [SimpleNamespace(**e) for e in thaw(found)], turn=self.id, after=after
        )

    def subscribe(self, listener: Listener, after: int = 0) -> None:
        def more(last: Any) -> Any:
            return self._host._gateway("next_events", {"turn": self.id, "after": last["sequence"] if last else after})

        self._host._follow(more, listener)


class Transports:
    """The adapters that are running in one generation, by key."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._hosts: dict[str, TransportHost] = {}
        self._adapters: dict[str, Any] = {}

    async def perform(self, factory: Callable[..., Any], request: Fields, call: Call | None, run: Caller) -> Any:
        key = request["key"]
        if call and isinstance(call.part, TransportScope):
            host = self._hosts[key] = TransportHost(call.part, self._environment)
            host._activate()
            adapter = self._adapters[key] = await run(factory, host, host.config)
            return await run(lambda: [name for name in ("start", "stop") if hasattr(adapter, name)])
        if request["op"] == "health":
            return {"health": freeze(await run(getattr(self._adapters.get(key), "health", lambda: None)))}
        if request["op"] == "start":
            await run(self._adapters[key].start)
        elif request["op"] == "close" and key in self._hosts:
            try:
                await run(getattr(self._adapters.pop(key, None), "stop", lambda: None))
            finally:
                await run(self._hosts.pop(key)._stop)
        return None
