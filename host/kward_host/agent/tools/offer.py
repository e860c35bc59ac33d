"""A tool as a model is offered it, whether it is a plugin's, an MCP server's or built in."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from kward_host.backends.mcp import McpError, McpServer, McpTool
from kward_host.base.errors import Diagnostic
from kward_host.session import Session, behind, run_plugin_tool


@dataclass(frozen=True)
class AgentTool:
    name: str
    description: str
    schema: Mapping[str, Any]
    source: str
    run: Callable[[Mapping[str, Any]], Awaitable[str]]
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
    generation, _ = await behind(session)
    return [
        AgentTool(name, tool.description, tool.schema, "plugin", partial(run_plugin_tool, session, name))
        for name, tool in generation.registry.tools.items()
    ]


async def mcp_tools(session: Session) -> list[AgentTool]:
    """A server that fails is reported and left out."""
    generation, scope = await behind(session)

    async def run(tool: McpTool, arguments: Mapping[str, Any]) -> str:
        text, is_error = await generation.mcp.call(tool.server, scope.root, tool.remote_name, arguments)
        return f"Error: {text}" if is_error else text

    async def of(server: McpServer) -> list[McpTool]:
        try:
            return await generation.mcp.tools(server, scope.root)
        except McpError as error:
            scope.report(Diagnostic(f"{error}\nIts tools are left out."))
            return []

    return [
        AgentTool(
            tool.name, tool.description, tool.schema, "mcp", partial(run, tool), tool.server.name, tool.remote_name
        )
        for tools in await asyncio.gather(*map(of, generation.mcp_servers.values()))
        for tool in tools
    ]
