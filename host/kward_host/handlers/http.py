"""A hook that is an HTTP endpoint: the event as a POST, a decision as the reply."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from kward_host.base.errors import Failure
from kward_host.base.limits import HOOK_OUTPUT_BYTES, MIB
from kward_host.base.network import client_options, proxy_for
from kward_host.base.tasks.concurrency import Workers
from kward_host.handlers.output import HookOutput, compact_json
from kward_host.pipeline.scope import Scope

if TYPE_CHECKING:
    import httpx

# Nothing is unpacked, so the size limit is on what really arrives.
_HEADERS = {"content-type": "application/json", "accept": "application/json", "accept-encoding": "identity"}


class Connections:
    """A host's HTTP clients, made on first use: one for each proxy, and one for none."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._clients: dict[str | None, httpx.AsyncClient] = {}
        self._lock = asyncio.Lock()

    async def client(self, url: str) -> httpx.AsyncClient:
        proxy = proxy_for(url)
        async with self._lock:
            if proxy not in self._clients:  # In a thread, since importing and reading certificates is slow.
                self._clients[proxy] = await self._workers.in_thread(lambda: _new_client(proxy))
        return self._clients[proxy]

    async def close(self) -> None:
        for client in self._clients.values():
            await client.aclose()


def _new_client(proxy: str | None) -> httpx.AsyncClient:
    import httpx

    return httpx.AsyncClient(**client_options(proxy), limits=httpx.Limits(max_connections=None), timeout=None)


@dataclass(frozen=True)
class HttpHook:
    """The endpoint of one hook entry. It lives as long as its generation."""

    url: str
    headers: Mapping[str, str]
    seconds: float
    connections: Connections

    language = "http"

    async def ask(self, given: Mapping[str, Any], scope: Scope) -> HookOutput:
        """Raises Failure."""
        body = bytearray()
        try:
            return await self._exchange(compact_json(given).encode(), body)
        except Failure as failure:
            raise HookOutput.of(bytes(body)).standing(failure) from None

    async def _exchange(self, content: bytes, body: bytearray) -> HookOutput:
        """What has arrived stays in `body` if this raises."""
        try:
            client = await self.connections.client(self.url)
            async with asyncio.timeout(self.seconds):
                return await self._post(client, content, body)
        except TimeoutError:
            raise Failure(f"HTTP hook failed: timed out after {self.seconds:g}s") from None
        except Failure:
            raise
        except Exception as error:
            # The host alone is named, since the rest of a URL may hold a token.
            note = f"{type(error).__name__} from {urlsplit(self.url).hostname}"
            raise Failure("HTTP hook failed", str(error) or type(error).__name__, note) from None

    async def _post(self, client: httpx.AsyncClient, content: bytes, body: bytearray) -> HookOutput:
        import httpx

        headers = _HEADERS | {name.lower(): value for name, value in self.headers.items()}
        reply = await client.send(httpx.Request("POST", self.url, content=content, headers=headers), stream=True)
        try:
            async for part in reply.aiter_raw():
                body += part
                if len(body) > HOOK_OUTPUT_BYTES:
                    raise Failure(f"HTTP hook failed: the reply is over the limit of {HOOK_OUTPUT_BYTES // MIB} MiB")
        finally:
            await reply.aclose()
        output = HookOutput.of(bytes(body))
        if not (reply.is_success or output.refuses):
            note = "redirects are not followed; use the final URL" if reply.is_redirect else ""
            raise Failure(f"HTTP hook failed: {reply.status_code}", note=note)
        return output
