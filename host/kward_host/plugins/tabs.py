"""One open plugin tab, in either language: its driver's life, and Kward's chat contract."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from kward_host.base.errors import Failure, UsageError
from kward_host.base.limits import STOP_CALLBACK_SECONDS, STOP_TASKS_SECONDS
from kward_host.base.values import to_list, to_text
from kward_host.pipeline.scope import Scope
from kward_host.plugins import operations
from kward_host.plugins.call import Call, new_key
from kward_host.plugins.cancellation import Cancellation
from kward_host.plugins.records import Extension
from kward_host.plugins.registry import Registry
from kward_host.plugins.services import TabScope

_REQUIRED = ("messages", "submit", "descriptor", "supports_steering", "assistant_label")
_LOST = {"lost": True}

# Hears each event of a turn, by its name as a transcript event.
OnEvent = Callable[[str, Mapping[str, Any]], None]


def new_descriptor(tab_type: Extension) -> dict[str, Any]:
    from uuid import uuid4

    options = tab_type.options
    scope_key = "global" if options["singleton"] == "global" else str(uuid4())
    return {"kind": "plugin", "plugin_tab_type": options["id"], "label": options["title"], "scope_key": scope_key}


class Tab:
    """It belongs to one generation, which closes it on stopping. `descriptor` is enough to build it again."""

    def __init__(
        self, tab_type: Extension, descriptor: Mapping[str, Any], registry: Registry, scope: Scope, seconds: float
    ) -> None:
        self.type = tab_type
        self.descriptor = descriptor
        self.messages: list[Any] = []
        self.commands: list[Any] = []
        self.assistant_label = "Plugin"
        self.steering = False
        self.is_open = False
        self._declared: Mapping[str, Any] | None = tab_type.options["capabilities"]
        self._registry = registry
        self._scope = scope
        self._seconds = seconds
        self._key = new_key()
        self._turn: Call | None = None

    @property
    def takes_images(self) -> bool:
        return self._declared is None or "image" in self._declared["attachments"]

    async def open(self) -> None:
        """Raises HostError, and then leaves nothing running."""
        self.is_open = True
        self._registry.closers.append(self.close)
        scope_key = to_text(self.descriptor.get("scope_key")) or "global"
        own = TabScope(self.type.handler.plugin, self.type.options["id"], scope_key, self._scope.root, self._declared)
        try:
            methods = await self._ask("open", Call(self._scope, tab=own), self._seconds, descriptor=self.descriptor)
            needed = ("submit",) if self._declared is None else _REQUIRED
            if missing := [name for name in needed if name not in methods]:
                raise UsageError(f"Plugin chat driver is missing required methods: {', '.join(missing)}")
            await self.refresh()
            if self._declared and self._declared["steering"] != self.steering:
                raise UsageError("Plugin chat steering capability does not match driver.supports_steering?")
            if self._declared and self._declared["transcript_paging"] and "transcript_page" not in methods:
                raise UsageError("Plugin chat declares transcript paging but driver does not implement transcript_page")
        except BaseException:
            await self.close()
            raise

    async def refresh(self) -> None:
        """Read again what the driver says of itself."""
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

    async def submit(self, content: Any, shown: str, on_event: OnEvent) -> str | None:
        self._turn = Call(self._scope, Cancellation(), on_event=on_event)
        try:
            answer: str | None = await self._ask(
                "submit", self._turn, None, input=content, display_input=shown, steering=self.steering
            )
        finally:
            self._turn = None
        return answer

    async def steer(self, text: str) -> bool:
        """Whether a running turn took the text."""
        return bool(
            self._turn and self.steering and await self._ask("steer", Call(self._scope), self._seconds, input=text)
        )

    async def close(self) -> None:
        if not self.is_open:
            return
        self.is_open = False
        self._registry.closers.remove(self.close)
        handler = self.type.handler
        try:
            seconds = min(self._seconds, STOP_CALLBACK_SECONDS) + STOP_TASKS_SECONDS
            await handler({"op": "close", "key": self._key}, None, seconds)
        except Failure as failure:
            self._scope.report(
                failure.diagnostic(f"Kward plugin tab {self.type.name} close error", handler.plugin.path)
            )

    async def _ask(self, op: str, call: Call, seconds: float | None, **fields: Any) -> Any:
        request, label = {"op": op, "key": self._key, **fields}, f"Plugin tab {self.type.name}"
        reply = await operations.run(self.type.handler, request, call, label, seconds)
        if reply == _LOST:  # Its process was replaced, and nothing of this request ran.
            await self.close()
            await self.open()
            reply = await operations.run(self.type.handler, request, call, label, seconds)
        return reply
