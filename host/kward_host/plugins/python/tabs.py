"""The drivers of Python tabs, and their `host`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from kward_host.base.clock import timestamp
from kward_host.base.values import freeze, thaw
from kward_host.plugins.calls.call import Call
from kward_host.plugins.identity import TabScope
from kward_host.plugins.python.context import text_of
from kward_host.plugins.python.function import Caller
from kward_host.plugins.python.host import PluginHost
from kward_host.plugins.python.model_client import ModelClient
from kward_host.plugins.services.host import Environment

_METHODS = ("messages", "submit", "descriptor", "supports_steering", "assistant_label", "transcript_page")
_DESCRIBED = ("messages", "descriptor", "supports_steering", "assistant_label", "slash_command_entries")


class TabHost(PluginHost):
    """A plugin's host for one open tab, with storage and resources of its own."""

    def __init__(self, tab: TabScope, environment: Environment) -> None:
        super().__init__(tab.plugin, environment, tab)
        self.plugin_id = tab.plugin.id
        self.type_id = tab.type_id
        self.scope_key = tab.scope_key
        self.workspace_root = Path(tab.workspace)
        self.capabilities = tab.capabilities
        self.surface = tab.surface
        self.client = ModelClient(environment)


@dataclass(frozen=True)
class SteeringEvent:
    """A line that the user typed during a driver's turn."""

    input: str
    created_at: str


class Steering:
    """How a driver hears what the user types while it works."""

    def __init__(self) -> None:
        self._listeners: list[Callable[[SteeringEvent], object]] = []

    def on_submit(self, listener: Callable[[SteeringEvent], object]) -> Callable[[], None]:
        """Returns a function that ends the listening."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)


@dataclass
class _Tab:
    host: TabHost
    driver: Any = None
    steering: Steering | None = None


class Tabs:
    """The drivers that are open in one generation, by key."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._open: dict[str, _Tab] = {}

    async def perform(
        self, factory: Callable[..., Any], request: Mapping[str, Any], call: Call | None, run: Caller
    ) -> Any:
        if call is None:
            return await self._close(self._open.pop(request["key"], None), run)
        if isinstance(call.part, TabScope):
            tab = self._open[request["key"]] = _Tab(TabHost(call.part, self._environment))
            tab.host._activate()
            tab.driver = await run(factory, tab.host, thaw(request["descriptor"]))
            return await run(lambda: [name for name in _METHODS if hasattr(tab.driver, name)])
        tab, text = self._open[request["key"]], request.get("input")
        match request["op"]:
            case "describe":
                return await run(lambda: freeze({name: _read(tab.driver, name) for name in _DESCRIBED}))
            case "command":
                handles = hasattr(tab.driver, "handles_command") and await run(tab.driver.handles_command, text)
                return text_of(await run(tab.driver.handle_command, text)) if handles else None
            case "page":
                return freeze(
                    await run(partial(tab.driver.transcript_page, limit=request["limit"], before=request["before"]))
                )
            case "steer":
                listeners = list(tab.steering._listeners) if tab.steering else []
                for listener in listeners:
                    await run(listener, SteeringEvent(str(text), timestamp()))
                return bool(listeners)
        tab.steering = Steering() if request["steering"] else None
        try:
            return await _submit(tab, request, call, run)
        finally:
            tab.steering = None

    async def _close(self, tab: _Tab | None, run: Caller) -> None:
        if tab:
            try:
                close = getattr(tab.driver, "close", None) or getattr(tab.driver, "shutdown", None)
                if close:
                    await run(close)
            finally:
                await run(tab.host._stop)


def _read(driver: Any, name: str) -> Any:
    """A Python driver may have an attribute where a Ruby one has a method."""
    value = getattr(driver, name, None)
    return value() if callable(value) else value


async def _submit(tab: _Tab, request: Mapping[str, Any], call: Call, run: Caller) -> str | None:
    method, cancellation = tab.driver.submit, call.cancellation
    offered = {"display_input": request["display_input"], "cancellation": cancellation, "steering": tab.steering}
    offered |= {"context": {"actor": request["actor"]}} if request["actor"] else {}
    taken = inspect.signature(method).parameters
    takes_any = any(parameter.kind is parameter.VAR_KEYWORD for parameter in taken.values())
    start = partial(method, request["input"], **{name: offered[name] for name in offered if takes_any or name in taken})

    def emit(event: Any) -> None:
        assert cancellation
        cancellation.raise_if_cancelled()
        fields = {"type": "assistant_delta", "delta": event} if isinstance(event, str) else dict(freeze(event))
        call.scope.workers.soon(call.event, fields.pop("type"), fields)

    def drain() -> Any:
        events = start()
        try:
            while True:
                emit(next(events))
        except StopIteration as end:
            return end.value
        finally:
            events.close()

    async def drain_on_loop() -> None:
        async for event in start():
            emit(event)

    if inspect.isasyncgenfunction(method):
        answer = await run(drain_on_loop)
    else:
        answer = await run(drain if inspect.isgeneratorfunction(method) else start)
    return text_of(answer) if isinstance(answer, str) else None
