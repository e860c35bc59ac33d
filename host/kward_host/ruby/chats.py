"""The model requests that Ruby plugins have under way. Its methods are the shim's `client.*` calls."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from kward_host.plugins.call import new_key
from kward_host.plugins.model_chat import Chat, current_model
from kward_host.plugins.responses import ResponseStream
from kward_host.plugins.services import Environment


class Chats:
    """The open model requests of one generation, by key."""

    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self._open: dict[str, Chat | ResponseStream] = {}

    def current(self) -> Any:
        return current_model(self._environment.models)

    def begin(self, messages: Any, options: Mapping[str, Any]) -> str:
        key = new_key()
        self._open[key] = Chat(self._environment, messages, options)
        return key

    def respond(self, request: Mapping[str, Any]) -> str:
        key = new_key()
        self._open[key] = ResponseStream(self._environment, request)
        return key

    def next(self, key: str) -> Any:
        return self._open[key].next()

    def cancel(self, key: str) -> None:
        chat = self._open.get(key)
        if chat:
            chat.task.cancel()

    def end(self, key: str) -> None:
        self._open.pop(key).task.cancel()
