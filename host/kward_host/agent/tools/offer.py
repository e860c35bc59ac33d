"""A tool as a model is offered it, whether it is a plugin's, an MCP server's or built in."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from kward_host.backends.mcp import McpError, McpServer, McpTool
from kward_host.base.errors import Diagnostic
from kward_host.base.files import short_digest
from kward_host.pipeline.tools.tool_result import ToolResult
from kward_host.session import Session

# OpenAI takes 64 characters, and Gemini wants a letter or an underscore first.
_PORTABLE_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_-]{0,63}")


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
    kward_name: str | None = None  # What hooks call it, if a model cannot be offered that name.

    @property
    def metadata(self) -> dict[str, str]:
        if self.server_name is None or self.remote_name is None:
            return {"source": self.source, "displayName": self.name}
        names = {"serverName": self.server_name, "remoteName": self.remote_name}
        renamed = {"kwardName": self.kward_name} if self.kward_name else {}
        return {"source": self.source, "displayName": ".".join(names.values()), **names, **renamed}

    def listed(self) -> dict[str, Any]:
        function = {"name": self.name, "description": self.description, "parameters": self.schema}
        return {"type": "function", "function": function, "metadata": self.metadata}


async def plugin_tools(session: Session) -> list[AgentTool]:
    generation = await session.started_generation()
    return [
        AgentTool(name, tool.description, tool.schema, "plugin", partial(session.run_tool_unchecked, name))
        for name, tool in generation.registry.tools.items()
    ]


async def mcp_tools(session: Session, taken: Collection[str]) -> list[AgentTool]:
    """Each under a name that is not `taken`. A server that fails is reported and left out."""
    generation = await session.started_generation()
    pool, root = session.mcp_pool, str(session.workspace)

    async def run(tool: McpTool, arguments: Mapping[str, Any]) -> ToolResult:
        result = await pool.call(tool.server, root, tool.remote_name, arguments)
        return ToolResult.failed(result.text) if result.is_error else ToolResult(result.text)

    async def tools_of(server: McpServer) -> list[McpTool]:
        try:
            return await pool.tools(server, root)
        except McpError as error:
            session.report(Diagnostic(f"{error}\nIts tools are left out."))
            return []

    listed = await asyncio.gather(*map(tools_of, generation.mcp_servers().values()))
    tools = [tool for its_tools in listed for tool in its_tools]
    return [
        AgentTool(
            name=name,
            description=tool.description,
            schema=tool.schema,
            source="mcp",
            run=partial(run, tool),
            server_name=tool.server.name,
            remote_name=tool.remote_name,
            kward_name=None if name == tool.name else tool.name,
        )
        for tool, name in zip(tools, _names_for_a_model(tools, taken), strict=True)
    ]


def _names_for_a_model(tools: Sequence[McpTool], taken: Collection[str]) -> list[str]:
    """Kward's name for each tool where that is free and every provider takes it, and else one with a digest."""
    names: list[str] = []
    used = set(taken)
    for tool in tools:
        name = tool.name
        if name in used or not _PORTABLE_NAME.fullmatch(name):
            digest = short_digest(f"{tool.server.name}\0{tool.remote_name}")[:8]
            server, remote = tool.name_halves
            lead = "" if _PORTABLE_NAME.match(server) else "_"
            name = f"{lead}{server[:16]}__{remote[:36]}_{digest}"
        names.append(name)
        used.add(name)
    return names
