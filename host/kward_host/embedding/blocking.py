"""`Host` for programs that have no event loop."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any, Generic, Self, TypedDict, TypeVar, Unpack

import anyio
from anyio.from_thread import BlockingPortal

from kward_host.base.errors import Diagnostic, HostError
from kward_host.base.process.forks import refuse_in_a_fork
from kward_host.generations.changes import Changes
from kward_host.generations.sources import LoadMode
from kward_host.host import Folder, Host
from kward_host.pipeline.frontend import Frontend
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.outcome import Outcome
from kward_host.pipeline.tools.tool_map import ToolMap
from kward_host.plugins.identity import PluginInfo
from kward_host.plugins.python.plugin import Plugin
from kward_host.plugins.records import Action, Command, Result, Tool
from kward_host.plugins.status import Status
from kward_host.session import Session

T = TypeVar("T")


class HostOptions(TypedDict, total=False):
    """The arguments of `Host`, for those that pass them on."""

    on_diagnostic: Callable[[Diagnostic], object] | None
    plugins: Iterable[Plugin]
    plugin_dirs: Iterable[Folder]
    config: Mapping[str, Any] | None
    events: Mapping[str, Mapping[str, Any]] | None
    watch: bool
    home: Folder | None
    workspace: Folder | None
    mode: LoadMode


class _Same(Generic[T]):
    """The attribute of the same name on the twin."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        value: T = self if instance is None else getattr(instance._twin, self._name)  # type: ignore[assignment]
        return value

    def __set__(self, instance: Any, value: T) -> None:
        setattr(instance._twin, self._name, value)


class BlockingHost:
    """Takes the arguments of `Host`, and runs it on a loop in a thread of its own. Any thread may call it."""

    plugins = _Same[Sequence[PluginInfo]]()
    commands = _Same[Mapping[str, Command]]()
    tools = _Same[Mapping[str, Tool]]()
    actions = _Same[Mapping[str, Action]]()

    def __init__(self, **options: Unpack[HostOptions]) -> None:
        self._twin = Host(**options)
        self._portal: BlockingPortal | None = None

    def __enter__(self) -> Self:
        """It is not anyio's `start_blocking_portal`, whose clean-up would hang a forked child as that exits."""
        made: Future[BlockingPortal] = Future()
        self._thread = Thread(target=anyio.run, args=(_keep_a_portal, made), name="kward-host", daemon=True)
        self._thread.start()
        self._portal, self._pid = made.result(), os.getpid()
        self._opened = self._portal.wrap_async_context_manager(self._twin)
        try:
            self._opened.__enter__()
        except BaseException:
            self._stop(self._portal)
            raise
        return self

    def __exit__(self, *_error: object) -> None:
        portal = self._portal
        if portal and os.getpid() == self._pid:  # A fork leaves it to its parent.
            self._portal = None
            try:
                self._opened.__exit__(None, None, None)
            finally:
                self._stop(portal)

    def session(self, workspace: Folder | None = None, *, env: Mapping[str, str] | None = None) -> BlockingSession:
        return BlockingSession(self._call, self._call(self._twin.session, workspace, env=env))

    def reload(self) -> Changes:
        changes: Changes = self._call(self._twin.reload)
        return changes

    def _stop(self, portal: BlockingPortal) -> None:
        self._portal = None
        portal.call(portal.stop, True)
        self._thread.join()

    def _call(self, function: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
        if self._portal is None:
            raise HostError("The host is not open. Use it inside `with BlockingHost() as host:`.")
        refuse_in_a_fork(self._pid)
        running: Any = self._portal.start_task_soon(partial(function, *arguments, **options))
        try:
            return running.result()
        finally:
            running.cancel()  # Ctrl-C cancels the call.


async def _keep_a_portal(made: Future[BlockingPortal]) -> None:
    async with BlockingPortal() as portal:
        made.set_result(portal)
        await portal.sleep_until_stopped()


class BlockingSession:
    """`Session`, without `await`. A `Frontend` keeps its `async` methods, which run on the host's loop."""

    workspace = _Same[Path]()
    frontend = _Same[Frontend]()
    id = _Same[str | None]()
    name = _Same[str | None]()
    path = _Same[str | None]()
    messages = _Same[Sequence[Mapping[str, Any]]]()
    tool_map = _Same[ToolMap]()

    def __init__(self, call: Callable[..., Any], twin: Session) -> None:
        self._portal_call = call
        self._twin = twin

    @property
    def hooks(self) -> Sequence[Hook]:
        hooks: Sequence[Hook] = self._portal_call(lambda: self._twin.hooks)
        return hooks

    def emit(self, name: str, payload: Mapping[str, Any] | None = None, **context: Any) -> Outcome:
        return self._await(self._twin.emit, name, payload, **context)

    def check_tool(self, name: str, args: Mapping[str, Any], **options: Any) -> Outcome:
        return self._await(self._twin.check_tool, name, args, **options)

    def after_tool(
        self, name: str, args: Mapping[str, Any], result: str = "", *, error: str | None = None, **options: Any
    ) -> Outcome:
        return self._await(self._twin.after_tool, name, args, result, error=error, **options)

    def call_tool(self, name: str, args: Mapping[str, Any] | None = None) -> str:
        return self._await(self._twin.call_tool, name, args)

    def run_command(
        self, name: str, args: str | Mapping[str, Any] = "", *, on_turn: Callable[[str], object] | None = None
    ) -> Result | None:
        """`on_turn` is a plain function, called in the caller's thread."""
        requests: list[str] = []

        async def keep(system: str) -> None:
            requests.append(system)

        result = self._await(self._twin.run_command, name, args, on_turn=keep if on_turn else None)
        if on_turn and requests:
            on_turn(requests[0])
        return result

    def run_action(self, id: str, args: Mapping[str, Any] | None = None) -> Result:
        return self._await(self._twin.run_action, id, args)

    def prompt_context(self) -> str | None:
        return self._await(self._twin.prompt_context)

    def status(self, *, width: int | None = None) -> Status:
        return self._await(self._twin.status, width=width)

    def publish(self, type: str, payload: Mapping[str, Any] | None = None) -> None:
        self._await(self._twin.publish, type, payload)

    def trust(self) -> None:
        self._await(self._twin.trust)

    def untrust(self) -> None:
        self._await(self._twin.untrust)

    def _await(self, function: Callable[..., Awaitable[T]], /, *arguments: Any, **options: Any) -> T:
        value: T = self._portal_call(function, *arguments, **options)
        return value
