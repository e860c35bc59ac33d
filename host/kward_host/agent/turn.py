"""What hooks and observers hear of one turn, in Kward's order, whichever agent takes it."""

from __future__ import annotations

from collections.abc import Awaitable, Mapping, Sequence
from typing import Any

from kward_host.agent.tools.offer import AgentTool, plugin_tools
from kward_host.backends.model_types import Message, tool_message
from kward_host.base.errors import Diagnostic, HostError, UsageError
from kward_host.pipeline.extra_rounds import ExtraRounds, out_of_rounds
from kward_host.pipeline.outcome import Outcome
from kward_host.pipeline.tools.tool_result import DECLINED, ToolResult, refusal, report_hints
from kward_host.session import Session, run_checked_tool


class Declined(HostError):
    """A hook refused a prompt or an operation. The message is for the user, and `reason` is for a model."""

    def __init__(self, reason: str, hints: Sequence[str] = ()) -> None:
        super().__init__("\n".join([reason, *hints]))
        self.reason = reason
        self.hints = hints


async def announce(session: Session, event: str, payload: Mapping[str, Any], **context: Any) -> Outcome:
    """Emit an event, and show its warnings."""
    outcome = await session.emit(event, payload, **context)
    show_warnings(session, outcome)
    return outcome


async def permitted(session: Session, event: str, payload: Mapping[str, Any], **context: Any) -> Outcome:
    """Emit an event at which a hook can stop something. Raises Declined if one does."""
    outcome = await announce(session, event, payload, **context)
    if not outcome.allowed:
        raise Declined(DECLINED + (outcome.reason or "lifecycle hook denied the operation"), outcome.hints)
    return outcome


def show_warnings(session: Session, outcome: Outcome) -> None:
    for text in outcome.warnings:
        session.report(Diagnostic(text))


class Turn:
    """Emits the events of one turn, from the prompt to the answer, and is then dropped."""

    def __init__(self, session: Session) -> None:
        self.session = session
        self.agent: dict[str, Any] = {}  # The envelope's `provider`, `model` and `reasoning`.
        self.input = ""
        self.ended = False
        self.open_calls: list[Message] = []  # Of the last response, those that have no result yet.
        self.context: list[str] = []  # What hooks want the model to know.
        self._rounds = ExtraRounds()

    async def start(self, text: str, shown: str | None = None, role: str = "user") -> tuple[str, str | None]:
        """The prompt and its shown form, as the hooks leave them. Raises Declined."""
        payload = {"input": text, "display_input": shown, "input_role": role}
        outcome = await permitted(self.session, "turn_start", payload, agent=self.agent)
        self.context += outcome.context
        self.input, shown = outcome.payload["input"], outcome.payload["display_input"]
        if not (isinstance(self.input, str) and isinstance(shown, str | None)):
            raise HostError("A hook at turn_start changed the input to something that is not text.")
        return self.input, shown

    async def build_context(self) -> None:
        await self.emit("turn_context_build_before", {"message_count": len(self.session.messages)})
        await self.make_room()
        await self.emit("turn_context_build_after", {"message_count": len(self.session.messages)})

    async def system_texts(self) -> list[str]:
        """Asked before each request, so a plugin's prompt context is never stale."""
        return list(dict.fromkeys(filter(None, [await self.session.prompt_context(), *self.context])))

    async def is_heard(self, *events: str) -> bool:
        await self.session.started_generation()
        return any(hook.event in events for hook in self.session.hooks)

    async def request(self, payload: Mapping[str, Any]) -> Mapping[str, Any]:
        """The request as the hooks leave it. Raises Declined."""
        outcome = await permitted(self.session, "model_request_before", payload, agent=self.agent)
        self.context += outcome.context
        await self.emit("turn_model_request_before", outcome.payload)
        return outcome.payload

    async def responded(self, message: Message, *, by_model: bool) -> None:
        if by_model:
            await self.emit("model_response_after_parse", {"message": message})
            await self.emit("turn_model_response_complete", {"message": message})
        try:
            await self.tell("assistant_message", {"message": message})
        finally:
            self.store(message)
            self.open_calls = list(message.get("tool_calls", ()))

    async def begin_call(self, call: Message) -> None:
        await self.tell("tool_call", {"tool_call": call})

    async def check(self, name: str, arguments: Mapping[str, Any], **origin: Any) -> Outcome | ToolResult:
        """The outcome of a call that may run, or else the result of one that may not."""
        try:
            outcome = await self.session.check_tool(name, arguments, agent=self.agent, **origin)
        except UsageError as error:
            return ToolResult.failed(error)
        show_warnings(self.session, outcome)
        if outcome.allowed:
            return outcome
        report_hints(outcome.hints, self.session.report)
        return ToolResult.declined("\n\n".join([refusal(outcome, name), *outcome.context]))

    async def perform(self, checked: Outcome, work: Awaitable[ToolResult]) -> tuple[str, list[str]]:
        """The result of the call, and the context that its hooks gave."""
        context = list(checked.context)

        def on_outcome(outcome: Outcome) -> None:
            show_warnings(self.session, outcome)
            context.extend(outcome.context)

        result = await run_checked_tool(self.session, checked, work, on_outcome, agent=self.agent)
        return result.text, context

    async def end_call(self, call: Message, text: str, context: list[str]) -> str:
        """The text that the model gets."""
        text = "\n\n".join([text, *context])
        self.close_call(call, text)
        await self.tell("tool_result", {"tool_call": call, "content": text})
        return text

    def close_call(self, call: Message, text: str) -> None:
        if call in self.open_calls:
            self.open_calls.remove(call)
            self.store(tool_message(call["id"], call["function"]["name"], text))

    async def end(self, answer: str, *, may_go_on: bool = True) -> str | None:
        """The prompt for one more round, if a hook denies the end."""
        self.ended = True
        await self.tell("answer", {"content": answer})
        outcome = await self.emit(
            "turn_end", {"input": self.input, "answer": answer}, turn={"rounds": self._rounds.used}
        )
        if outcome.decision != "deny":
            return None
        report = self.session.report
        report_hints(outcome.hints, report)
        reason = outcome.reason or "A hook says that the work is not finished."
        if not may_go_on:
            report(Diagnostic(f"Stopping since the answer has been streamed, although a hook still says: {reason}"))
            return None
        if not self._rounds.take():
            report(Diagnostic(out_of_rounds(reason)))
            return None
        self.ended = False
        self.store({"role": "user", "content": reason})
        return reason

    async def emit(self, name: str, payload: Mapping[str, Any], **context: Any) -> Outcome:
        outcome = await announce(self.session, name, payload, agent=self.agent, **context)
        self.context += outcome.context
        return outcome

    async def tell(self, kind: str, payload: Mapping[str, Any]) -> None:
        await self.session.publish(kind, payload)

    def store(self, message: Message) -> None:
        self.session.messages = [*self.session.messages, message]

    async def tools(self) -> list[AgentTool]:
        """The tools that kward-host adds to the agent's own."""
        return await plugin_tools(self.session)

    async def make_room(self) -> None:
        """Compact the history. Does nothing unless overridden."""
