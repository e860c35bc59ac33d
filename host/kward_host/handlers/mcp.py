"""A hook that is a tool of an MCP server: the event as its arguments, a decision as its result."""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from kward_host.backends.mcp import McpPool, McpServer
from kward_host.backends.mcp_results import McpResult
from kward_host.base.errors import Failure, HostError
from kward_host.base.extras import lacking
from kward_host.base.limits import HOOK_OUTPUT_BYTES, MIB
from kward_host.base.spelling import suggest
from kward_host.handlers.command import why_it_cannot_start
from kward_host.handlers.output import HookOutput, looks_like_a_refusal
from kward_host.pipeline.scope import Scope

Servers = Callable[[], Mapping[str, McpServer]]  # Read on first use. Raises HostError.

_FAILED = "MCP hook failed"


@dataclass(frozen=True)
class McpHook:
    """The server and tool of one hook entry. It lives as long as its generation."""

    server: str
    tool: str
    input: Mapping[str, Any]  # Laid over the event.
    seconds: float
    pool: McpPool
    servers: Servers
    sends_the_event: bool = True  # False: `input` alone is the arguments.

    language = "mcp"

    async def ask(self, given: Mapping[str, Any], scope: Scope) -> HookOutput:
        """Raises Failure."""
        try:
            async with asyncio.timeout(self.seconds):
                result = await self._call(self._find(), given if self.sends_the_event else {}, scope.root)
        except TimeoutError:
            raise Failure(f"{_FAILED}: timed out after {self.seconds:g}s") from None
        except HostError as error:
            raise Failure(_FAILED, str(error)) from None
        if result.is_error:
            raise Failure(_FAILED, result.text[:2000], f"an error of the tool {self.tool}")
        text = _reply_in(result)
        if len(text.encode()) > HOOK_OUTPUT_BYTES:
            raise Failure(f"{_FAILED}: the result is over the limit of {HOOK_OUTPUT_BYTES // MIB} MiB")
        return HookOutput.of(text.encode())

    def why_unusable(self, workspace: str, env: Mapping[str, str]) -> str | None:
        try:
            server = self._find()
        except HostError as error:
            return str(error)
        return lacking("mcp") or why_it_cannot_start(server.argv[0], workspace, dict(server.env))

    def _find(self) -> McpServer:
        servers = self.servers()
        server = servers.get(self.server)
        if server:
            return server
        raise HostError(f"mcpServers has no enabled stdio server {self.server}.{suggest(self.server, servers)}")

    async def _call(self, server: McpServer, given: Mapping[str, Any], root: str) -> McpResult:
        schemas = {tool.remote_name: tool.schema for tool in await self.pool.tools(server, root)}
        schema = schemas.get(self.tool)
        if schema is None:
            raise HostError(f"{self.server} has no tool {self.tool}.{suggest(self.tool, schemas)}")
        if schema.get("additionalProperties") is False:
            given = {key: value for key, value in given.items() if key in schema.get("properties", ())}
        return await self.pool.call(server, root, self.tool, {**given, **self.input}, self.seconds)


def _reply_in(result: McpResult) -> str:
    """The part of a result that is the decision. Beside a JSON object, prose is for people. A refusal goes first."""
    objects = [part for part in result.parts if part.lstrip().startswith("{")]
    refusals = [part for part in objects if looks_like_a_refusal(part)]
    if refusals:
        return refusals[0]
    return objects[0] if objects and not looks_like_a_refusal(result.text) else result.text
