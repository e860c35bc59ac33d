"""The methods on plugin chats."""

from __future__ import annotations

import asyncio
from functools import partial

from kward_host.base.errors import UsageError
from kward_host.frontends.rpc.protocol import Method, Params
from kward_host.frontends.rpc.turns import turn_methods
from kward_host.frontends.shared.remote.chats import RemoteChat, chat_id, chat_types, describe_type, scope_for
from kward_host.frontends.shared.remote.dialogs import ClientChannel, NotifyingFrontend
from kward_host.frontends.shared.remote.turns import Json, Notify, TurnQueue
from kward_host.host import Host
from kward_host.plugins.operations import find
from kward_host.plugins.records import Extension

_SCOPE_KEY = "owner"


class ChatMethods:
    """The `pluginChats/` methods, and the chats that one client has open."""

    def __init__(self, host: Host, workspace: str, notify: Notify) -> None:
        self._host = host
        self._workspace = workspace
        self._notify = notify
        self._open: dict[str, RemoteChat] = {}

    def methods(self) -> dict[str, Method]:
        def queues() -> list[TurnQueue]:
            return [chat.queue for chat in self._open.values()]

        async def queue_named(params: Params) -> TurnQueue | None:
            return (await self._find(params)).queue if params.get("chatId") else None

        methods: dict[str, Method] = {
            "list": self._list,
            "open": self._open_type,
            "transcript": self._transcript,
            "subscribe": partial(self._subscribe, True),
            "unsubscribe": partial(self._subscribe, False),
            "turns/start": self._start_turn,
            **turn_methods(queues, queue_named, lambda key: UsageError(f"Unknown plugin chat turn: {key}")),
        }
        return {f"pluginChats/{name}": method for name, method in methods.items()}

    async def close(self) -> None:
        await asyncio.gather(*(chat.queue.close() for chat in self._open.values()))

    @property
    def _types(self) -> dict[str, Extension]:
        return chat_types(self._host.generation, "rpc")

    async def _find(self, params: Params) -> RemoteChat:
        types = {chat_id(each, _SCOPE_KEY): each for each in self._types.values()}
        return self._open.get(params.text("chatId")) or await self._opened(find(types, params.text("chatId"), "chat"))

    async def _opened(self, declared: Extension) -> RemoteChat:
        key = chat_id(declared, _SCOPE_KEY)
        if key not in self._open:
            session = self._host.session(self._workspace)
            session.frontend = NotifyingFrontend(ClientChannel("rpc", key, self._notify), holds=False)
            scope_key = await scope_for(declared, session.generation.environment, _SCOPE_KEY)
            chat = RemoteChat(session, declared, "rpc", {"scope_key": scope_key}, self._notify)
            await chat.tab()
            self._open[key] = chat
        return self._open[key]

    async def _list(self, _params: Params) -> Json:
        return {"chats": [describe_type(each) for each in self._types.values()]}

    async def _open_type(self, params: Params) -> Json:
        chat = await self._opened(find(self._types, params.text("typeId"), "chat"))
        described = chat.describe()
        if not (await chat.tab()).pages:
            described["messages"] = (await chat.transcript())["messages"]
        return described

    async def _transcript(self, params: Params) -> Json:
        return await (await self._find(params)).transcript(max(params.number("limit"), 0), params.get("before"))

    async def _subscribe(self, subscribed: bool, params: Params) -> Json:
        chat = await self._find(params)
        chat.subscribed = subscribed
        return {"chat": chat.describe(), "subscribed": subscribed}

    async def _start_turn(self, params: Params) -> Json:
        chat = await self._find(params)
        return (await chat.start_turn(params.text("input"), params.get("attachments"))).describe()
