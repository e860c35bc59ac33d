"""MCP servers on stdio, for their tools. Each starts on first use, once for each workspace."""

from __future__ import annotations

import asyncio
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from kward_host.base.child import DEPTH_VARIABLE
from kward_host.base.concurrency import Workers, settle
from kward_host.base.config import Document, deadline, is_positive
from kward_host.base.errors import HostError, Report
from kward_host.base.extras import lacking
from kward_host.base.values import thaw, to_text

if TYPE_CHECKING:
    from mcp import Client

_DEFAULT_SECONDS = 10
_NAME_LENGTH = 60
_CLOSE_SECONDS = 5


class McpError(HostError):
    """A server did not start, or did not answer."""


@dataclass(frozen=True)
class McpServer:
    """How to start one server. Equal entries share a running process."""

    name: str
    argv: tuple[str, ...]
    env: tuple[tuple[str, str], ...]
    seconds: float

    @classmethod
    def read(cls, name: str, entry: Any) -> McpServer | None:
        """From an entry of `mcpServers`. None if it is not enabled. Raises ValueError."""
        if isinstance(entry, dict) and to_text(entry.get("enabled")) == "false":
            return None
        if not (isinstance(entry, dict) and isinstance(entry.get("command"), str) and entry["command"]):
            raise ValueError('it needs a "command", since only servers on stdio are supported')
        args, env = entry.get("args") or [], entry.get("env") or {}
        seconds = entry.get("timeout_seconds", _DEFAULT_SECONDS)
        if not (isinstance(args, list) and isinstance(env, dict) and is_positive(seconds)):
            raise ValueError("its args must be a list, its env an object, and its timeout_seconds a number above 0")
        argv = (os.path.expanduser(entry["command"]), *map(to_text, args))
        return cls(name, argv, tuple((key, to_text(value)) for key, value in env.items()), deadline(seconds))


@dataclass(frozen=True)
class McpTool:
    """One tool that a server lists."""

    server: McpServer
    remote_name: str
    description: str
    schema: Mapping[str, Any]

    @property
    def name(self) -> str:
        halves = (self.server.name, self.remote_name)
        return "__".join(re.sub("[^A-Za-z0-9_-]", "_", half)[:_NAME_LENGTH] for half in halves)


def configured_servers(document: Document, report: Report) -> dict[str, McpServer]:
    servers = {}
    for name, entry in document.section("mcpServers").items():
        try:
            server = McpServer.read(name, entry)
            if server:
                servers[name] = server
        except ValueError as error:
            report(document.fault(f"mcpServers.{name} is skipped: {error}.", "mcpServers", name, level="warning"))
    return servers


class McpPool:
    """A host's running servers. They outlive a reload that leaves their entries as they are."""

    def __init__(self, workers: Workers, depth: str) -> None:
        self._workers = workers
        self._depth = depth
        self._running: dict[tuple[McpServer, str], _Connection] = {}

    async def tools(self, server: McpServer, workspace: str) -> list[McpTool]:
        """Raises McpError."""
        return (await self._connected(server, workspace)).tools

    async def call(
        self, server: McpServer, workspace: str, tool: str, arguments: Mapping[str, Any], seconds: float | None = None
    ) -> tuple[str, bool]:
        """The result's text, and whether the tool calls it an error. Raises McpError."""
        from_server = await self._connected(server, workspace)
        from mcp import ConnectionClosedError

        try:
            async with asyncio.timeout(seconds or server.seconds):
                result = await from_server.client.call_tool(tool, thaw(arguments))
        except Exception as error:
            if isinstance(error, ConnectionClosedError):
                from_server.stop.set()  # So that the next call starts it again.
            raise McpError(
                f"The MCP server {server.name} failed: {_describe(error, seconds or server.seconds)}"
            ) from None
        texts = [part.text if part.type == "text" else f"[{part.type}]" for part in result.content]
        if not texts and result.structured_content is not None:
            texts = [json.dumps(result.structured_content, ensure_ascii=False)]
        return to_text("\n".join(texts)), result.is_error

    async def close(self) -> None:
        for connection in self._running.values():
            connection.stop.set()
            if not connection.ready.done():
                connection.task.cancel()
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_SECONDS):
                for connection in self._running.values():
                    await connection.task.ended.wait()

    async def _connected(self, server: McpServer, workspace: str) -> _Connection:
        advice = lacking("mcp")
        if advice:
            raise McpError(advice)
        connection = self._running.get((server, workspace))
        if connection is None or connection.stop.is_set():
            connection = self._running[server, workspace] = _Connection(server, workspace, self._depth, self._workers)
        failure = await asyncio.shield(connection.ready)
        if failure:
            raise McpError(f"The MCP server {server.name} did not start: {failure}")
        return connection


class _Connection:
    """It has a task of its own, since the SDK must be left in the task that entered it."""

    client: Client
    tools: list[McpTool]

    def __init__(self, server: McpServer, workspace: str, depth: str, workers: Workers) -> None:
        self.ready: asyncio.Future[str | None] = workers.loop.create_future()  # Why it is not, if it is not.
        self.stop = asyncio.Event()
        self.task = workers.background.start(self._serve(server, workspace, depth, workers), f"running {server.name}")

    async def _serve(self, server: McpServer, workspace: str, depth: str, workers: Workers) -> None:
        try:
            sdk = await workers.in_thread(lambda: import_module("mcp"))
            env = {**os.environ, **dict(server.env), DEPTH_VARIABLE: depth}
            program = sdk.StdioServerParameters(command=server.argv[0], args=server.argv[1:], env=env, cwd=workspace)
            with open(2, "w", closefd=False) as stderr:
                async with (
                    asyncio.timeout(server.seconds) as starting,
                    sdk.Client(sdk.stdio_client(program, stderr)) as self.client,
                ):
                    self.tools = await self._list(server)
                    starting.reschedule(None)
                    settle(self.ready, None)
                    await self.stop.wait()
        except Exception as error:
            settle(self.ready, _describe(error, server.seconds))
        finally:
            self.stop.set()
            settle(self.ready, "the host is closing")

    async def _list(self, server: McpServer) -> list[McpTool]:
        page = await self.client.list_tools()
        found = list(page.tools)
        while page.next_cursor:
            page = await self.client.list_tools(cursor=page.next_cursor)
            found += page.tools
        return [McpTool(server, tool.name, tool.description or "", tool.input_schema) for tool in found]


def _describe(error: BaseException, seconds: float) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    return f"no answer within {seconds:g}s" if isinstance(error, TimeoutError) else str(error) or type(error).__name__
