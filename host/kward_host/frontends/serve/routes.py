"""Every route, and the checks that come before it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import NamedTuple

from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import ClientDisconnect
from starlette.responses import Response, StreamingResponse
from starlette.types import Receive, Scope, Send

from kward_host.base.errors import HostError, UsageError
from kward_host.base.spelling import suggest
from kward_host.frontends.serve.access import CHALLENGE, Access
from kward_host.frontends.serve.bodies import HttpError, Request, json_response
from kward_host.frontends.serve.deciding import DecisionRoutes
from kward_host.frontends.serve.lxz import Lxz
from kward_host.frontends.serve.page.document import document
from kward_host.frontends.serve.page.history import History
from kward_host.frontends.serve.page.routes import Page
from kward_host.frontends.serve.served import ServedHost
from kward_host.frontends.serve.stream import LISTENERS


class _Route(NamedTuple):
    method: str
    answer: Callable[[Request], Awaitable[Response]]
    changes: bool = False


class Routes:
    """Checks a request's access, and passes it to its route."""

    def __init__(self, served: ServedHost, access: Access, allow_changes: bool) -> None:
        self._served = served
        self._access = access
        self._allow_changes = allow_changes
        deciding, lxz = DecisionRoutes(served), Lxz(served)
        page, history = Page(served, deciding, allow_changes), History(served)
        self._routes = {
            "/hooks/kward": _Route("POST", deciding.kward),
            "/hooks/claude-code": _Route("POST", deciding.claude_code),
            "/api/hooks/list": _Route("GET", lxz.list),
            "/api/hooks/toggle": _Route("POST", lxz.toggle, changes=True),
            "/api/hooks/reload": _Route("POST", lxz.reload, changes=True),
            "/api/hooks/save": _Route("POST", lxz.save, changes=True),
            "/events": _Route("GET", self._events),
            "/health": _Route("GET", self._health),
            "/metrics": _Route("GET", self._metrics),
            "/": _Route("GET", page.show),
            "/page/state": _Route("GET", page.state),
            "/page/history": _Route("GET", history.rows),
            "/page/figures": _Route("GET", history.figures),
            "/page/call": _Route("GET", history.call),
            "/page/try": _Route("POST", page.try_event),
            "/page/switch": _Route("POST", page.switch, changes=True),
        }

    async def serve(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            response = await self._answer(Request(scope, receive))
        except HttpError as error:
            self._served.metrics.refused[error.status] += 1
            response = error.response()
        with suppress(ClientDisconnect):
            await response(scope, receive, send)

    async def _answer(self, request: Request) -> Response:
        path = request.path
        if path != "/health":  # A load balancer asks for it by any name.
            self._access.check_place(request.headers)
            if not self._access.has_token(request.headers):
                if path == "/":  # A browser cannot send the token unaided, so this refusal is the form for it.
                    return document(401, CHALLENGE)
                raise HttpError(
                    401, "The token is missing or wrong. Send Authorization: Bearer TOKEN.", None, CHALLENGE
                )
        route = self._routes.get(path)
        if route is None:
            raise HttpError(404, f"There is no such route.{suggest(path, self._routes)}")
        if request.method != route.method and (request.method, path) != ("HEAD", "/health"):
            raise HttpError(405, f"This route takes {route.method}.", None, {"allow": route.method})
        if route.changes and not self._allow_changes:
            raise HttpError(403, "Routes that change things are off. Start the server with --allow-changes.")
        try:
            return await route.answer(request)
        except HostError as error:
            raise HttpError(400 if isinstance(error, UsageError) else 409, str(error)) from None

    async def _health(self, _request: Request) -> Response:
        works = await self._served.works()
        return json_response({"ok": works}, 200 if works else 503)

    async def _metrics(self, _request: Request) -> Response:
        return Response(generate_latest(self._served.metrics), media_type=CONTENT_TYPE_LATEST)

    async def _events(self, _request: Request) -> Response:
        if len(self._served.stream.listeners) >= LISTENERS:
            raise HttpError(429, f"The stream has {LISTENERS} listeners already. Close one.")
        unbuffered = {"cache-control": "no-store", "x-accel-buffering": "no"}
        return StreamingResponse(self._served.stream.frames(), headers=unbuffered, media_type="text/event-stream")
