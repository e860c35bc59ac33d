"""Plugins' chats that another program drives."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from typing import Any

from kward_host.agent.prompt import Prompt
from kward_host.base.errors import UsageError
from kward_host.base.files import short_digest
from kward_host.base.values import to_list
from kward_host.frontends.shared.remote import inputs, shapes
from kward_host.frontends.shared.remote.turns import Json, Notify, RemoteTurn, TurnQueue, present
from kward_host.generations.generation import Generation
from kward_host.plugins.extensions.tabs import Tab, new_descriptor
from kward_host.plugins.identity import TabScope
from kward_host.plugins.operations import find
from kward_host.plugins.records import Extension
from kward_host.plugins.services.host import Environment, Services
from kward_host.session import Session

_ID_DIGITS = 16


def chat_types(generation: Generation, surface: str) -> dict[str, Extension]:
    """Those that are open to `rpc` or to `transport`, by id."""
    declared = generation.registry.extensions["tab_type"].values()
    return {each.options["id"]: each for each in declared if each.options[surface]}


def describe_type(declared: Extension) -> Json:
    options = declared.options
    facts = present(id=options["id"], name=declared.name, title=options["title"], singleton=options["singleton"])
    facts |= present(transport=options["transport"] or None)
    if options["capabilities"]:
        facts |= {"apiVersion": 1, "capabilities": shapes.camel(options["capabilities"])}
    return facts


def chat_id(declared: Extension, scope_key: str) -> str:
    type_id: str = declared.options["id"]
    return type_id if declared.options["singleton"] == "global" else f"{type_id}:{short_digest(scope_key)[:_ID_DIGITS]}"


async def scope_for(declared: Extension, environment: Environment, key: str, kwards_key: str | None = None) -> str:
    """The scope of a chat that is asked for under `key`. What it stored before, here or in Kward, is never left behind.

    Kward gives a global chat with a declared contract the scope "global", however it was reached.
    """

    async def has_values(scope_key: str) -> bool:
        tab = TabScope(declared.handler.plugin, declared.options["id"], scope_key, "", None, "shared")
        storage = Services(tab.plugin, environment, tab).storage
        return not await environment.workers.in_thread(lambda: storage.is_empty)

    if declared.options["singleton"] == "global" and declared.options["capabilities"]:
        return key if await has_values(key) else "global"
    return kwards_key if kwards_key and await has_values(kwards_key) and not await has_values(key) else key


class RemoteChat:
    """It outlives its driver, which a reload closes."""

    def __init__(
        self, session: Session, declared: Extension, surface: str, descriptor: Mapping[str, Any], notify: Notify
    ) -> None:
        self.id = chat_id(declared, descriptor["scope_key"])
        self.type = declared
        self.subscribed = False
        self.queue = TurnQueue({"chatId": self.id}, self._tell, session.workers.background)
        self._session = session
        self._surface = surface
        self._descriptor: Mapping[str, Any] = new_descriptor(declared) | dict(descriptor)
        self._notify = notify
        self._tab: Tab | None = None
        self._building = asyncio.Lock()

    def describe(self) -> Json:
        return describe_type(self.type) | {"id": self.id, "subscribed": self.subscribed}

    async def tab(self) -> Tab:
        async with self._building:
            if not (self._tab and self._tab.is_open):
                generation = await self._session.started_generation()
                self.type = find(chat_types(generation, self._surface), self.type.options["id"], "chat")
                surface = "shared" if self.type.options["rpc"] and self.type.options["transport"] else self._surface
                descriptor = self._tab.descriptor if self._tab else self._descriptor
                self._tab = await self._session.open_tab(self.type, descriptor, surface)
            return self._tab

    async def transcript(self, limit: int | None = None, before: Any = None) -> Json:
        tab = await self.tab()
        if limit and tab.pages:
            page = await tab.page(limit, before)
        else:
            await tab.refresh()
            page = {"messages": tab.messages}
        facts = {"messages": shapes.messages(to_list(page.get("messages"))), "hasMore": page.get("has_more") is True}
        return {"chat": self.describe(), **facts, **present(nextBefore=page.get("next_before"))}

    async def start_turn(self, text: str, attachments: Any, actor: Any = None) -> RemoteTurn:
        prompt = Prompt(text, inputs.images(attachments))
        if prompt.images and not (await self.tab()).takes_images:
            raise UsageError(f"Plugin chat {self.id} takes no attachments")

        async def work(turn: RemoteTurn) -> None:
            def on_event(kind: str, payload: Mapping[str, Any]) -> None:
                event = shapes.chat_event(kind, payload)
                if event:
                    turn.add(*event)

            tab = await self.tab()
            await tab.submit(prompt.content, text, on_event, actor)
            if tab.is_open:
                await tab.refresh()

        return self.queue.start(work)

    def _tell(self, event: Json) -> None:
        if self.subscribed:
            self._notify("pluginChat/event", event)
