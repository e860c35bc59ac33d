"""What our own agent adds to a turn: a saved transcript, steering, approvals and compaction."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from typing import Any, Protocol

from kward_host.agent import compaction
from kward_host.agent.prompt import Prompt, TurnOptions
from kward_host.agent.texts import tokens_used
from kward_host.agent.tools import outputs
from kward_host.agent.tools.offer import AgentTool
from kward_host.agent.transcript import Transcript
from kward_host.agent.turn import Declined, Turn
from kward_host.backends.model_types import Message, ModelError, ModelName, OnEvent
from kward_host.backends.models import Models
from kward_host.base.clock import timestamp
from kward_host.base.errors import Diagnostic
from kward_host.base.tasks.concurrency import now
from kward_host.base.values import valid_text
from kward_host.pipeline.approval import ask_for_approval
from kward_host.pipeline.outcome import Outcome
from kward_host.pipeline.tools.tool_result import ToolResult, declined_by_user
from kward_host.session import Session

_SYSTEM = (
    "You are a coding agent in the folder {workspace}. Today is {today}. Use the tools to look before you answer, and "
    "be brief. A result that starts with `Declined:` is the user's policy: say so, and do not work around it."
)


class ConversationState(Protocol):
    """What a turn uses of the conversation that it belongs to."""

    session: Session
    transcript: Transcript
    window: int
    context: list[str]

    async def tools(self, options: TurnOptions) -> list[AgentTool]: ...


class OwnTurn(Turn):
    """One turn of our own agent."""

    def __init__(
        self, conversation: ConversationState, models: Models, model: ModelName, options: TurnOptions, on_event: OnEvent
    ) -> None:
        super().__init__(conversation.session)
        self.transcript = conversation.transcript
        self.models = models
        self.model = model
        self.options = options
        self.conversation = conversation
        self._on_event = on_event
        self._prompt: Message | None = None
        self._steering: list[str] = []
        self.offered: list[AgentTool] = []
        self._mcp_changes: int | None = None  # The count when `offered` was listed.
        self._call_began = 0.0

    async def accept(self, prompt: Prompt) -> Prompt:
        """The prompt as the hooks leave it. Raises Declined."""
        text, shown = await self.start(prompt.text, prompt.display, "system" if prompt.command else "user")
        return replace(prompt, text=text, shown=shown)

    async def begin(self, prompt: Prompt) -> None:
        await self.tools()
        message = prompt.message()
        self.store(message)
        self._prompt = message
        await self.build_context()

    async def make_room(self) -> None:
        window = self.conversation.window
        if tokens_used(self.transcript.messages) > window - compaction.reserve(window):
            await self.compact()

    async def compact(self) -> bool:
        """Summarise what came before this turn, if there is anything, and say whether that worked."""
        first = next(index for index, message in enumerate(self.transcript.messages) if message is self._prompt)
        if all(message.get("role") == "compactionSummary" for message in self.transcript.messages[:first]):
            return False
        report = self.session.report
        try:
            await compaction.summarise(self.session, self.transcript, first, self.model)
        except (ModelError, Declined) as error:
            report(Diagnostic(f"The conversation could not be compacted: {error}"))
            return False
        report(Diagnostic("The conversation was long, so its earlier turns are now a summary.", level="notice"))
        return True

    async def system_texts(self) -> list[str]:
        ours = _SYSTEM.format(workspace=valid_text(str(self.session.workspace)), today=date.today())
        given = filter(None, [self.options.prompt_context, *self.conversation.context])
        return [ours, *given, *await super().system_texts()]

    def history(self) -> list[Message]:
        """What a command asked for is a system message in its own turn, and is left out of later ones."""
        return [
            {"role": "system", "content": message["plugin_system_turn"]["system"]}
            if "plugin_system_turn" in message
            else message
            for message in self.transcript.messages
            if "plugin_system_turn" not in message or message is self._prompt
        ]

    async def tools(self) -> list[AgentTool]:
        """Those that the turn began with, until an MCP server says that its tools have changed."""
        changes = self.session.mcp_pool.changes
        if changes != self._mcp_changes:
            self.offered, self._mcp_changes = await self.conversation.tools(self.options), changes
        return self.offered

    async def steer(self, text: str) -> bool:
        if self._prompt is None or self.ended:
            return False
        self._steering.append(text)
        await self.tell("turn_steered", {"input": text, "created_at": timestamp()})
        return True

    def apply_steering(self) -> None:
        count = len(self._steering)
        if count:
            while self._steering:
                self.store({"role": "user", "content": self._steering.pop(0)})
            self._on_event("steering_applied", {"count": count})

    async def begin_call(self, call: Message) -> None:
        await self.end_unusable_calls(before=call)
        self._call_began = now()
        await super().begin_call(call)

    async def end_unusable_calls(self, before: Message | None = None) -> None:
        """Calls run in order, so any that has been passed over could not be made."""
        while self.open_calls and (call := self.open_calls[0]) is not before:
            self._call_began, name = now(), call["function"]["name"]
            await super().begin_call(call)
            known = any(tool.name == name for tool in self.offered)
            text = f"Error: the arguments of {name} must be one JSON object." if known else f"Unknown tool: {name}"
            await self.end_call(call, text, [])

    async def check(self, name: str, arguments: Mapping[str, Any], **origin: Any) -> Outcome | ToolResult:
        checked = await super().check(name, arguments, **origin)
        if isinstance(checked, ToolResult) or checked.decision == "ask" or not self.options.approve_each:
            return checked
        scope = self.session.scope
        answer = await ask_for_approval(scope, checked.event_id, "tool_call_before", checked.payload, asks=[])
        return checked if answer == "approved" else ToolResult.declined(declined_by_user(name))

    async def end_call(self, call: Message, text: str, context: list[str]) -> str:
        text = await self._fitted(call["function"]["name"], text)
        elapsed = round((now() - self._call_began) * 1000)
        self._on_event("tool_update", {"tool_call": call, "content": text, "elapsed_ms": elapsed})
        return await super().end_call(call, text, context)

    async def end(self, answer: str, *, may_go_on: bool = True) -> str | None:
        return self._steering[0] if self._steering else await super().end(answer, may_go_on=may_go_on)

    def abandon(self, result: str) -> None:
        """Leave the transcript of a failed or cancelled turn fit to go on with."""
        self.ended = True
        for call in list(self.open_calls):
            self.close_call(call, result)
        self.apply_steering()

    async def tell(self, kind: str, payload: Mapping[str, Any]) -> None:
        await super().tell(kind, payload)
        self._on_event(kind, payload)

    def store(self, message: Message) -> None:
        self.transcript.add(message)

    async def _fitted(self, name: str, text: str) -> str:
        key, size = outputs.output_id(text), len(text.encode())
        is_repeat = key in self.transcript.outputs
        outcome = await self.emit(
            "tool_output_compact_before", {"tool_name": name, "bytes": size, "duplicate": is_repeat}
        )
        if not outcome.allowed or name in outputs.PAGED_TOOLS or not outputs.is_long(text):
            return text
        short = outputs.shortened(text, is_repeat=is_repeat)
        if len(short.encode()) >= size:
            return text
        if not is_repeat:
            self.transcript.keep_output(key, text)
        sizes = {"bytes_before": size, "bytes_after": len(short.encode())}
        await self.emit("tool_output_compact_after", {"tool_name": name, **sizes, "compacted": True})
        return short
