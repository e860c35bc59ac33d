"""Read a request's body, and refuse a bad request."""

from __future__ import annotations

import asyncio
import json
from collections.abc import Coroutine, Mapping
from typing import Any, TypeVar

from starlette.responses import Response
from starlette.types import Receive, Scope

from kward_host.base.errors import UsageError
from kward_host.base.files import encoding_fault
from kward_host.base.json_input import check_json_size
from kward_host.base.limits import EVENT_BYTES, MIB, NESTING

T = TypeVar("T")

_KINDS = {str: "text", dict: "an object", bool: "true or false"}


class HttpError(Exception):
    """A request that is answered with an error status."""

    def __init__(
        self, status: int, message: str, field: str | None = None, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(message)
        self.status, self.field, self.headers = status, field, headers

    def response(self) -> Response:
        body = {"success": False, "error": str(self)} | ({"field": self.field} if self.field else {})
        return json_response(body, self.status, self.headers)


def json_response(value: Any, status: int = 200, headers: Mapping[str, str] | None = None) -> Response:
    """All in ASCII, so that no text, however broken, can spoil an answer."""
    return Response(json.dumps(value), status, headers, "application/json")


class Request:
    """One HTTP request, with only the parts that we need. Starlette's own costs a tenth of a decision."""

    def __init__(self, scope: Scope, receive: Receive) -> None:
        self.method: str = scope["method"]
        self.prefix: str = scope.get("root_path", "")
        self.path: str = scope["path"].removeprefix(self.prefix) or "/"
        self.headers: dict[bytes, bytes] = dict(scope["headers"])
        self.query: bytes = scope.get("query_string", b"")
        self._receive = receive

    async def body(self) -> bytes:
        declared = self.headers.get(b"content-length", b"")
        if declared.isdigit() and int(declared) > EVENT_BYTES:
            raise _too_large()
        parts, size = [], 0
        while True:
            message = await self._receive()
            if message["type"] != "http.request":
                raise HttpError(400, "The connection closed before the body's end.", "body")
            parts.append(message.get("body", b""))
            size += len(parts[-1])
            if size > EVENT_BYTES:
                raise _too_large()
            if not message.get("more_body"):
                return b"".join(parts)

    async def while_waiting(self, work: Coroutine[Any, Any, T]) -> T:
        """Do the work, and cancel it if the caller leaves. For a request whose body is not needed."""

        async def leaving() -> None:
            while (await self._receive())["type"] != "http.disconnect":
                continue

        working, left = asyncio.create_task(work), asyncio.create_task(leaving())
        try:
            await asyncio.wait((working, left), return_when=asyncio.FIRST_COMPLETED)
            if not working.done():
                raise HttpError(400, "The connection closed before the answer.")
            return working.result()
        finally:
            working.cancel()
            left.cancel()


def _too_large() -> HttpError:
    return HttpError(413, f"The body is larger than the limit of {EVENT_BYTES // MIB} MiB.")


def parse_body(data: bytes) -> dict[str, Any]:
    """JSON that is valid and beyond us raises UsageError: a model can write such, so it must earn a deny."""
    check_json_size(data, "The body")
    try:
        body = json.loads(data.decode(errors="replace").removeprefix("\ufeff"))
    except json.JSONDecodeError as error:
        fault = encoding_fault(data) and "It is UTF-16 or binary. Send UTF-8."
        fault = fault or f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}."
        raise HttpError(400, f"The body is not JSON. {fault}", "body") from None
    except (RecursionError, ValueError):
        raise UsageError(f"The body is nested deeper than {NESTING}, or holds a number that is too long.") from None
    if not isinstance(body, dict):
        raise HttpError(400, "The body must be one JSON object.", "body")
    return body


def field(body: Mapping[str, Any], name: str, kind: type, *, required: bool = True) -> Any:
    value = body.get(name)
    if (isinstance(value, kind) and value != "") or (value is None and not required):
        return value
    problem = "is missing. It must be" if value in (None, "") else "must be"
    raise HttpError(400, f"The field {name} {problem} {_KINDS[kind]}.", name)
