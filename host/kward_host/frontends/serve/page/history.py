"""The page's routes about the past: calls, each hook's figures, and the recorded call behind a row."""

from __future__ import annotations

import json
from datetime import datetime
from typing import Any

from starlette.datastructures import QueryParams
from starlette.responses import Response

from kward_host.base.clock import time_in
from kward_host.base.limits import MIB, RECORDED_CALL_BYTES, RECORDING_BYTES, RECORDING_DAYS
from kward_host.frontends.serve.bodies import HttpError, Request, json_response
from kward_host.frontends.serve.served import ServedHost
from kward_host.history.calls import FIGURES, SAY
from kward_host.history.reader import CURSOR, Filter

ROWS = 200
_TEXTS = ("decision", "hook", "id", "session", "workspace", "text", "before")


class History:
    """Each route takes the fields of a `Filter` in its query."""

    def __init__(self, served: ServedHost) -> None:
        self._served = served

    async def rows(self, request: Request) -> Response:
        """Newest first, from the cursor `newest` to `older`. To go on, send that as `before`, unless it is null."""
        limit = ROWS if self._served.home else None  # With no home there are few, and their cursors shift.
        rows = await request.while_waiting(self._served.past.ask("rows", _filter(request), limit))
        said = json.dumps(list(self._served.stream.said)).encode()
        # Parsing the rows here, only to add to them, would hold up decisions.
        return Response(b'{"said": %b, %b' % (said, rows.removeprefix(b"{")), media_type="application/json")

    async def figures(self, request: Request) -> Response:
        wanted = _filter(request)
        period = Filter(wanted.since, wanted.until)
        figures = await request.while_waiting(self._served.past.ask("figures", period))
        return Response(figures, media_type="application/json")

    async def call(self, request: Request) -> Response:
        """Takes a row's `id` and `event`, and its time as `until`. Gives the `call`, or `why_not`."""
        call = json.loads(await request.while_waiting(self._served.past.ask("recording", _filter(request))))
        if call and not call.get("too_large"):
            return json_response({"call": call})
        if call:
            return json_response(
                {"why_not": f"The call had over {RECORDED_CALL_BYTES // MIB} MiB, so it was not kept."}
            )
        return json_response({"why_not": await self._why_not_recorded(QueryParams(request.query).get("event", ""))})

    async def _why_not_recorded(self, event: str) -> str:
        generation = await self._served.ready()
        if self._served.home is None:
            return "This host has no home folder, so it keeps no recording."
        if not generation.settings.record:
            return (
                "Recording is off, and the audit log holds no commands or contents. To keep later calls, set "
                '"record": true under "kward_host" in the config.'
            )
        if not generation.registry.catalog[event].stops:
            return "Only events that a hook can stop are recorded."
        return (
            "This call is not in the recording. Recording was off then, or the hooks never saw the call, or it is "
            f"beyond the newest {RECORDING_DAYS} days or {RECORDING_BYTES // MIB} MiB."
        )


def _filter(request: Request) -> Filter:
    query = QueryParams(request.query)
    texts: dict[str, Any] = {name: query.get(name, "").strip() for name in _TEXTS}
    if texts["before"] and not CURSOR.fullmatch(texts["before"]):
        raise HttpError(400, "The field before must be the cursor of a row.", "before")
    figure = query.get("figure") or SAY
    if figure not in (*FIGURES, SAY):
        raise HttpError(400, f"The field figure must be one of {', '.join(FIGURES)}.", "figure")
    times = _time(query, "since"), _time(query, "until")
    return Filter(*times, figure=figure, unguarded=query.get("unguarded", "") not in ("", "0", "false"), **texts)


def _time(query: QueryParams, name: str) -> datetime | None:
    time = time_in(query.get(name))
    if time is None and query.get(name):
        raise HttpError(400, f"The field {name} must be a time, as in 2026-01-31T14:00:00Z.", name)
    return time
