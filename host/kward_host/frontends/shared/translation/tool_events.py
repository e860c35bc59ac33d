"""Another agent's events before and after a tool, as Kward's."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kward_host.base.errors import HostError
from kward_host.base.values import thaw, to_text
from kward_host.foreign.tools import ToolCall, their_input
from kward_host.frontends.shared.translation.approval_codes import (
    CALL_CHARACTERS,
    ApprovalCodes,
    AskedCall,
    approval_line,
)
from kward_host.frontends.shared.translation.open_asks import OpenAsk
from kward_host.frontends.shared.translation.translation import Translation
from kward_host.pipeline.outcome import Outcome, deciders
from kward_host.pipeline.tools.tool_calls import Ending, call_payload
from kward_host.pipeline.tools.tool_map import read_tool_map
from kward_host.pipeline.tools.tool_result import refusal

_EVENT = "tool_call_before"
_NO_REASON = "A hook asks for approval."


class ToolEvents:
    """A method for each role of an event that is about a tool. It lives for one event."""

    def __init__(self, translation: Translation) -> None:
        self._translation = translation
        self._agent = translation.agent
        self._event = translation.event
        self._reply = translation.reply
        self._asks: list[list[str]] = []  # The id and the message of each hook that asked.
        self._asking_events: list[str] = []

    async def before(self) -> None:
        call = self._call_in(self._event)
        if not self._agent.can_rewrite_errors(call):
            self._translation.turn["can_rewrite_errors"] = False
        if not self._agent.can_rewrite_results(call):
            self._translation.turn["can_rewrite_result"] = False
        if not self._agent.is_patch(call):
            call = await self._check_and_rewrite(call)
        for reading in call.may_also_be:
            if self._reply.block is None:
                await self._check_other_reading(reading)
        if self._reply.block is None:
            await self._check_file_changes(call)
        if self._reply.block is None and self._asks:
            await self._ask(call)
        elif not self._event.get("tool_use_id") and (declined := self._open_ask()):
            declined.take()  # Or this call, which is the same, would pass for its approval.

    async def after(self) -> None:
        response = self._event.get("tool_response")
        text = await self._ended(self._agent.result_text(response), self._agent.tool_error(self._event))
        if text is not None:
            self._reply.new_result = self._agent.new_result(self._event, text)
            if self._reply.new_result is None:
                self._report_lost_rewrite("this result")

    async def failure(self) -> None:
        self._translation.turn["can_rewrite_result"] = False
        if await self._ended("", to_text(self._event.get("error"))) is not None:
            self._report_lost_rewrite("the output of a tool that failed")

    def _report_lost_rewrite(self, what: str) -> None:
        self._reply.notes.append(
            f"kward-host: a hook changed the result of {self._event['tool_name']}, but {self._agent.title} lets no "
            f"hook replace {what}. Its model got the original, with anything that the hook meant to hide."
        )

    def _call_in(self, event: Mapping[str, Any]) -> ToolCall:
        tool_map = read_tool_map(self._translation.session.generation.settings.tools)
        return self._agent.tool_call(event, self._translation.root, tool_map)

    def _file_changes(self, call: ToolCall) -> list[ToolCall]:
        environment = self._translation.session.scope.origin.env
        return self._agent.file_changes(call, self._translation.root, environment)

    async def _check_and_rewrite(self, call: ToolCall) -> ToolCall:
        """Returns the call as the hooks left it."""
        arguments = await self._check(call)
        if self._reply.block is not None or arguments == call.arguments:
            return call
        if call.counterpart:
            self._rewrite_input(call, arguments)
            others = self._call_in(self._as_rewritten()).may_also_be if call.may_also_be else ()
            return replace(call, arguments=arguments, may_also_be=others)
        self._reply.new_input = arguments
        rewritten = self._call_in(self._as_rewritten())
        if rewritten.facts != call.facts:  # A search now reads other files, which no guard has seen.
            await self._check(rewritten)
        return rewritten

    def _as_rewritten(self) -> Mapping[str, Any]:
        given = self._event.get("tool_input") if self._reply.new_input is None else self._reply.new_input
        return {**self._event, "tool_input": given}

    async def _check_other_reading(self, reading: ToolCall) -> None:
        arguments = await self._check(reading)
        if self._reply.block is not None or arguments == reading.arguments:
            return
        if reading.counterpart:
            self._rewrite_input(reading, arguments)
        elif any(arguments.get(key) != value for key, value in reading.arguments.items()):
            self._refuse_rewrite("this call in a way")

    async def _check_file_changes(self, call: ToolCall) -> None:
        for change in self._file_changes(call):
            arguments = await self._check(change)
            if self._reply.block is None and arguments != change.arguments:
                reason = f"A hook changed {change.arguments['path']}, and a patch cannot be rewritten."
                self._translation.refuse(
                    _EVENT, reason, audited_as="A hook changed a patch, which cannot be rewritten."
                )
            if self._reply.block is not None:
                return

    async def _check(self, call: ToolCall) -> Mapping[str, Any]:
        """Returns the final arguments."""
        if call.fault:
            self._translation.refuse(_EVENT, call.fault, audited_as=call.fault)
            return call.arguments
        outcome = await self._translation.check(call)
        self._translation.tell_hints(outcome)
        if outcome.decision == "deny" and call.is_guess:
            self._ask_about_a_guess(call, outcome)
        elif outcome.decision == "deny":
            self._reply.block = refusal(outcome, call.name)
        elif outcome.decision == "ask":
            asks = [[hook_id, ask.message or _NO_REASON] for hook_id, ask in deciders(outcome)]
            asks = asks or [["permissions", to_text(outcome.reason)]]
            self._asks += [ask for ask in asks if ask not in self._asks]
            self._asking_events.append(outcome.event_id)
        arguments: Mapping[str, Any] = outcome.payload["arguments"]
        return arguments

    def _ask_about_a_guess(self, guess: ToolCall, denial: Outcome) -> None:
        doubt = f"kward-host does not know the tool {self._event['tool_name']}, and took it for {guess.name}."
        hook_id = next((hook_id for hook_id, _ in deciders(denial)), "permissions")
        self._asks.append([hook_id, f"{to_text(denial.reason)}\n{doubt}".strip()])
        self._asking_events.append(denial.event_id)
        self._reply.notes.append(f"{doubt} Say what it is under kward_host.tools in the config.")
        if self._agent.asks_the_user(self._event):
            self._translation.record(_EVENT, f"{doubt} So the deny became an ask.", decision="ask")

    async def _ask(self, call: ToolCall) -> None:
        if self._agent.asks_the_user(self._event):
            self._reply.ask = "\n".join(dict.fromkeys(message for _, message in self._asks))
            if ask := self._open_ask():
                ask.keep(self._asking_events)
        else:
            await deny_unless_approved(self._translation, call, self._asks, self._asking_events)

    def _rewrite_input(self, call: ToolCall, arguments: Mapping[str, Any]) -> None:
        assert call.counterpart
        title = self._agent.title
        changed = {key: value for key, value in arguments.items() if value != call.arguments.get(key)}
        takes_timeout = "timeout_seconds" in call.counterpart.names
        if "timeout_seconds" in changed and (not takes_timeout or changed["timeout_seconds"] is None):
            del changed["timeout_seconds"]
            self._reply.notes.append(f"A hook changed this command's timeout, which {title} cannot do.")
        try:
            fields = their_input(call.counterpart, changed, self._translation.root)
        except ValueError as error:
            self._refuse_rewrite(f"{error},")
            return
        if fixed := [name for name in self._agent.fixed_arguments if name in fields]:
            self._refuse_rewrite(f"its {fixed[0]},")
        elif fields:
            self._reply.new_input = {**self._as_rewritten()["tool_input"], **fields}

    def _refuse_rewrite(self, what: str) -> None:
        """It may have been a redaction, so the original must not run."""
        cannot = f"{self._agent.title}'s tool cannot take."
        self._translation.refuse(
            _EVENT, f"A hook changed {what} which {cannot}", audited_as=f"A hook made a change that {cannot}"
        )

    def _open_ask(self) -> OpenAsk | None:
        """Copilot CLI has no id for a call, so there its input stands for it."""
        session = self._translation.session
        if session.home is None or not self._agent.can_ask:
            return None
        call = self._event.get("tool_use_id") or self._as_rewritten()["tool_input"]
        return OpenAsk(session.home, to_text(session.id), call)

    def _record_approval(self) -> None:
        ask, audit = self._open_ask(), self._translation.session.audit_log
        if ask and audit:
            for event_id in ask.take():
                audit.append(approval_line("approve", None, event_id))

    async def _ended(self, result: str, error: str | None) -> str | None:
        """The text for the model, if the hooks changed it."""
        self._record_approval()
        call, changed = self._call_in(self._event), None
        for each in self._file_changes(call) if self._agent.is_patch(call) else [call]:
            call_id = self._event.get("tool_use_id")
            payload = call_payload(each.name, each.arguments, False, call_id, each.server, each.remote)
            ending = Ending.reported(payload, each.cwd, result, error)
            if changed is not None:  # The files of a patch share one result.
                ending = replace(ending, result=replace(ending.result, text=changed))
            text = await self._translation.end_tool(ending, each)
            if text != ending.result.text:
                changed = text
        return changed


async def deny_unless_approved(
    translation: Translation, call: ToolCall, asks: list[list[str]], event_ids: list[str]
) -> None:
    """Only when no hook has denied. `asks` has each asking hook's id and message. A patch has several events."""
    call_id, title = to_text(translation.event.get("tool_use_id")), translation.agent.title
    approved = translation.memory.approved_asks.pop(translation.agent.command_behind(translation.event), [])
    if all(ask in approved for ask in asks):  # The user saw these asks with the command that this call is a part of.
        _record_use(translation, None, event_ids)
        return
    way_forward = await _use_or_offer_code(translation, _asked_call(translation, call, asks), event_ids)
    if way_forward is None:
        if call_id and call.name == "run_shell_command":
            translation.memory.approved_asks[call_id] = asks
        return
    question = "\n".join(dict.fromkeys(message for _, message in asks))
    translation.refuse(
        "tool_call_before",
        f"{question}\nThis needs the user's approval, which {title} cannot ask for a hook. {way_forward}".strip(),
        audited_as=f"A hook asked for approval, which {title} cannot ask for, so the call was denied.",
        event_id=event_ids[0],
    )


async def _use_or_offer_code(translation: Translation, asked: AskedCall, event_ids: list[str]) -> str | None:
    """What to tell the model about approving the call, or None if the user has approved it."""
    session = translation.session
    if session.home is None:
        return ""
    if len(asked.text()) > CALL_CHARACTERS:
        return f"A call of over {CALL_CHARACTERS:,} characters cannot be approved, so make it in smaller parts."
    codes = ApprovalCodes(session.home)
    try:
        code, is_approved = await session.workers.in_thread(lambda: codes.use_or_issue(asked, event_ids[0]))
    except HostError as error:
        return f"No code for approving it could be saved: {error}"
    command = f"kward-host approve {code}"
    if not is_approved:
        translation.reply.notes.append(f"To allow this call once, run in a terminal of your own: {command}")
        return f"Ask the user to run `{command}` in their own terminal. Then repeat exactly the same call."
    _record_use(translation, code, event_ids)
    return None


def _record_use(translation: Translation, code: str | None, event_ids: list[str]) -> None:
    if audit := translation.session.audit_log:
        audit.append("".join(approval_line("approval_used", code, event_id) for event_id in event_ids))


def _asked_call(translation: Translation, call: ToolCall, asks: list[list[str]]) -> AskedCall:
    tool_input = thaw(dict(translation.reply.new_input or translation.event["tool_input"]))
    if call.name == "run_shell_command":  # A model words this anew each time, and it changes nothing that runs.
        tool_input.pop("description", None)
    path = to_text(call.arguments.get("path")) if call.counterpart else ""
    tool = translation.event["tool_name"]
    return AskedCall(translation.agent.title, translation.root, call.cwd, tool, tool_input, path or None, asks)
