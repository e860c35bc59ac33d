"""Build the handlers that hook entries of every dialect name."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from kward_host.backends.mcp import McpPool
from kward_host.backends.models import Models
from kward_host.base.process.child import for_system
from kward_host.dialects.fields import Fields, headers_in, object_in, optional_text_in, text_in, url_in
from kward_host.handlers.command import CommandHook
from kward_host.handlers.http import Connections, HttpHook
from kward_host.handlers.mcp import McpHook, Servers
from kward_host.handlers.model import Consult, ModelHook
from kward_host.handlers.runners import AsyncHooks
from kward_host.pipeline.catalog import Catalog


@dataclass(frozen=True)
class HandlerFactory:
    """Each method builds a handler from an entry's fields, and raises ValueError."""

    catalog: Catalog
    connections: Connections
    async_hooks: AsyncHooks
    depth: str
    models: Models
    consult: Consult
    pool: McpPool
    servers: Servers
    folder: str | None = None  # Where commands run, if that is not the workspace.

    def command_hook(
        self, argv: Iterable[str], env: Mapping[str, str], seconds: float, *, confined: bool = False
    ) -> CommandHook:
        return CommandHook(tuple(map(for_system, argv)), env, seconds, self.depth, confined, self.folder)

    def http_hook(self, fields: Fields, seconds: float, secrets: set[str]) -> HttpHook:
        url, headers = url_in(fields), headers_in(fields)
        secrets.update(headers.values(), (value.rpartition(" ")[2] for value in headers.values()))
        return HttpHook(url, {key: value.strip() for key, value in headers.items()}, seconds, self.connections)

    def model_hook(
        self, kind: str, fields: Fields, seconds: float, replies: str, *, allows_fence: bool = True
    ) -> ModelHook:
        prompt, model = text_in(fields, "prompt"), optional_text_in(fields, "model")
        consult = self.consult if kind == "agent" else None
        return ModelHook(prompt, model, replies, seconds, self.models, consult, allows_fence)

    def mcp_hook(self, fields: Fields, seconds: float, servers: Servers | None = None) -> McpHook:
        server, tool, given = text_in(fields, "server"), text_in(fields, "tool"), object_in(fields, "input")
        return McpHook(server, tool, given, seconds, self.pool, servers or self.servers)
