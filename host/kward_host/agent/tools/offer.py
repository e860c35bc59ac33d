"""A tool as a model is offered it, whether it is a plugin's, an MCP server's or built in."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from kward_host.backends.mcp import McpError, McpServer, McpTool
from kward_host.base.errors import Diagnostic
from kward_host.pipeline.tool_result import ToolResult
from kward_host.session import Session


@dataclass(frozen=True)
class AgentTool:
    """One tool on offer for one turn. `run` does its work with no check."""

    name: str
    description: str
    schema: Mapping[str, Any]
    source: str
    run: Callable[[Mapping[str, Any]], Awaitable[ToolResult]]
    server_name: str | None = None
    remote_name: str | None = None

    @property
    def metadata(self) -> dict[str, str]:
        if self.server_name is None or self.remote_name is None:
            return {"source": self.source, "displayName": self.name}
        names = {"serverName": self.server_name, "remoteName": self.remote_name}
        return {"source": self.source, "displayName": ".".join(names.values()), **names}

    def listed(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": function, "metadata": self.metadata}


async def plugin_tools(session: Session) -> list[AgentTool]:
    generation = await session.internals.started_generation()
    return [
        AgentTool(name, tool.description, tool.schema, "plugin", partial(session.internals.run_plugin_tool, name))
        for name, tool in generation.registry.tools.items()
    ]


async def mcp_tools(session: Session) -> list[AgentTool]:
    """A server that fails is reported and left out."""
    generation = await session.internals.started_generation()
    pool, root = session.internals.resources.mcp, str(session.workspace)

    async def run(tool: McpTool, arguments: Mapping[str, Any]) -> ToolResult:
        text, is_error = await pool.call(tool.server, root, tool.remote_name, arguments)
        return ToolResult.failed(text) if is_error else ToolResult(text)

    async def tools_of(server: McpServer) -> list[McpTool]:
        try:
            return await pool.tools(server, root)
        except McpError as error:
            session.internals.report(Diagnostic(f"{error}\nIts tools are left out."))
            return []

    return [
        AgentTool(
            tool.name, tool.description, tool.schema, "mcp", partial(run, tool), tool.server.name, tool.remote_name
        )
        for tools in await asyncio.gather(*map(tools_of, generation.mcp_servers().values()))
        for tool in tools
    ]
