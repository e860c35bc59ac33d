"""What a tab's `host.client` does, in either language: one request to the model. No hook or tool runs."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping
from typing import Any

from kward_host.backends.model_types import Message, ModelError
from kward_host.backends.models import Models
from kward_host.base.values import freeze
from kward_host.plugins.calls.cancellation import Cancelled
from kward_host.plugins.services.host import Environment

DONE = "done"


def current_model(models: Models) -> dict[str, str | None]:
    try:
        name = models.choose()
    except ModelError:
        return {"provider": None, "model": None}
    return {"provider": name.provider, "model": name.model}


def output_format(text: Any) -> Message | None:
    """The format in the Responses API's `text` option. Raises ValueError."""
    if text is None:
        return None
    if not (isinstance(text, dict) and isinstance(text.get("format"), dict | None)):
        raise ValueError("The text format must be an object, such as { format: { type: 'json_object' } }")
    return text.get("format")


class Chat:
    """One request to the model. It runs on the loop, and queues its events for the plugin's thread to take."""

    def __init__(self, environment: Environment, messages: Any, options: Mapping[str, Any]) -> None:
        if not (isinstance(messages, list) and isinstance(options["tools"], list)):
            raise ValueError("host.client.chat needs its messages and its tools as lists")
        self._events = asyncio.Queue[tuple[str, Mapping[str, Any]] | None]()
        name = environment.models.choose(options["model"], options["provider"])
        given = {key: options[key] for key in ("tools", "reasoning", "max_tokens")}
        given["text_format"] = output_format(options.get("text_format"))
        request = environment.models.chat(
            messages, name, **given, on_event=lambda *event: self._events.put_nowait(event)
        )
        self.task = environment.workers.in_task(request)
        self.task.add_done_callback(lambda _: self._events.put_nowait(None))

    async def next(self) -> Any:
        """An event's name and payload; at the end, `done` and the assistant's message."""
        event = await self._events.get()
        if event:
            return freeze(event)
        if self.task.cancelled():
            raise Cancelled("cancelled")
        return freeze([DONE, self.task.result()])
