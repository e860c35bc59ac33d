"""Our own agent: pydantic-ai's loop, with the capability, on a history that comes from the transcript."""

from __future__ import annotations

import asyncio
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from typing import Any

from pydantic_ai import Agent, RunContext, UsageLimits
from pydantic_ai import messages as ai
from pydantic_ai.models import AbstractModel, Model, ModelRequestContext

from kward_host.agent.capability import TurnCapability
from kward_host.agent.compaction import ASSUMED_WINDOW
from kward_host.agent.own_turn import OwnTurn
from kward_host.agent.prompt import Prompt
from kward_host.agent.toolsets import UNLIMITED, Binding
from kward_host.backends.messages import rebuilt, repaired
from kward_host.backends.model_types import ContextFull, Message, ModelName
from kward_host.backends.requests import Retrying, model_errors, settings_for
from kward_host.base.errors import HostError


async def run(turn: OwnTurn, prompt: Prompt) -> str:
    settings = settings_for(turn.options.reasoning)
    turn.agent = TurnCapability.envelope(turn.model, settings.get("thinking"))
    async with AsyncExitStack() as stack:
        capability = _OwnCapability(turn, stack)
        model = await capability.opened(turn.model)
        turn.conversation.window = model.context_window or ASSUMED_WINDOW
        stack.enter_context(turn.session.one_turn())
        prompt = await turn.accept(prompt)
        stack.enter_context(turn.transcript.held())
        agent = Agent(
            model,
            output_type=[str, type(None)],
            model_settings=settings,
            retries={"tools": UNLIMITED},
            capabilities=[capability],
        )
        try:
            await turn.begin(prompt)
            return await _answer(agent, turn)
        except BaseException as error:
            with suppress(HostError):  # The disk may be what failed.
                turn.abandon("Cancelled." if isinstance(error, asyncio.CancelledError) else f"Error: {error}")
            raise


async def _answer(agent: Agent[Any, Any], turn: OwnTurn) -> str:
    while True:
        try:
            with model_errors(turn.model), agent.parallel_tool_call_execution_mode("sequential"):
                return (await agent.run(turn.input, usage_limits=UsageLimits(request_limit=None))).output or ""
        except ContextFull:
            if not await turn.compact():
                raise


def _starts_with_system_text(request: ModelRequestContext) -> bool:
    first = next((part for message in request.messages for part in message.parts), None)
    return isinstance(first, ai.SystemPromptPart)


def _with_instructions_first(request: ModelRequestContext) -> ModelRequestContext:
    """pydantic-ai sends instructions after the leading system messages, and what a command asks must follow them."""
    parameters = request.model_request_parameters
    instructions = ai.InstructionPart.join(parameters.instruction_parts or [])
    if instructions and _starts_with_system_text(request):
        request.messages = [ai.ModelRequest([ai.SystemPromptPart(instructions)]), *request.messages]
        request.model_request_parameters = replace(parameters, instruction_parts=[])
    return request


class _OwnCapability(TurnCapability):
    def __init__(self, turn: OwnTurn, stack: AsyncExitStack) -> None:
        super().__init__(Binding())
        self.binding.turn = self._own = turn
        self._stack = stack
        self._opened: dict[ModelName, Model] = {}

    @property
    def has_wrap_run_event_stream(self) -> bool:
        return True

    def get_wrapper_model(self, model: Model) -> Model:
        return Retrying(model, self.serving, self._own.tell)

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        self._own.apply_steering()
        try:
            request_context.messages = rebuilt(self._own.history(), request_context.messages)
        except ValueError as error:
            raise HostError(f"The session {self._own.transcript.path} cannot be sent: {error}.") from None
        is_command_turn = _starts_with_system_text(request_context)  # A system message from a hook stays first.
        request = await super().before_model_request(ctx, request_context)
        return _with_instructions_first(request) if is_command_turn else request

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ai.ModelResponse
    ) -> ai.ModelResponse:
        return await super().after_model_request(ctx, request_context=request_context, response=repaired(response))

    async def begin(self, ctx: RunContext[Any], request: ai.ModelRequest | None) -> None:
        """The turn began before the run did."""

    def history(self, request: ModelRequestContext) -> list[Message]:
        return self._own.history()

    async def end_calls_that_never_ran(self, request: ai.ModelRequest) -> None:
        await self._own.end_unusable_calls()

    def name_of(self, model: AbstractModel) -> ModelName:
        return self._own.model

    async def other_model(self, current: Model, name: ModelName) -> Model:
        return await self.opened(name)

    async def opened(self, name: ModelName) -> Model:
        if name not in self._opened:
            self._opened[name] = await self._stack.enter_async_context(self._own.models.open(name))
        return self._opened[name]
