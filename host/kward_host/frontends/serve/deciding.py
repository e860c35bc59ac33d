"""The routes that decide. What cannot be decided gets a safe answer, since an error status may count as a yes."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Awaitable, Mapping
from pathlib import PurePosixPath
from typing import Any, TypeVar

from starlette.responses import Response

from kward_host.base.errors import HostError
from kward_host.base.values import EMPTY, to_text
from kward_host.dialects.claude.events import VIA
from kward_host.foreign.clients import CLIENTS
from kward_host.frontends.serve.bodies import Refusal, Request, field, json_response, parse_body
from kward_host.frontends.serve.loops import LoopMarks
from kward_host.frontends.serve.replies import ALLOWED, kward_reply, undecided_reply
from kward_host.frontends.serve.served import ServedHost, log
from kward_host.frontends.shared.guarding.conversations import Conversations, is_ours, safely
from kward_host.pipeline.envelope import sendable
from kward_host.pipeline.event import ENVELOPE
from kward_host.pipeline.outcome import Outcome

T = TypeVar("T")

AT_ONCE = 1000
_CLAUDE_SECONDS = 55
_CLAUDE = CLIENTS["claude-code"]
_ALLOWED = json.dumps(ALLOWED).encode()
_EVENT_ID = re.compile(r"[\w-]{1,64}", re.ASCII)


class DecisionRoutes:
    """Answers the events that callers post, a bounded number at a time."""

    def __init__(self, served: ServedHost) -> None:
        self._served = served
        self._marks = LoopMarks(served.token)
        self._conversations = Conversations()
        self._running = 0

    async def kward(self, request: Request) -> Response:
        data, body = await request.body(), {}
        try:
            body = parse_body(data)
            outcome = await self.emit(body, request)
        except HostError as error:
            return json_response(undecided_reply(body.get("name"), str(error)))
        reply = kward_reply(body["name"], body["payload"], outcome)
        return Response(_ALLOWED, media_type="application/json") if reply == ALLOWED else json_response(reply)

    async def claude_code(self, request: Request) -> Response:
        data = await request.body()
        answer = await safely(self._counted(self._claude_code(data, request)), _CLAUDE.name, "", data, _CLAUDE_SECONDS)
        return Response(answer, media_type="application/json")

    async def emit(self, event: Mapping[str, Any], request: Request) -> Outcome | None:
        """None for an event that one of our own hooks has sent. Raises HostError."""
        name, payload = field(event, "name", str), field(event, "payload", dict)
        context = {part: given for part in ENVELOPE if (given := field(event, part, dict, required=False))}
        return await self._counted(self._emit(name, payload, event.get("id"), context, request))

    async def _counted(self, decision: Awaitable[T]) -> T:
        self._running += 1
        try:
            return await decision
        except Refusal:
            raise
        except Exception as error:
            self._served.metrics.undecided += 1
            if isinstance(error, HostError):
                raise
            log.exception("An event could not be decided.")
            raise HostError(f"The server failed with {type(error).__name__}. Its log has more.") from None
        finally:
            self._running -= 1

    async def _admit(self, via: Any, request: Request) -> str | None:
        if self._running > AT_ONCE:  # This ends a loop through a hook that drops the marks, too.
            raise HostError(f"The server is deciding {AT_ONCE} events already.")
        return self._marks.onward(via, request, await self._served.ready())

    async def _emit(
        self, name: str, payload: Any, id: Any, context: dict[str, Any], request: Request
    ) -> Outcome | None:
        via = await self._admit(context.get("frontend", EMPTY).get("via"), request)
        if via is None:
            return None
        session = self._served.session(via, event_id=id if isinstance(id, str) and _EVENT_ID.fullmatch(id) else None)
        who = context.get("session", EMPTY)
        session.id, session.name, session.path = who.get("id"), who.get("name"), who.get("path")
        return await session.emit(name, payload, **context)

    async def _claude_code(self, data: bytes, request: Request) -> dict[str, Any]:
        body = parse_body(data)
        name = field(body, "hook_event_name", str)
        if not is_ours(_CLAUDE, name) or (via := await self._admit(body.get(VIA), request)) is None:
            return {}
        event, served = sendable(body, "The event"), self._served
        session, workspace = served.session(via, native=event), {"root": _project_of(event) or str(served.workspace)}
        return await self._conversations.answer(_CLAUDE, name, event, session, workspace=workspace)


def _project_of(event: Mapping[str, Any]) -> str:
    """`cwd` follows the agent's `cd`. The transcript's folder is named after the project, so it tells which parent."""
    cwd = to_text(event.get("cwd"))
    if not cwd:
        return ""
    named, folder = PurePosixPath(to_text(event.get("transcript_path"))).parent.name, os.path.normpath(cwd)
    parent, rest = folder[: len(named)], folder[len(named) :]
    return parent if named and rest.startswith("/") and re.sub("[^A-Za-z0-9]", "-", parent) == named else folder
