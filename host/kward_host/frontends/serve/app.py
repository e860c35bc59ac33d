"""The ASGI app. Importing this needs no extra, so that `from kward_host import *` works without it."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from kward_host.base.errors import Diagnostic, UsageError
from kward_host.base.extras import require

if TYPE_CHECKING:
    from starlette.types import Receive, Scope, Send


class HookApp:
    """Answers Kward's and Claude Code's HTTP hooks. `options` are those of `Host`, and `watch` is on.

    Mounted in another app, it loads the hooks on first need. `async with` loads them at once, and stops them.
    """

    def __init__(
        self,
        *,
        token: str | None = None,
        workspace: str | os.PathLike[str] = ".",
        only: Iterable[str] = (),
        allow_hosts: Iterable[str] = (),
        allow_changes: bool = False,
        **options: Any,
    ) -> None:
        require("serve")
        from kward_host.frontends.serve.access import Access, find_token
        from kward_host.frontends.serve.routes import Routes
        from kward_host.frontends.serve.served import ServedHost

        if isinstance(only, str) or isinstance(allow_hosts, str):
            raise UsageError("only and allow_hosts each take a list of names.")
        self._served = served = ServedHost(workspace, frozenset(only), options)
        served.token = find_token(token, served.home, served.report)
        self._routes = Routes(served, Access(served.token, allow_hosts), allow_changes)

    async def __aenter__(self) -> Self:
        if await self._served.works() and not self._served.hooks():
            self._served.report(Diagnostic("There is no hook to serve. See: kward-host hooks list"))
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self._served.close()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            await self._routes.serve(scope, receive, send)
        elif scope["type"] == "lifespan":
            await receive()
            async with self:
                await send({"type": "lifespan.startup.complete"})
                await receive()
            await send({"type": "lifespan.shutdown.complete"})
        else:
            await send({"type": "websocket.close"})


def end_streams(app: HookApp) -> None:
    """A server waits for open responses before it stops the app, and a stream has no end of its own."""
    app._served.stream.close()
