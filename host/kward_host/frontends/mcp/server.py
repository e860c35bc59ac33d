"""`kward-host mcp`: plugin tools for any agent, each call through the hooks."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Sequence
from typing import Any

import anyio
import mcp_types as types
from mcp.server.lowlevel import NotificationOptions, Server
from mcp.server.stdio import stdio_server
from mcp.server.subscriptions import InMemorySubscriptionBus, ListenHandler, ToolsListChanged

from kward_host import __version__
from kward_host.base.errors import Diagnostic, HostError, Report
from kward_host.base.tasks.concurrency import Workers
from kward_host.base.values import thaw
from kward_host.generations.sources import UNATTENDED
from kward_host.host import Host
from kward_host.pipeline.frontend import Frontend
from kward_host.pipeline.tools.tool_result import ToolResult
from kward_host.session import check_and_call_tool


class _Log(Frontend):
    """Nobody can be asked here, so an ask is refused."""

    name = "mcp"

    async def say(self, text: str) -> None:
        print(text, file=sys.stderr)


class _Tools:
    """Lists and calls plugins' tools for one client. It lives as long as the server."""

    def __init__(self, host: Host, workspace: str) -> None:
        self.session = host.session(workspace)
        self.session.frontend = _Log()
        self.bus = InMemorySubscriptionBus()
        self._host = host
        self._client: Any = None

    async def list(self, context: Any, _params: object) -> types.ListToolsResult:
        self._client = context.session
        await self._host.catch_up()
        return types.ListToolsResult(tools=[*self._offered()])

    async def call(self, _context: object, params: types.CallToolRequestParams) -> types.CallToolResult:
        try:
            await self._host.catch_up()
            result = await check_and_call_tool(self.session, params.name, params.arguments or {})
        except HostError as error:
            result = ToolResult(str(error), "failed")
        return types.CallToolResult(content=[types.TextContent(text=result.text)], is_error=result.status != "done")

    async def announce_changes(self, news: asyncio.Event) -> None:
        known = self._offered()
        while await news.wait():
            news.clear()
            before, known = known, self._offered()
            if known != before:
                await self.bus.publish(ToolsListChanged())  # Newer clients subscribe, and older ones are just told.
                if self._client:
                    await self._client.send_tool_list_changed()

    def _offered(self) -> Sequence[types.Tool]:
        return [
            types.Tool(name=name, description=tool.description, input_schema=thaw(tool.schema))
            for name, tool in self._host.tools.items()
        ]


class _Input(anyio.AsyncFile[str]):
    """The library's own read cannot be cancelled, so a server that had to end would wait for the client's next line."""

    def __init__(self, fd: int, workers: Workers) -> None:
        # It is never closed: a thread may be blocked in a read of it when the program ends.
        super().__init__(open(fd, encoding="utf-8", errors="replace", closefd=False))  # noqa: SIM115
        self._workers = workers

    async def readline(self) -> str:
        return await self._workers.in_thread(self.wrapped.readline)


async def serve(source: int, sink: int, folders: Sequence[str], workspace: str, report: Report) -> None:
    news = asyncio.Event()

    def on_diagnostic(diagnostic: Diagnostic) -> None:
        report(diagnostic)
        news.set()  # Every reload is reported.

    host = Host(on_diagnostic=on_diagnostic, plugin_dirs=folders, workspace=workspace, watch=True, mode=UNATTENDED)
    async with host:
        tools = _Tools(host, workspace)
        server = Server(
            "kward-host",
            version=__version__,
            instructions=await tools.session.prompt_context(),
            on_list_tools=tools.list,
            on_call_tool=tools.call,
            on_subscriptions_listen=ListenHandler(tools.bus),
        )
        workers = host.workers
        workers.background.start(tools.announce_changes(news), "announcing new tools")
        options = server.create_initialization_options(NotificationOptions(tools_changed=True))
        output = await anyio.open_file(sink, "w", encoding="utf-8", newline="\n")
        async with output, stdio_server(_Input(source, workers), output) as (reader, writer):
            await server.run(reader, writer, options)
