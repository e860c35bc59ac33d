"""What `host.codex_responses` does: one request to the configured provider, streamed as the Responses API's events."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Mapping
from typing import Any

from kward_host.backends.model_types import Message, ModelError, ModelName, ModelUnusable
from kward_host.base.errors import Diagnostic
from kward_host.base.values import freeze, to_text
from kward_host.plugins.calls.cancellation import Cancelled
from kward_host.plugins.services.host import Environment
from kward_host.plugins.services.model_chat import output_format

_NOT_FOUND = 404
_BAD_GATEWAY = 502


class ResponseStream:
    """One request to the provider. It runs on the loop, and queues its events for the plugin to take."""

    def __init__(self, environment: Environment, request: Mapping[str, Any]) -> None:
        """Raises ValueError for a request of the wrong shape."""
        self._environment = environment
        self._messages = _messages(request["input"], request["instructions"])
        self._text_format = output_format(request["text"])
        self._max_tokens = request["max_output_tokens"]
        self._deltas = asyncio.Queue[str | None]()
        self.task = environment.workers.in_task(self._respond(to_text(request["model"])))
        self.task.add_done_callback(lambda _: self._deltas.put_nowait(None))

    async def next(self) -> Any:
        """The next event. The last is `response.completed`, or an `error.*` event, which the shim raises."""
        delta = await self._deltas.get()
        if self.task.cancelled():
            raise Cancelled("cancelled")
        return freeze(self.task.result() if delta is None else {"type": "response.output_text.delta", "delta": delta})

    async def _respond(self, model: str) -> dict[str, Any]:
        try:
            reply = await self._ask_for(model)
        except ModelUnusable as error:
            self._report(error)
            return {"type": "error.authentication", "message": str(error)}
        except ModelError as error:
            self._report(error)  # The provider's words are for the user. A plugin may pass its error on to strangers.
            return {"type": "error.request", "status": error.status or _BAD_GATEWAY}
        response = {"id": f"codex-{os.urandom(12).hex()}", "usage": reply.get("usage")}
        return {"type": "response.completed", "response": response}

    async def _ask_for(self, model: str) -> Message:
        """A plugin written for Kward names one of Codex's models, which another provider does not have."""
        configured = self._environment.models.choose()
        wanted = configured.changed(None, model)
        try:
            return await self._ask(wanted)
        except ModelError as error:
            if error.status != _NOT_FOUND or wanted == configured:
                raise
        message = f"host.codex_responses: the provider has no model {model}, so {configured.model} answers."
        self._environment.report(Diagnostic(message, level="notice"))
        return await self._ask(configured)

    async def _ask(self, name: ModelName) -> Message:
        return await self._environment.models.chat(
            self._messages, name, max_tokens=self._max_tokens, text_format=self._text_format, on_event=self._hear
        )

    def _hear(self, kind: str, payload: Mapping[str, Any]) -> None:
        if kind == "assistant_delta":
            self._deltas.put_nowait(payload["delta"])

    def _report(self, error: ModelError) -> None:
        self._environment.report(Diagnostic(f"host.codex_responses: {error}"))


def _messages(given: Any, instructions: Any) -> list[Message]:
    if not isinstance(given, list):
        raise ValueError("Codex input must be an array of messages")
    for index, message in enumerate(given):
        has_role = isinstance(message, dict) and message.get("role") in ("user", "assistant")
        if not (has_role and isinstance(message.get("content"), str)):
            raise ValueError(f"Codex input message {index} must have the role user or assistant, and string content")
    system = [{"role": "system", "content": instructions}] if instructions and isinstance(instructions, str) else []
    return [*system, *({"role": message["role"], "content": message["content"]} for message in given)]
