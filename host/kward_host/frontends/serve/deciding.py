"""The routes that decide. What cannot be decided gets a safe answer, since an error status may count as a yes."""

from __future__ import annotations

import asyncio
import json
import re
from collections.abc import Awaitable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from starlette.responses import Response

from kward_host.base.errors import Diagnostic, HostError, describe_defect
from kward_host.base.values import EMPTY, freeze, to_text
from kward_host.dialects.claude.events import VIA
from kward_host.foreign import claude_code
from kward_host.foreign.fallback import UndecidedEvent
from kward_host.foreign.other_names import kward_event_for
from kward_host.foreign.protocol import Reply
from kward_host.frontends.serve.bodies import HttpError, Request, field, json_response, parse_body
from kward_host.frontends.serve.loops import LoopMarks
from kward_host.frontends.serve.served import ServedHost
from kward_host.frontends.shared.translation.heard import Heard
from kward_host.frontends.shared.translation.responder import Responder
from kward_host.frontends.shared.translation.undecided import undecided_answer
from kward_host.pipeline.catalog import RESULT_FIELDS, Catalog
from kward_host.pipeline.decision import merge
from kward_host.pipeline.envelope import sendable
from kward_host.pipeline.event import ENVELOPE
from kward_host.pipeline.outcome import Outcome, deciders
from kward_host.pipeline.tools.tool_result import report_hints
from kward_host.pipeline.tools.withholding import NOT_CHECKED

AT_ONCE = 1000
_CLAUDE_SECONDS = 55
_EVENT_ID = re.compile(r"[\w-]{1,64}", re.ASCII)
_TOOL_CALL_NAMES = ("tool_call_id", "server_name", "remote_name")
ALLOWED = {"decision": "allow"}
_ALLOWED = json.dumps(ALLOWED).encode()
_KWARD = Catalog(from_other_name=kward_event_for)


class DecisionRoutes:
    """Answers the events that callers post, a bounded number at a time. It lives as long as the app."""

    def __init__(self, served: ServedHost) -> None:
        self._served = served
        self._marks = LoopMarks(served.token)
        self._responder = Responder()
        self._running = 0

    async def kward(self, request: Request) -> Response:
        body: Mapping[str, Any] = EMPTY
        try:
            body = parse_body(await request.body())
            outcome = await self.emit(body, request)
        except HttpError as error:
            self._record(body, _with_status(error), decision="error")
            raise
        except HostError as error:
            reply = undecided_reply(body.get("name"), str(error))
            result_field = RESULT_FIELDS.get(_text_in(body, "name"))
            if result_field and self._guards_results():
                message = f"kward-host could not check this result, so it is withheld: {error}"
                reply = {"decision": "modify", "message": message, "payload": {result_field: NOT_CHECKED}}
            if reply["decision"] == "deny":
                # With the payload left out, since only a payload that is unfit to be read gets this far.
                self._record(body, self._served.refusals().reason_for_log(error))
            return json_response(reply)
        reply = kward_reply(body["name"], body["payload"], outcome)
        if reply == ALLOWED:
            return Response(_ALLOWED, media_type="application/json")
        if outcome is not None and reply["decision"] == "deny" and outcome.decision != "deny":
            self._record(body, why_it_became_a_deny(outcome), event_id=outcome.event_id)
        if outcome is not None:
            report_hints(outcome.hints, self._served.report)
        return json_response(reply)

    async def claude_code(self, request: Request) -> Response:
        agent = claude_code.AGENT
        data = b""
        event: Mapping[str, Any] = EMPTY
        try:
            data = await request.body()
            with self._counted():
                event = sendable(parse_body(data), "The event")
                return json_response(await self._ask_for_claude_code(event, request))
        except HttpError as error:
            self._served.refusals().record("", _with_status(error), frontend=agent.name, decision="error")
            raise
        except HostError as error:
            refusals = self._served.refusals(claude_code.project_of(event))
            tool_input, guarded = event.get("tool_input"), self._guards_results()
            answer = undecided_answer(
                refusals, UndecidedEvent(agent.name, "", data), error, tool_input, guards_results=guarded
            )
            return Response(answer, media_type="application/json")

    async def emit(self, event: Mapping[str, Any], request: Request, *, all_stages: bool = False) -> Outcome | None:
        """None for an event that one of our own hooks has sent. Raises HostError.

        Kward sends each stage of a tool call itself. With `all_stages`, the first stands for the whole call.
        """
        name, payload = field(event, "name", str), field(event, "payload", dict)
        parts = {part: field(event, part, dict, required=False) for part in ENVELOPE}
        context = {part: given for part, given in parts.items() if given}
        with self._counted():
            via = await self._admit(context.get("frontend", EMPTY).get("via"), request)
            if via is None:
                return None
            session = self._served.session(via, event_id=_event_id_in(event))
            who = context.get("session", EMPTY)
            session.id, session.name, session.path = who.get("id"), who.get("name"), who.get("path")
            if all_stages and name == "tool_call_before":
                tool, arguments = field(payload, "tool_name", str), field(payload, "arguments", dict)
                names = {key: field(payload, key, str, required=False) for key in _TOOL_CALL_NAMES}
                outcome = await session.check_tool(tool, arguments, **names, **context)
            else:
                outcome = await session.emit(name, payload, **context)
            await _until_audited()
            return outcome

    async def _ask_for_claude_code(self, event: Mapping[str, Any], request: Request) -> Mapping[str, Any]:
        field(event, "hook_event_name", str)
        heard = Heard.through(claude_code.AGENT.name, event)
        if heard.role is None:
            return heard.answer(Reply())
        try:
            async with asyncio.timeout(_CLAUDE_SECONDS):
                via = await self._admit(event.get(VIA), request)
                if via is None:
                    return {}
                session = self._served.session(via, native=event)
                workspace = {"root": claude_code.project_of(event) or str(self._served.workspace)}
                reply = await self._responder.reply(heard, session, workspace=workspace)
                await _until_audited()
                return heard.answer(reply)
        except TimeoutError:
            raise HostError(f"the hooks took more than {_CLAUDE_SECONDS}s.") from None

    def _guards_results(self) -> bool:
        """Without its hooks a server cannot tell, and another replica may have allowed the call."""
        try:
            return not self._served.is_open or self._served.session("").guards_results
        except HostError:
            return True

    @contextmanager
    def _counted(self) -> Iterator[None]:
        """Around each decision. It turns a defect of ours into a HostError, so that the caller gets a safe answer."""
        self._running += 1
        try:
            yield
        except HttpError:
            raise
        except HostError:
            self._served.metrics.undecided += 1
            raise
        except Exception as error:
            self._served.metrics.undecided += 1
            self._served.report(Diagnostic(f"An event could not be decided: {describe_defect(error)}", level="error"))
            raise HostError(f"The server failed with {type(error).__name__}. Its log has more.") from None
        finally:
            self._running -= 1

    async def _admit(self, via: object, request: Request) -> str | None:
        if self._running > AT_ONCE:  # This ends a loop through a hook that drops the marks, too.
            raise HostError(f"The server is deciding {AT_ONCE} events already.")
        return self._marks.onward(via, request, await self._served.ready())

    def _record(
        self, event: Mapping[str, Any], reason: str, *, decision: str = "deny", event_id: str | None = None
    ) -> None:
        """Audit a refusal of an event in Kward's form, of which any part may be missing or wrong."""
        self._served.refusals(_text_in(event.get("workspace"), "root")).record(
            _text_in(event, "name"),
            reason,
            frontend=_text_in(event.get("frontend"), "name"),
            session=_text_in(event.get("session"), "id"),
            event_id=event_id or _event_id_in(event),
            decision=decision,
        )


def _until_audited() -> Awaitable[None]:
    """Events that end together share one write of the log, which raises a busy server's rate by a tenth."""
    return asyncio.sleep(0)


def _with_status(error: HttpError) -> str:
    return f"The request was answered with the status {error.status}: {error}"


def _event_id_in(event: Mapping[str, Any]) -> str | None:
    given = _text_in(event, "id")
    return given if _EVENT_ID.fullmatch(given) else None


def _text_in(part: object, key: str) -> str:
    value = part.get(key) if isinstance(part, Mapping) else None
    return to_text(value) if isinstance(value, str) else ""


def kward_reply(name: str, sent: Mapping[str, Any], outcome: Outcome | None) -> dict[str, Any]:
    if outcome is None:
        return ALLOWED
    reply: dict[str, Any] = {"decision": outcome.decision}
    if outcome.decision != "allow":
        reply |= _decision_other_than_allow(name, freeze(sent), outcome)
    elif name not in _KWARD.known and not outcome.trace:  # In this order: a trace costs a tenth of a request.
        meant = _KWARD.meant(name)
        if meant:
            message = f"No hook ran for {name}, which is no known event. Did you mean {meant}?"
            reply = {"decision": "warn", "message": message}
    return reply | {"context": outcome.context} if outcome.context else reply


def _decision_other_than_allow(name: str, sent: Mapping[str, Any], outcome: Outcome) -> dict[str, Any]:
    """There is room for one message, so it holds every ask and every warning. Kward gives it to its model."""
    decision, final = outcome.decision, outcome.payload
    asks = [ask.message for _, ask in deciders(outcome)] if decision == "ask" else []
    texts = [outcome.reason, *asks, *outcome.warnings]
    changes = {key: value for key, value in final.items() if key not in sent or value != sent[key]}
    # A change that is lost on the way may have been a redaction, so the original must not run.
    if changes and name in RESULT_FIELDS:  # The tool has run, and only a modify keeps its result from the model.
        decision = "modify"
    elif changes and decision == "ask":
        decision = "deny"
        texts.append(f"A hook also changed {', '.join(changes)}, and a reply cannot both ask and modify.")
    elif decision == "modify" and merge(sent, changes) != final:
        decision = "deny"
        texts.append("The hooks removed a field, which a reply cannot express.")
    message = "\n".join(dict.fromkeys(filter(None, texts)))
    reply: dict[str, Any] = {"decision": decision, "message": message} if message else {"decision": decision}
    return reply | {"payload": changes} if decision == "modify" else reply


def undecided_reply(name: object, reason: str) -> dict[str, Any]:
    """Where nothing can be stopped, a deny would only skip the caller's later hooks, or start another round."""
    if _KWARD[to_text(name)].stops:
        return {"decision": "deny", "message": f"kward-host could not check this, so it is denied: {reason}"}
    return {"decision": "warn", "message": f"kward-host got no decision from the hooks, so this goes ahead: {reason}"}


def why_it_became_a_deny(outcome: Outcome) -> str:
    """For the audit log, when `kward_reply` denies what the hooks did not."""
    if outcome.decision == "ask":
        return "Hooks both asked and modified, which one reply cannot express, so the call was denied."
    return "The hooks removed a field, which a reply cannot express, so the call was denied."
