"""`Plugin`: Kward's plugin API, as decorators."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack, overload

from kward_host.base.errors import UsageError
from kward_host.base.values import EMPTY

if TYPE_CHECKING:
    from kward_host.events import EventName, Match
    from kward_host.pipeline.catalog import FailurePolicy
    from kward_host.plugins.python.handler_types import (
        CanvasFunction,
        HookOfAnUnknownEventOrSelector,
        LifecycleFunction,
        Observer,
        Operation,
        PromptFunction,
        StatusFunction,
        TabFactory,
        ToolFunction,
        TransportFactory,
    )
    from kward_host.plugins.python.hook_types import HookDecorator
    from kward_host.plugins.python.host import PluginHost
    from kward_host.plugins.status import Priority

F = TypeVar("F", bound=Callable[..., Any])
KnownName = TypeVar("KnownName", bound="EventName")

# Set while a plugin file loads. It hears of each new Plugin, with the name of the module that made it.
on_creation: ContextVar[Callable[[Plugin, str], None] | None] = ContextVar("on_creation", default=None)
# Set while a handler runs, so that one Plugin given to two hosts sees the right one in each.
running_hosts: ContextVar[Mapping[Plugin, PluginHost] | None] = ContextVar("running_hosts", default=None)


@dataclass(frozen=True)
class Declaration:
    """One use of a `Plugin`'s decorators, not yet checked."""

    kind: str
    fields: dict[str, Any]
    function: Callable[..., Any] | None  # None: the decorator was made and never applied.
    path: str
    line: int


class _HookOptions(TypedDict, total=False):
    id: str | None
    description: str
    order: int
    failure_policy: FailurePolicy | None
    recheck: bool
    timeout_seconds: float | None


class Plugin:
    """Give `id`, `version` and `api` together, or none of them. Handlers may be plain or `async`."""

    def __init__(self, *, id: str | None = None, version: str | None = None, api: int | str | None = None) -> None:
        caller = sys._getframe(1)
        self.id = id
        self._identity = [id, version, api]
        self._path: str = caller.f_code.co_filename
        self._declarations: list[Declaration] = []
        self._host: PluginHost | None = None
        self._on_late: list[Callable[[Declaration], None]] = []  # One for each host that has loaded this plugin.
        listener = on_creation.get()
        if listener:
            listener(self, caller.f_globals.get("__name__", ""))

    @property
    def host(self) -> PluginHost:
        """Config, storage, secrets, a logger and background work."""
        host = (running_hosts.get() or {}).get(self) or self._host
        if host is None:
            raise UsageError("plugin.host needs a plugin with an id, a version and api=1, which a Host has loaded.")
        return host

    @overload
    def hook(
        self, event: KnownName, *, match: Match | None = None, **options: Unpack[_HookOptions]
    ) -> HookDecorator[KnownName]: ...

    @overload
    def hook(
        self, event: str, *, match: Mapping[str, Any] | None = None, **options: Unpack[_HookOptions]
    ) -> Callable[[HookOfAnUnknownEventOrSelector], HookOfAnUnknownEventOrSelector]: ...

    def hook(
        self,
        event: str,
        *,
        id: str | None = None,
        description: str = "",
        order: int = 100,
        match: Mapping[str, Any] | None = None,
        failure_policy: FailurePolicy | None = None,
        recheck: bool = False,
        timeout_seconds: float | None = None,
    ) -> Callable[[Any], Any]:
        """`(event, ctx)`: return nothing to allow, or a decision such as `ctx.deny(...)`."""
        return self._decorator("hook", locals())

    def command(
        self,
        name: str,
        *,
        description: str = "",
        argument_hint: str = "",
        schema: Mapping[str, Any] | type | None = None,
        positionals: Sequence[str] = (),
    ) -> Callable[[Operation], Operation]:
        """`(args, ctx)`: `args` is text, or with a schema the checked values. A pydantic model may be the schema."""
        return self._decorator("command", locals())

    def action(
        self, name: str, *, description: str, schema: Mapping[str, Any] | type = EMPTY
    ) -> Callable[[Operation], Operation]:
        """`(args, ctx)`: an operation for programs, named `<plugin id>/<name>`."""
        return self._decorator("action", locals())

    def tool(
        self, name: str, *, description: str, schema: Mapping[str, Any] | type = EMPTY
    ) -> Callable[[ToolFunction], ToolFunction]:
        """`(args, ctx)`: return text for the model."""
        return self._decorator("tool", locals())

    def status(
        self, name: str, *, order: int = 100, priority: Priority = "normal"
    ) -> Callable[[StatusFunction], StatusFunction]:
        """`(ctx)`: return text, a mapping with `text` and `tooltip`, or None."""
        return self._decorator("status", locals())

    def footer(self, function: StatusFunction) -> StatusFunction:
        """`(ctx)`: a status that needs no identity."""
        return self._decorator("footer", {})(function)

    def prompt_context(self, function: PromptFunction) -> PromptFunction:
        """`(ctx)`: return text for the system prompt, or None."""
        return self._decorator("prompt_context", {})(function)

    def on_transcript_event(self, function: Observer) -> Observer:
        """`(event, ctx)`: `event` has `type` and `payload`."""
        return self._decorator("on_transcript_event", {})(function)

    def on_start(self, function: LifecycleFunction) -> LifecycleFunction:
        """`(host)`: the plugin has become active."""
        return self._decorator("on_start", {})(function)

    def on_reload(self, function: LifecycleFunction) -> LifecycleFunction:
        """`(host)`: a reload is about to replace the plugin."""
        return self._decorator("on_reload", {})(function)

    def on_shutdown(self, function: LifecycleFunction) -> LifecycleFunction:
        """`(host)`: the host is closing."""
        return self._decorator("on_shutdown", {})(function)

    def interactive_command(
        self, name: str, *, rows: int, fps: float = 30, description: str = "", argument_hint: str = ""
    ) -> Callable[[CanvasFunction], CanvasFunction]:
        """`(ui, ctx)`: a command that draws on a canvas."""
        return self._decorator("interactive_command", locals())

    def tab_type(
        self,
        name: str,
        *,
        id: str,
        title: str | None = None,
        singleton: str | None = None,
        rpc: bool = False,
        transport: bool = False,
        local: bool = True,
        transcript_events: bool = False,
        api: int | None = None,
        capabilities: Mapping[str, Any] | None = None,
    ) -> Callable[[TabFactory], TabFactory]:
        """`(host, descriptor)`: return the driver of a chat tab."""
        return self._decorator("tab_type", locals())

    def transport(
        self,
        name: str,
        *,
        id: str,
        capabilities: Mapping[str, Any] | None = None,
        execution_profile: Mapping[str, Any] | None = None,
    ) -> Callable[[TransportFactory], TransportFactory]:
        """`(host, config)`: return the adapter of an outside messaging system."""
        return self._decorator("transport", locals())

    def startup_option(self, name: str, *, description: str = "") -> Callable[[LifecycleFunction], LifecycleFunction]:
        """`(host)`: a mode of the process, chosen by the flag `name`."""
        return self._decorator("startup_option", locals())

    def _decorator(self, kind: str, arguments: dict[str, Any]) -> Callable[[F], F]:
        caller = sys._getframe(2)
        fields = {key: value for key, value in arguments.items() if key != "self"}
        if callable(fields.get("event", fields.get("name"))):
            raise TypeError(f'@plugin.{kind} needs a name, as in @plugin.{kind}("name")')
        unapplied = Declaration(kind, fields, None, caller.f_code.co_filename, caller.f_lineno)
        self._declarations.append(unapplied)

        def apply(function: F) -> F:
            self._declarations[:] = [each for each in self._declarations if each is not unapplied]
            self._declarations.append(Declaration(kind, fields, function, unapplied.path, unapplied.line))
            for listener in self._on_late:
                listener(unapplied)
            return function

        return apply
