"""JSON-RPC 2.0: requests, errors, and Kward's redaction of all that is sent."""

from __future__ import annotations

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from kward_host.base.errors import HostError, UsageError
from kward_host.base.json_input import check_json_size
from kward_host.base.secrets.known import known_masker
from kward_host.base.secrets.masker import REDACTED, Masker, replaced
from kward_host.base.values import freeze
from kward_host.frontends.rpc.framing import BadFrame, frame
from kward_host.frontends.shared.remote.turns import Json, describe_error

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603

_SECRET_KEY = re.compile("token|secret|api[_-]?key|authorization|password|credential", re.IGNORECASE)
_COUNT_KEY = re.compile("tokens", re.IGNORECASE)


class Params:
    """A request's params. Each reader raises UsageError for a value of the wrong type."""

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.get = given.get

    def text(self, key: str) -> str:
        value = self.optional_text(key)
        if value is None:
            raise HostError(f'key not found: "{key}"')
        return value

    def optional_text(self, key: str) -> str | None:
        value = self.get(key)
        if not isinstance(value, str | None):
            raise UsageError(f"{key} must be a string")
        return value

    def number(self, key: str) -> int:
        value = self.get(key) or 0
        if type(value) is not int:
            raise UsageError(f"{key} must be an integer")
        return int(value)


Method = Callable[[Params], Awaitable[Any]]


def encode(message: Json) -> bytes:
    """An id is the client's own, and must come back as it came."""
    masker = known_masker()
    redacted = {key: value if key == "id" else _redacted(value, masker) for key, value in message.items()}
    return frame(json.dumps({"jsonrpc": "2.0", **redacted}).encode())


def _redacted(value: Any, masker: Masker, key: str = "") -> Any:
    if _SECRET_KEY.search(key) and not (type(value) is int and _COUNT_KEY.search(key)):
        return REDACTED
    if isinstance(value, Mapping):
        return {key: _redacted(item, masker, key) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redacted(item, masker) for item in value]
    return replaced(value, masker.find(value, loosely=True), lambda _: REDACTED) if isinstance(value, str) else value


async def answer(body: bytes | BadFrame, methods: Mapping[str, Method]) -> Json | None:
    """The response, unless the request is a notification."""
    if isinstance(body, BadFrame):
        return _error(None, INVALID_REQUEST, f"Invalid Request: {body}")
    try:
        check_json_size(body, "The request")
        request = freeze(json.loads(body))
    except (ValueError, RecursionError, UsageError) as error:
        return _error(None, PARSE_ERROR, "Parse error", {"code": type(error).__name__, "message": str(error)})
    request = request if isinstance(request, dict) else {}
    request_id, name, params = request.get("id"), request.get("method"), request.get("params")
    if request.get("jsonrpc") != "2.0" or not (isinstance(name, str) and name):
        return _error(request_id, INVALID_REQUEST, "Invalid Request")
    if name not in methods:
        response = _error(request_id, METHOD_NOT_FOUND, f"Method not found: {name}")
    elif not isinstance(params, dict | None):
        response = _error(request_id, INVALID_PARAMS, "params must be an object")
    else:
        try:
            response = {"id": request_id, "result": await methods[name](Params(params or {}))}
        except Exception as error:
            about = describe_error(error)
            is_the_callers = about["code"] in ("UsageError", "ArgumentError", "ValueError")
            response = _error(request_id, INVALID_PARAMS if is_the_callers else INTERNAL_ERROR, about["message"], about)
    return None if request_id is None else response


def _error(request_id: Any, code: int, message: str, data: Json | None = None) -> Json:
    more: Json = {"data": data | {"backtrace": []}} if data else {}
    return {"id": request_id, "error": {"code": code, "message": message, **more}}
