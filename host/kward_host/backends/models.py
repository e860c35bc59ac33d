"""Which model to talk to, and how to reach it. pydantic-ai is imported only when one is opened."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from importlib import import_module
from typing import TYPE_CHECKING, Any

from kward_host.backends.model_types import MODEL_FORMS, Message, ModelError, ModelName, ModelUnusable, OnEvent
from kward_host.base.extras import lacking
from kward_host.base.network import client_options, proxy_for
from kward_host.base.tasks.concurrency import Workers

if TYPE_CHECKING:
    from pydantic_ai.models import Model

MODEL_VARIABLE = "KWARD_HOST_MODEL"
KEY_VARIABLE = "KWARD_HOST_MODEL_KEY"
NO_MODEL = f"No model is set. Give --model, or kward_host.model in config.json, as {MODEL_FORMS}."


class Models:
    """One generation's choice of model."""

    def __init__(self, configured: str | None, workers: Workers) -> None:
        self._default = (os.environ.get(MODEL_VARIABLE) or configured or "").strip()
        self._workers = workers

    def choose(self, model: str | None = None, provider: str | None = None) -> ModelName:
        """The default, unless told otherwise. A `model` with no provider in it is the default provider's."""
        if model and not provider and (":" in model or not self._default):
            return ModelName.parse(model)
        if self._default:
            return ModelName.parse(self._default).changed(provider, model)
        if not (provider and model):
            raise ModelUnusable(NO_MODEL)
        return ModelName(provider, model)

    def why_unusable(self, model: str | None = None) -> str | None:
        """Why no request could be made, as far as that shows without making one."""
        try:
            self.choose(model)
        except ModelError as error:
            return str(error)
        return lacking("agent")

    @asynccontextmanager
    async def open(self, name: ModelName) -> AsyncIterator[Model]:
        """Raises ModelError."""
        advice = lacking("agent")
        if advice:
            raise ModelUnusable(advice)
        async with AsyncExitStack() as stack:
            model = await self._workers.in_thread(lambda: _build(name, stack))  # Its imports take seconds.
            yield await stack.enter_async_context(model)

    async def chat(
        self,
        messages: Sequence[Message],
        name: ModelName,
        *,
        tools: Sequence[Message] = (),
        reasoning: str | None = None,
        max_tokens: int | None = None,
        text_format: Message | None = None,
        on_event: OnEvent = lambda _kind, _payload: None,
    ) -> dict[str, Any]:
        """One streamed request, with retries, in Kward's shapes. It runs no tools. Raises ModelError."""
        async with self.open(name) as model:
            from kward_host.backends.requests import request

            return await request(model, name, messages, tools, reasoning, max_tokens, on_event, text_format)


def _build(name: ModelName, stack: AsyncExitStack) -> Model:
    import_module("kward_host.backends.requests")
    from pydantic_ai.models import infer_model

    try:
        if name.url is None:
            return infer_model(f"{name.provider}:{name.model}")
        from openai import DefaultAsyncHttpxClient
        from pydantic_ai.models.openai import OpenAIChatModel
        from pydantic_ai.providers.openai import OpenAIProvider

        client = DefaultAsyncHttpxClient(**client_options(proxy_for(name.url)))
        stack.push_async_callback(client.aclose)
        key = os.environ.get(KEY_VARIABLE) or "none"  # Never OPENAI_API_KEY, which is not this server's to see.
        return OpenAIChatModel(name.model, provider=OpenAIProvider(name.url, key, http_client=client))
    except Exception as error:  # Each provider's SDK has errors of its own for a missing key or package.
        raise ModelUnusable(f"The model {name.provider}:{name.model} cannot be used: {error}") from None
