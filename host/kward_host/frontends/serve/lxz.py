"""LXZ's routes, for the hook files of the server's own workspace. They work even while the hooks cannot load."""

from __future__ import annotations

import asyncio
import os
import re
from collections.abc import Callable, Mapping
from typing import Any

from starlette.datastructures import QueryParams
from starlette.responses import Response

from kward_host.base.errors import HostError, UsageError
from kward_host.base.values import valid_text
from kward_host.dialects.lxz import files
from kward_host.frontends.serve.bodies import HttpError, Request, field, json_response, parse_body
from kward_host.frontends.serve.served import ServedHost


class Lxz:
    """The routes under `/api/hooks/`."""

    def __init__(self, served: ServedHost) -> None:
        self._served = served

    async def list(self, request: Request) -> Response:
        self._check_root(QueryParams(request.query))
        return json_response({"success": True, "hooks": await self._with_files(files.list_hooks)})

    async def reload(self, request: Request) -> Response:
        self._check_root(QueryParams(request.query))
        await self._served.reload()
        return await self.list(request)

    async def toggle(self, request: Request) -> Response:
        return await self._change(request, files.toggle, "name", "enabled")

    async def save(self, request: Request) -> Response:
        return await self._change(request, files.save, "hook", "file")

    async def _change(self, request: Request, change: Callable[..., Any], *names: str) -> Response:
        body = parse_body(await request.body())
        for given in (QueryParams(request.query), body):
            self._check_root(given)
        reply = {"success": True, "hook": await self._with_files(change, *map(body.get, names))}
        try:
            await self._served.reload()
        except HostError as error:
            reply["warning"] = f"The file is saved, but the reload failed: {error}"
        return json_response(reply)

    async def _with_files(self, work: Callable[..., Any], *arguments: Any) -> Any:
        try:
            return await asyncio.to_thread(work, self._served.required_home(), self._served.workspace, *arguments)
        except UsageError as error:
            named = re.match(r'"(\w+)"', str(error))
            raise HttpError(400, str(error), named[1] if named else None) from None

    def _check_root(self, given: Mapping[str, Any]) -> None:
        root, ours = field(given, "project_root", str, required=False), str(self._served.workspace)
        if root is not None and ("\0" in root or os.path.realpath(valid_text(root)) != ours):
            raise HttpError(400, f"The field project_root must be the server's workspace, {ours}.", "project_root")
