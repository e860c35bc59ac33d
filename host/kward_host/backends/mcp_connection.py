"""One running MCP server on stdio, and the list of its tools."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from kward_host.base.errors import HostError
from kward_host.base.tasks.concurrency import Workers, settle

if TYPE_CHECKING:
    from anyio.abc import TaskStatus
    from mcp import Client
    from mcp_types import Tool


class McpError(HostError):
    """A server did not start, or did not answer."""


@dataclass(frozen=True)
class Program:
    """All that it takes to start one server's process."""

    name: str
    argv: tuple[str, ...]
    env: Mapping[str, str]
    folder: str
    seconds: float  # For the start.


class Connection:
    """Lives as long as the server's process. It has its own task, since the SDK must be left where it was entered."""

    client: Client

    def __init__(self, program: Program, workers: Workers, on_change: Callable[[], None]) -> None:
        self._program = program
        self._on_change = on_change
        self._tools: list[Tool] = []
        self._version = 0  # Of the server's list: each notice of a change adds one.
        self._listed_version: int | None = None
        self._ready: asyncio.Future[str | None] = workers.loop.create_future()  # Why it is not, if it is not.
        self._stop = asyncio.Event()
        self.task = workers.background.start(self._serve(workers), f"running {program.name}")

    @property
    def is_closed(self) -> bool:
        return self._stop.is_set()

    def close(self) -> None:
        self._stop.set()
        if not self._ready.done():
            self.task.cancel()

    @asynccontextmanager
    async def asking(self, seconds: float) -> AsyncIterator[Connection]:
        """Around a request, whose `seconds` count from when the server has started. Raises McpError."""
        try:
            failure = await asyncio.shield(self._ready)
            if failure:
                raise McpError(f"The MCP server {self._program.name} did not start: {failure}")
            async with asyncio.timeout(seconds):
                yield self
        except McpError:
            raise
        except Exception as error:
            from mcp import ConnectionClosedError

            if isinstance(error, ConnectionClosedError):
                self.close()  # So that the next call starts it again.
            raise McpError(f"The MCP server {self._program.name} failed: {_describe(error, seconds)}") from None

    async def current_tools(self) -> list[Tool]:
        version = self._version
        if version != self._listed_version:
            self._tools, self._listed_version = await self._list(), version
        return self._tools

    async def _serve(self, workers: Workers) -> None:
        import anyio  # Like the SDK, it is only for hosts that start a server.

        program = self._program
        try:
            sdk = await workers.in_thread(lambda: import_module("mcp"))
            command, *args = program.argv
            parameters = sdk.StdioServerParameters(command=command, args=args, env=program.env, cwd=program.folder)
            with open(2, "w", closefd=False) as stderr:
                transport = sdk.stdio_client(parameters, stderr)
                async with (
                    asyncio.timeout(program.seconds) as starting,
                    sdk.Client(transport, message_handler=self._hear, cache=None) as self.client,
                    anyio.create_task_group() as listening,
                ):
                    await listening.start(self._subscribe)
                    await self.current_tools()
                    starting.reschedule(None)
                    settle(self._ready, None)
                    await self._stop.wait()
                    listening.cancel_scope.cancel()
        except Exception as error:
            settle(self._ready, _describe(error, program.seconds))
        finally:
            self._stop.set()
            settle(self._ready, "the host is closing")

    async def _hear(self, message: object) -> None:
        if getattr(message, "method", None) == "notifications/tools/list_changed":
            self._version += 1
            self._on_change()

    async def _subscribe(self, task_status: TaskStatus[None]) -> None:
        """From the protocol of 2026-07-28 on, a server tells only those who ask. Its notices reach `_hear` too."""
        import anyio
        from mcp import MCPError
        from mcp.client.subscriptions import ListenNotSupportedError, SubscriptionLost

        offered = self.client.server_capabilities.tools
        async with AsyncExitStack() as stack:
            if offered and offered.list_changed:
                with suppress(ListenNotSupportedError, MCPError, SubscriptionLost):
                    await stack.enter_async_context(self.client.listen(tools_list_changed=True))
            task_status.started()
            await anyio.sleep_forever()

    async def _list(self) -> list[Tool]:
        """An empty cursor is a cursor like any other. Some servers mean the end by it, and repeat or refuse it."""
        from mcp import ConnectionClosedError, MCPError

        found: dict[str, Tool] = {}
        cursors: list[str | None] = [None]
        while True:
            try:
                page = await self.client.list_tools(cursor=cursors[-1])
            except MCPError as error:
                if cursors[-1] != "" or isinstance(error, ConnectionClosedError):
                    raise
                break
            for tool in page.tools:
                found.setdefault(tool.name, tool)
            if page.next_cursor in cursors:
                break
            cursors.append(page.next_cursor)
        return list(found.values())


def _describe(error: BaseException, seconds: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"no answer within {seconds:g}s" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
