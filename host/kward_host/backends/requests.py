"""One request to a model: its settings, what streams from it, its retries and its errors."""

from __future__ import annotations

import asyncio
import traceback
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager
from dataclasses import replace
from itertools import count
from typing import Any, cast, get_args

from pydantic_ai import exceptions
from pydantic_ai import messages as ai
from pydantic_ai.capabilities import TRANSIENT_MODEL_ERRORS
from pydantic_ai.direct import model_request_stream
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.output import OutputObjectDefinition
from pydantic_ai.settings import ModelSettings, ThinkingEffort

from kward_host.backends.messages import from_response, repaired, to_definition, to_model
from kward_host.backends.model_types import ContextFull, Message, ModelError, ModelName, OnEvent
from kward_host.base.config import debugging
from kward_host.base.errors import HostError, UsageError
from kward_host.base.limits import MODEL_ATTEMPTS
from kward_host.base.values import thaw, valid_text

_LONGEST_WAIT_SECONDS = 30
_EXCERPT = 500


class Retrying(WrapperModel):
    """Tries a stream again if it fails to open. The SDKs would do that in silence, and plugins want to hear of it."""

    def __init__(
        self, model: Model, name: ModelName, tell: Callable[[str, Mapping[str, Any]], Awaitable[None]]
    ) -> None:
        super().__init__(model)
        self._name = name
        self._tell = tell

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ai.ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: Any = None,
    ) -> AsyncGenerator[StreamedResponse]:
        settings = cast(ModelSettings, {**(model_settings or {}), "max_retries": 0})
        async with AsyncExitStack() as stack:
            for attempt in count(1):
                opening = self.wrapped.request_stream(messages, settings, model_request_parameters, run_context)
                try:
                    stream = await stack.enter_async_context(opening)
                    break
                except TRANSIENT_MODEL_ERRORS as error:
                    await self._wait_after(error, attempt)
            yield stream

    async def _wait_after(self, error: Exception, attempt: int) -> None:
        asked = getattr(error, "retry_after", None)
        delay = 2 ** (attempt - 1) if asked is None else asked
        if attempt >= MODEL_ATTEMPTS or delay > _LONGEST_WAIT_SECONDS:
            raise error
        about = {"provider": self._name.provider, "model": self._name.model, "error": _describe(error)}
        counts = {"attempt": attempt + 1, "max_attempts": MODEL_ATTEMPTS, "delay_seconds": delay}
        await self._tell("model_retry", about | counts | {"request_bytes": None})
        await asyncio.sleep(delay)


def settings_for(reasoning: Any, max_tokens: int | None = None) -> ModelSettings:
    settings = ModelSettings(max_tokens=max_tokens) if max_tokens else ModelSettings()
    if reasoning not in (None, "none", *get_args(ThinkingEffort)):
        raise UsageError(f"The reasoning effort must be none, {', '.join(get_args(ThinkingEffort))}.")
    if reasoning:
        settings["thinking"] = reasoning != "none" and reasoning
    return settings


def deltas(event: object) -> Iterator[tuple[str, dict[str, Any]]]:
    """The transcript events in one of pydantic-ai's."""
    match event:
        case ai.PartStartEvent(part=ai.TextPart(content=text)) if text:
            yield "assistant_delta", {"delta": text}
        case ai.PartDeltaEvent(delta=ai.TextPartDelta(content_delta=text)) if text:
            yield "assistant_delta", {"delta": text}
        case ai.PartStartEvent(part=ai.ThinkingPart(content=text), previous_part_kind=previous):
            if previous == "thinking":
                yield "reasoning_boundary", {}
            if text:
                yield "reasoning_delta", {"delta": text}
        case ai.PartDeltaEvent(delta=ai.ThinkingPartDelta(content_delta=thought)) if thought:
            yield "reasoning_delta", {"delta": thought}


@contextmanager
def model_errors(name: ModelName) -> Iterator[None]:
    try:
        yield
    except exceptions.ModelConnectionError as error:
        hint = f"Is a server running at {name.url}?" if name.url else "Check the network."
        raise ModelError(f"The model {name.model} cannot be reached: {_describe(error)} {hint}") from None
    except exceptions.ModelContextWindowExceededError as error:
        raise ContextFull(f"The model {name.model} cannot take this much: {_describe(error)}", 400) from None
    except (exceptions.AgentRunError, exceptions.UserError) as error:
        status = error.status_code if isinstance(error, exceptions.ModelHTTPError) else None
        raise ModelError(f"The model {name.model} failed: {_describe(error)}", status) from None
    except HostError:
        raise
    except Exception as error:  # The SDKs trust a server to send what it should.
        if debugging():
            traceback.print_exception(error)
        raise ModelError(f"The model {name.model} gave a reply that cannot be read: {error!r}"[:_EXCERPT]) from None


def _describe(error: Exception) -> str:
    if isinstance(error, exceptions.ModelHTTPError):
        said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        return valid_text(f"HTTP {error.status_code}: {said or 'no reason given'}")[:_EXCERPT]
    return valid_text(str(error))[:_EXCERPT]


def _asking_for(text_format: Message | None, model: Model) -> ModelRequestParameters:
    """`text_format` is an output format of the Responses API. Raises ValueError."""
    kind = text_format.get("type") if text_format else "text"
    if text_format is None or kind == "text":
        return ModelRequestParameters()
    if kind == "json_object":
        return ModelRequestParameters(output_mode="prompted", output_object=OutputObjectDefinition({"type": "object"}))
    if kind != "json_schema" or not isinstance(text_format.get("schema"), dict):
        raise ValueError("the format of text must have the type text, json_object, or json_schema with a schema")
    options = {key: text_format.get(key) for key in ("name", "description", "strict")}
    wanted = OutputObjectDefinition(thaw(text_format["schema"]), **options)
    is_native = model.profile.get("supports_json_schema_output")
    return ModelRequestParameters(output_mode="native" if is_native else "prompted", output_object=wanted)


async def request(
    model: Model,
    name: ModelName,
    messages: Sequence[Message],
    tools: Sequence[Message],
    reasoning: str | None,
    max_tokens: int | None,
    on_event: OnEvent,
    text_format: Message | None = None,
) -> dict[str, Any]:
    async def tell(kind: str, payload: Mapping[str, Any]) -> None:
        on_event(kind, payload)

    try:
        history = to_model(messages)
        offered = replace(_asking_for(text_format, model), function_tools=list(map(to_definition, tools)))
    except ValueError as error:
        raise UsageError(f"The request cannot be sent: {error}.") from None
    settings = settings_for(reasoning, max_tokens)
    with model_errors(name):
        async with model_request_stream(
            Retrying(model, name, tell), history, model_settings=settings, model_request_parameters=offered
        ) as stream:
            async for event in stream:
                for delta in deltas(event):
                    on_event(*delta)
            return from_response(repaired(stream.get()), name)
