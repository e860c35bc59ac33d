"""What the loaders of every dialect build hooks with, and what they give back."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from kward_host.backends.mcp import McpPool
from kward_host.backends.models import Models
from kward_host.base.errors import Diagnostic
from kward_host.dialects.fields import Fields, headers_in, object_in, optional_text_in, text_in, url_in
from kward_host.handlers.http import Connections, HttpHook
from kward_host.handlers.mcp import McpHook, Servers
from kward_host.handlers.model import Consult, ModelHook
from kward_host.handlers.runners import Background
from kward_host.pipeline.catalog import Catalog
from kward_host.pipeline.hook import Hook


@dataclass
class HookFile:
    hooks: list[Hook] = field(default_factory=list)
    positions: Counter[str] = field(default_factory=Counter)  # How many entries each event has, disabled ones too.
    broken: dict[str, list[Diagnostic]] = field(default_factory=dict)  # By event.
    advice: list[Diagnostic] = field(default_factory=list)  # For `doctor` alone.


@dataclass(frozen=True)
class HandlerFactory:
    """Each method builds a handler from an entry's fields, and raises ValueError."""

    catalog: Catalog
    connections: Connections
    background: Background
    depth: str
    models: Models
    consult: Consult
    pool: McpPool
    servers: Servers

    def http_hook(self, fields: Fields, seconds: float, secrets: set[str]) -> HttpHook:
        url, headers = url_in(fields), headers_in(fields)
        secrets.update(headers.values(), (value.rpartition(" ")[2] for value in headers.values()))
        return HttpHook(url, {key: value.strip() for key, value in headers.items()}, seconds, self.connections)

    def model_hook(self, kind: str, fields: Fields, seconds: float, replies: str) -> ModelHook:
        prompt, model = text_in(fields, "prompt"), optional_text_in(fields, "model")
        consult = self.consult if kind == "agent" else None
        return ModelHook(prompt, model, replies, seconds, self.models, consult)

    def mcp_hook(self, fields: Fields, seconds: float, servers: Servers | None = None) -> McpHook:
        server, tool, given = text_in(fields, "server"), text_in(fields, "tool"), object_in(fields, "input")
        return McpHook(server, tool, given, seconds, self.pool, servers or self.servers)


def secrets_in(env: Mapping[str, str]) -> list[str]:
    return [value for key, value in env.items() if re.search("(?i)token|secret|key|auth|passw|cred", key)]
