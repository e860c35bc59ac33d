"""One run of a pydantic-ai agent as a Kward turn."""

from __future__ import annotations

from collections.abc import AsyncIterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pydantic_ai import CallToolsNode, DeferredToolRequests, ModelRequestNode, RunContext, UserPromptNode
from pydantic_ai import messages as ai
from pydantic_ai.capabilities import AbstractCapability, CapabilityOrdering
from pydantic_ai.exceptions import SkipModelRequest, ToolFailed
from pydantic_ai.models import AbstractModel, Model, ModelRequestContext, infer_model
from pydantic_ai.tools import ToolDefinition
from pydantic_ai.toolsets import AbstractToolset
from pydantic_core import to_json
from pydantic_graph import End

from kward_host.agent.toolsets import Binding, Guarded, Offered, check_call
from kward_host.agent.turn import Declined, Turn
from kward_host.backends import messages
from kward_host.backends.model_types import Message, ModelName
from kward_host.backends.requests import deltas, settings_for
from kward_host.base.errors import HostError
from kward_host.base.values import to_text
from kward_host.pipeline.tools.tool_result import ToolResult, report_hints

_TEXT = str | ai.TextContent


class Innermost(AbstractCapability[Any]):
    """Nothing may change a call or a request after the guards have seen it."""

    def get_ordering(self) -> CapabilityOrdering:
        return CapabilityOrdering(position="innermost")


class TurnCapability(Innermost):
    """Ties one run of a pydantic-ai agent to a `Turn`, and lives as long as the run."""

    def __init__(self, binding: Binding) -> None:
        self.binding = binding
        self.serving = ModelName("", "")
        self._refused = False

    @property
    def turn(self) -> Turn:
        return self.binding.turn

    def get_toolset(self) -> AbstractToolset[Any]:
        return Offered(self.binding)

    def get_wrapper_toolset(self, toolset: AbstractToolset[Any]) -> AbstractToolset[Any]:
        return Guarded(toolset, self.binding)

    async def after_node_run(self, ctx: RunContext[Any], *, node: Any, result: Any) -> Any:
        if isinstance(node, UserPromptNode):
            await self.begin(ctx, result.request if isinstance(result, ModelRequestNode) else None)
        if isinstance(node, CallToolsNode) and isinstance(result, ModelRequestNode):
            await self.end_calls_that_never_ran(result.request)
        finished = isinstance(result, End) and not isinstance(result.data.output, DeferredToolRequests)
        if finished and isinstance(node, CallToolsNode) and (prompt := await self.turn.end(_text(result.data.output))):
            return ModelRequestNode(ai.ModelRequest([ai.UserPromptPart(prompt)]))
        return result

    async def after_run(self, ctx: RunContext[Any], *, result: Any) -> Any:
        if not (self.turn.ended or isinstance(result.output, DeferredToolRequests)):  # As under `run_stream`.
            await self.turn.end(_text(result.output), may_go_on=False)
        return result

    async def before_model_request(
        self, ctx: RunContext[Any], request_context: ModelRequestContext
    ) -> ModelRequestContext:
        request, self._refused = request_context, False
        self.serving = self.name_of(request.model)
        self._instruct(request, await self.turn.system_texts())
        # A transcript can be large, so it is copied only for hooks that will read it.
        if await self.turn.is_heard("model_request_before", "turn_model_request_before"):
            known, sent = len(self.turn.context), self._describe(request)
            try:
                await self._apply(request, sent, await self.turn.request(sent))
            except Declined as refusal:
                self._refused = True
                report_hints(refusal.hints, self.turn.session.report)
                response = ai.ModelResponse([ai.TextPart(refusal.reason)])
                await self.turn.responded(messages.from_response(response, self.serving), by_model=False)
                raise SkipModelRequest(response) from None
            self._instruct(request, self.turn.context[known:])
        return request

    async def after_model_request(
        self, ctx: RunContext[Any], *, request_context: ModelRequestContext, response: ai.ModelResponse
    ) -> ai.ModelResponse:
        if not self._refused:
            for part in () if request_context.streaming else response.parts:
                await self._tell_deltas(ai.PartStartEvent(index=0, part=part))
            await self.turn.responded(messages.from_response(response, self.serving), by_model=True)
        return response

    @property
    def has_wrap_run_event_stream(self) -> bool:
        """We hear a stream if there is one. Saying yes would make every run stream, which some models cannot."""
        return False

    async def wrap_run_event_stream(self, ctx: RunContext[Any], *, stream: AsyncIterable[Any]) -> AsyncIterable[Any]:
        async for event in super().wrap_run_event_stream(ctx, stream=stream):
            if not self._refused:
                await self._tell_deltas(event)
            yield event

    async def after_tool_validate(
        self, ctx: RunContext[Any], *, call: ai.ToolCallPart, tool_def: ToolDefinition, args: dict[str, Any]
    ) -> dict[str, Any]:
        """A tool that runs outside the agent never reaches the toolset, so it is checked here."""
        if tool_def.kind != "external":
            return args
        shown, checked, changed = await check_call(self.binding, ctx, tool_def, args)
        if isinstance(checked, ToolResult):
            raise ToolFailed(await self.turn.end_call(shown, checked.text, []))
        if changed is not None:
            call.args = args = changed
        return args

    async def begin(self, ctx: RunContext[Any], request: ai.ModelRequest | None) -> None:
        """The prompt is taken from the first request, since some callers pass it as the end of the history."""
        self.turn.session.messages = list(messages.from_model(ctx.messages))
        self.turn.agent = self.envelope(self.name_of(ctx.model), (ctx.model_settings or {}).get("thinking"))
        prompts = [part for part in request.parts if isinstance(part, ai.UserPromptPart)] if request else []
        if request is None or not prompts:
            return
        content = [
            each for part in prompts for each in ([part.content] if isinstance(part.content, str) else part.content)
        ]
        texts = [each if isinstance(each, str) else each.content for each in content if isinstance(each, _TEXT)]
        text, _ = await self.turn.start("\n".join(texts))
        if text != "\n".join(texts):
            rest = [each for each in content if not isinstance(each, _TEXT)]
            others = [part for part in request.parts if not isinstance(part, ai.UserPromptPart)]
            request.parts = [*others, replace(prompts[0], content=[text, *rest] if rest else text)]
        for message in messages.from_model([request]):
            self.turn.store(message)
        await self.turn.build_context()

    async def end_calls_that_never_ran(self, request: ai.ModelRequest) -> None:
        results = {each["tool_call_id"]: each["content"] for each in messages.from_model([request]) if "name" in each}
        for call in [call for call in self.turn.open_calls if call["id"] in results]:
            await self.turn.end_call(call, results[call["id"]], [])

    def name_of(self, model: AbstractModel) -> ModelName:
        return ModelName(model.system, model.model_name)

    async def other_model(self, current: Model, name: ModelName) -> Model:
        if name.provider == current.system and current.provider:
            kind: Any = type(current)
            other: Model = kind(name.model, provider=current.provider)
            return other
        return infer_model(f"{name.provider}:{name.model}")

    @staticmethod
    def envelope(name: ModelName, thinking: Any) -> dict[str, Any]:
        reasoning = "none" if thinking is False else thinking if isinstance(thinking, str) else None
        return {"provider": name.provider, "model": name.model, "reasoning": reasoning}

    async def _tell_deltas(self, event: object) -> None:
        for kind, payload in deltas(event):
            await self.turn.tell(kind, payload)

    def _instruct(self, request: ModelRequestContext, texts: Sequence[str]) -> None:
        given = request.model_request_parameters.instruction_parts or []
        if texts:  # As one part, since some local models take only one system message.
            parts = [*given, ai.InstructionPart("\n\n".join(texts), dynamic=True)]
            request.model_request_parameters = replace(request.model_request_parameters, instruction_parts=parts)

    def _describe(self, request: ModelRequestContext) -> dict[str, Any]:
        parameters = request.model_request_parameters
        system = ai.InstructionPart.join(parameters.instruction_parts or [])
        history: list[Message] = [{"role": "system", "content": system}] if system else []
        return {
            "messages": [*history, *self.history(request)],
            "tools": [messages.from_definition(tool) for tool in parameters.function_tools],
            **self.envelope(self.serving, (request.model_settings or {}).get("thinking")),
            "provider_required": False,
        }

    def history(self, request: ModelRequestContext) -> list[Message]:
        return list(messages.from_model(request.messages))

    async def _apply(self, request: ModelRequestContext, sent: Mapping[str, Any], final: Mapping[str, Any]) -> None:
        changed = {key for key in sent if final.get(key) != sent[key]}
        parameters = request.model_request_parameters
        try:
            if "messages" in changed:
                request.messages = messages.rebuilt(final["messages"], request.messages)
                parameters = replace(parameters, instruction_parts=[])
            if "tools" in changed:
                kept = list(zip(sent["tools"], parameters.function_tools, strict=True))
                tools = [
                    next((own for was, own in kept if was == t), None) or messages.to_definition(t)
                    for t in final["tools"]
                ]
                parameters = replace(parameters, function_tools=tools)
        except (TypeError, ValueError) as error:
            raise HostError(f"A hook at model_request_before left a request that cannot be sent: {error}.") from None
        request.model_request_parameters = parameters
        if "reasoning" in changed:
            others: Any = {key: value for key, value in (request.model_settings or {}).items() if key != "thinking"}
            request.model_settings = others | settings_for(final["reasoning"])
        if changed & {"provider", "model"}:
            self.serving = self.serving.changed(to_text(final["provider"]), to_text(final["model"]))
            request.model = await self.other_model(request.model, self.serving)


def _text(output: Any) -> str:
    return to_text(output) if isinstance(output, str | None) else to_json(output, fallback=str).decode()
