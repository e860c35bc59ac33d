"""A Python tab's `host.client`."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Iterator, Mapping, Sequence
from typing import Any

from kward_host.base.values import freeze, thaw
from kward_host.plugins.services.host import Environment
from kward_host.plugins.services.model_chat import DONE, Chat, current_model

Event = dict[str, Any]


class ModelClient:
    """Sends single requests to the configured model. No hook or tool runs."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self.current_provider, self.current_model = current_model(environment.models).values()

    def chat(
        self,
        messages: Sequence[Mapping[str, Any]],
        *,
        tools: Sequence[Mapping[str, Any]] = (),
        provider: str | None = None,
        model: str | None = None,
        reasoning: str | None = None,
        max_tokens: int | None = None,
    ) -> ChatReply:
        """Iterate over it, with `for` or `async for`, for events that a driver can yield as they are.

        The last has the type `assistant_message`, and the whole `message`.
        """
        options = {
            "tools": tools,
            "provider": provider,
            "model": model,
            "reasoning": reasoning,
            "max_tokens": max_tokens,
        }
        return ChatReply(self._environment, freeze(messages), freeze(options))


class ChatReply:
    """One reply of a model, as it streams: iterate over its events, with `async for` in an `async` driver."""

    def __init__(self, environment: Environment, messages: Any, options: Any) -> None:
        self._environment = environment
        self._request = messages, options

    async def __aiter__(self) -> AsyncGenerator[Event, None]:
        chat = Chat(self._environment, *self._request)
        try:
            while (event := await chat.next())[0] != DONE:
                yield {"type": event[0], **event[1]}
        finally:
            chat.task.cancel()
        yield {"type": "assistant_message", "message": thaw(event[1])}

    def __iter__(self) -> Iterator[Event]:
        workers, events = self._environment.workers, self.__aiter__()
        if workers.on_loop:
            raise RuntimeError("in an async driver, write `async for`")

        async def take() -> Event | None:
            return await anext(events, None)

        try:
            while event := workers.wait_for(take()):
                yield event
        finally:
            workers.soon(lambda: workers.in_task(events.aclose()))
