"""One open plugin tab, in either language: its driver's life, and Kward's chat contract."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kward_host.backends.model_types import OnEvent
from kward_host.base.errors import HostError, UsageError
from kward_host.base.values import freeze, to_list, to_text
from kward_host.pipeline.frontend import Frontend
from kward_host.pipeline.scope import Scope
from kward_host.plugins import operations
from kward_host.plugins.calls.call import Call
from kward_host.plugins.calls.cancellation import Cancellation
from kward_host.plugins.extensions.instances import Instance
from kward_host.plugins.identity import TabScope
from kward_host.plugins.records import Extension
from kward_host.plugins.registry import Registry

_REQUIRED = ("messages", "submit", "descriptor", "supports_steering", "assistant_label")
_NOT_FOR_OBSERVERS = ("tool_update", "steering_applied")


def new_descriptor(tab_type: Extension) -> dict[str, Any]:
    from uuid import uuid4

    options = tab_type.options
    scope_key = "global" if options["singleton"] == "global" else str(uuid4())
    return {"kind": "plugin", "plugin_tab_type": options["id"], "label": options["title"], "scope_key": scope_key}


@dataclass
class _ChatAsSession:
    """What observers see while they hear a tab's events: its messages, and no workspace session."""

    frontend: Frontend
    messages: Sequence[Mapping[str, Any]]
    id: str | None = None
    name: str | None = None
    path: str | None = None


class Tab(Instance):
    """`descriptor` is enough to build it again. `surface` is local, rpc, transport or shared."""

    noun = "tab"

    def __init__(
        self,
        tab_type: Extension,
        descriptor: Mapping[str, Any],
        surface: str,
        registry: Registry,
        scope: Scope,
        seconds: float,
    ) -> None:
        super().__init__(tab_type, registry, scope, seconds)
        self.descriptor = descriptor
        self.messages: list[Any] = []
        self.commands: list[Any] = []
        self.assistant_label = "Plugin"
        self.steering = False
        self.pages = False
        self._surface = surface
        self._declared: Mapping[str, Any] | None = tab_type.options["capabilities"]
        self._turn: Call | None = None

    @property
    def takes_images(self) -> bool:
        return self._declared is None or "image" in self._declared["attachments"]

    @property
    def expects_parts(self) -> bool:
        """Kward's console sends only text, so a local Ruby driver that declares nothing may rely on getting text."""
        options, language = self.type.options, self.type.handler.plugin.language
        return language != "ruby" or self._declared is not None or options["rpc"] or options["transport"]

    async def _build(self) -> None:
        scope_key = to_text(self.descriptor.get("scope_key")) or "global"
        plugin, type_id = self.type.handler.plugin, self.type.options["id"]
        own = TabScope(plugin, type_id, scope_key, self._scope.root, self._declared, self._surface)
        methods = await self._ask("open", Call(self._scope, part=own), self._seconds, descriptor=self.descriptor)
        needed = ("submit",) if self._declared is None else _REQUIRED
        missing = [name for name in needed if name not in methods]
        if missing:
            raise UsageError(f"Plugin chat driver is missing required methods: {', '.join(missing)}")
        await self.refresh()
        if self._declared and self._declared["steering"] != self.steering:
            raise UsageError("Plugin chat steering capability does not match driver.supports_steering?")
        self.pages = self._declared["transcript_paging"] if self._declared else "transcript_page" in methods
        if self.pages and "transcript_page" not in methods:
            raise UsageError("Plugin chat declares transcript paging but driver does not implement transcript_page")

    async def refresh(self) -> None:
        """Read the driver's descriptor, messages, commands and label again."""
        about = await self._ask("describe", Call(self._scope), self._seconds)
        ours = {key: self.descriptor.get(key) for key in ("kind", "plugin_tab_type", "label", "scope_key")}
        self.descriptor = about["descriptor"] | ours if isinstance(about["descriptor"], dict) else self.descriptor
        self.messages = [message for message in to_list(about["messages"]) if isinstance(message, dict)]
        self.commands = [entry for entry in to_list(about["slash_command_entries"]) if isinstance(entry, dict)]
        self.assistant_label = to_text(about["assistant_label"]) or "Plugin"
        self.steering = about["supports_steering"] is True

    async def command(self, text: str) -> str | None:
        """The reply, or None if the driver does not handle this."""
        reply: str | None = await self._ask("command", Call(self._scope), None, input=text)
        return reply

    async def page(self, limit: int, before: Any) -> Mapping[str, Any]:
        page = await self._ask("page", Call(self._scope), self._seconds, limit=limit, before=before)
        if not isinstance(page, dict):
            raise HostError(
                f"Plugin tab {self.type.name}: transcript_page must give messages, has_more and next_before."
            )
        return page

    async def submit(self, content: Any, shown: str, on_event: OnEvent, actor: Any = None) -> str | None:
        """Only the console can steer, and only a transport has an `actor`."""
        events = asyncio.Queue[Mapping[str, Any] | None]()
        observing = asyncio.create_task(self._tell_observers(events))

        def hear(kind: str, payload: Mapping[str, Any]) -> None:
            on_event(kind, payload)
            if self.type.options["transcript_events"] and kind not in _NOT_FOR_OBSERVERS:
                events.put_nowait({"type": kind, "payload": freeze(payload)})

        self._turn = Call(self._scope, Cancellation(), on_event=hear)
        fields = {"input": content, "display_input": shown, "steering": self.steering and self._surface == "local"}
        try:
            answer: str | None = await self._ask("submit", self._turn, None, **fields, actor=actor)
            events.put_nowait(None)
            await observing
        finally:
            self._turn = None
            observing.cancel()
        return answer

    async def steer(self, text: str) -> bool:
        """Whether a running turn took the text."""
        return bool(
            self._turn and self.steering and await self._ask("steer", Call(self._scope), self._seconds, input=text)
        )

    async def _tell_observers(self, events: asyncio.Queue[Mapping[str, Any] | None]) -> None:
        own = self._scope
        scope = Scope(
            _ChatAsSession(own.session.frontend, self.messages), own.root, own.origin, own.workers, own.report
        )
        while event := await events.get():
            await operations.publish(self._registry, scope, self._seconds, event)
        await scope.flush()
