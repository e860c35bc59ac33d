"""The page's routes about the past: calls, each hook's figures, and the recorded call behind a row."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from datetime import datetime
from typing import Any

from starlette.datastructures import QueryParams
from starlette.responses import Response

from kward_host.base.clock import time_in
from kward_host.base.limits import MIB, RECORDED_CALL_BYTES, RECORDING_BYTES, RECORDING_DAYS
from kward_host.frontends.serve.bodies import HttpError, Request, json_response
from kward_host.frontends.serve.served import ServedHost
from kward_host.history.calls import POLICY, Run
from kward_host.history.reader import CURSOR, Filter

ROWS = 200
_TEXTS = ("decision", "hook", "id", "session", "workspace", "text", "before")
# Whether a figure counts a run, given what became of the call's ask.
_COUNTS: dict[str, Callable[[Run, str], bool]] = {
    "runs": lambda run, _: True,
    "denies": lambda run, _: run.decision == "deny" and not run.observed,
    "asks": lambda run, _: run.decision == "ask" and not run.observed,
    "approved": lambda run, answer: run.decision == "ask" and not run.observed and answer == "approved",
    "observed": lambda run, _: run.decision in ("deny", "ask") and run.observed,
    "failures": lambda run, _: run.failed,
}


class History:
    """Each route takes the fields of a `Filter` in its query."""

    def __init__(self, served: ServedHost) -> None:
        self._served = served

    async def rows(self, request: Request) -> Response:
        """Newest first, from the cursor `newest` down to `older`. To go on, send that as `before`, unless it is null.

        With `hook`, `figure` keeps only the calls behind that figure of the hook's, so a page may be empty.
        """
        wanted, figure = _filter(request), QueryParams(request.query).get("figure", "")
        if figure and figure not in _COUNTS:
            raise HttpError(400, f"The field figure must be one of {', '.join(_COUNTS)}.", "figure")
        limit = ROWS if self._served.home else None  # With no home there are few, and their cursors shift.
        wanted = replace(wanted, had_a_say=figure != "runs")
        read = await request.while_waiting(self._served.past.ask("rows", wanted, limit))
        rows = [row for row in read if _is_behind(figure, wanted.hook, row)] if figure and wanted.hook else read
        newest, older = read[0]["cursor"] if read else None, read[-1]["cursor"] if len(read) == limit else None
        return json_response({"rows": rows, "newest": newest, "older": older, "said": list(self._served.stream.said)})

    async def figures(self, request: Request) -> Response:
        wanted = _filter(request)
        period = Filter(wanted.since, wanted.until)
        return json_response({"hooks": await request.while_waiting(self._served.past.ask("figures", period))})

    async def call(self, request: Request) -> Response:
        """Takes a row's `id` and `event`, and its time as `until`. Gives the `call`, or `why_not`."""
        call = await request.while_waiting(self._served.past.ask("recording", _filter(request)))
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


def _is_behind(figure: str, hook: str, row: dict[str, Any]) -> bool:
    runs = [Run(**run) for run in row["runs"]]
    if row["hook"] == POLICY:  # It has no runs of its own.
        runs.append(Run(POLICY, row["event"], "ask" if row["answer"] else row["decision"], 0))
    return any(run.hook == hook and _COUNTS[figure](run, row["answer"]) for run in runs)


def _filter(request: Request) -> Filter:
    query = QueryParams(request.query)
    texts: dict[str, Any] = {name: query.get(name, "").strip() for name in _TEXTS}
    if texts["before"] and not CURSOR.fullmatch(texts["before"]):
        raise HttpError(400, "The field before must be the cursor of a row.", "before")
    times = _time(query, "since"), _time(query, "until")
    return Filter(*times, unguarded=query.get("unguarded", "") not in ("", "0", "false"), **texts)


def _time(query: QueryParams, name: str) -> datetime | None:
    time = time_in(query.get(name))
    if time is None and query.get(name):
        raise HttpError(400, f"The field {name} must be a time, as in 2026-01-31T14:00:00Z.", name)
    return time
