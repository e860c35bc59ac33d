"""MCP servers on stdio, for their tools. Each starts on first use, once for each workspace."""

from __future__ import annotations

import asyncio
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from kward_host.backends.mcp_connection import Connection, Program
from kward_host.backends.mcp_connection import McpError as McpError
from kward_host.backends.mcp_results import McpResult
from kward_host.base.config import (
    Document,
    Seconds,
    Switch,
    Text,
    Variables,
    deadline,
    is_positive,
    keys_of,
    unread_keys,
)
from kward_host.base.errors import Report
from kward_host.base.extras import lacking
from kward_host.base.process.child import DEPTH_VARIABLE
from kward_host.base.tasks.concurrency import Workers
from kward_host.base.values import thaw, to_text

_NAME_LENGTH = 60
_CLOSE_SECONDS = 5


@dataclass
class ServerKeys:
    """An entry of `mcpServers`, as it should be written. `McpServer.read` forgives more, as Kward does."""

    command: Text | None = None
    args: tuple[Any, ...] = ()
    env: Variables | None = None
    timeout_seconds: Seconds = 10
    enabled: Switch = True
    type: str | None = None
    description: str | None = None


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
        seconds = entry.get("timeout_seconds", ServerKeys.timeout_seconds)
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
        """Kward's name for it, which hooks match. Two tools may have the same one."""
        return "__".join(half[:_NAME_LENGTH] for half in self.name_halves)

    @property
    def name_halves(self) -> list[str]:
        """The server's name and the tool's own, with an underscore for each character that a name cannot have."""
        return [re.sub("[^A-Za-z0-9_-]", "_", half) for half in (self.server.name, self.remote_name)]


def configured_servers(document: Document, report: Report) -> dict[str, McpServer]:
    """The enabled servers of the document's `mcpServers`."""
    servers = {}
    for name, entry in document.section("mcpServers").items():
        try:
            server = McpServer.read(name, entry)
        except ValueError as error:
            report(document.fault(f"mcpServers.{name} is skipped: {error}.", "mcpServers", name, level="warning"))
            continue
        if server is None:
            continue
        servers[name] = server
        for key, hint in unread_keys(entry, keys_of(ServerKeys)).items():
            unread = f"mcpServers.{name} has the key {key}, which is not read.{hint}"
            report(document.fault(unread, "mcpServers", name, key, level="warning"))
    return servers


class McpPool:
    """A host's running servers. They outlive a reload that leaves their entries as they are."""

    def __init__(self, workers: Workers, depth: str) -> None:
        self._workers = workers
        self._depth = depth
        self._running: dict[tuple[McpServer, str], Connection] = {}  # By server and workspace.
        self.changes = 0  # How often a server has said that its list of tools has changed.

    async def tools(self, server: McpServer, workspace: str) -> list[McpTool]:
        """Listed again if the server has said that they changed. Raises McpError."""
        async with self._connection(server, workspace).asking(server.seconds) as connection:
            listed = await connection.current_tools()
        return [McpTool(server, tool.name, tool.description or "", tool.input_schema) for tool in listed]

    async def call(
        self, server: McpServer, workspace: str, tool: str, arguments: Mapping[str, Any], seconds: float | None = None
    ) -> McpResult:
        """Raises McpError."""
        async with self._connection(server, workspace).asking(seconds or server.seconds) as connection:
            return McpResult.of(await connection.client.call_tool(tool, thaw(arguments)))

    async def close(self) -> None:
        connections = list(self._running.values())
        for connection in connections:
            connection.close()
        with suppress(TimeoutError):
            async with asyncio.timeout(_CLOSE_SECONDS):
                for connection in connections:
                    await connection.task.ended.wait()

    def _connection(self, server: McpServer, workspace: str) -> Connection:
        advice = lacking("mcp")
        if advice:
            raise McpError(advice)
        connection = self._running.get((server, workspace))
        if connection is None or connection.is_closed:
            env = {**os.environ, **dict(server.env), DEPTH_VARIABLE: self._depth}
            program = Program(server.name, server.argv, env, workspace, server.seconds)
            connection = self._running[server, workspace] = Connection(program, self._workers, self._count_change)
        return connection

    def _count_change(self) -> None:
        self.changes += 1
