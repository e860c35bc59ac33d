"""The names, messages and errors of models. They need no model library, so every layer may use them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from kward_host.base.errors import HostError

LOCAL = "local"
MODEL_FORMS = "PROVIDER:NAME, such as openai:gpt-5, or a server's URL, such as http://127.0.0.1:8080/v1"

Message = Mapping[str, Any]
# Hears what streams, by its name as a transcript event.
OnEvent = Callable[[str, Mapping[str, Any]], object]


class ModelError(HostError):
    """The model cannot be reached, or gave no usable answer."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status  # That of the provider's HTTP reply, if it refused.


class ModelUnusable(ModelError):
    """No request was made: there is no model, no key for it, or no library."""


class ContextFull(ModelError):
    """The request is more than the model can take."""


def tool_message(call_id: str, name: str, content: str) -> dict[str, Any]:
    return {"role": "tool", "tool_call_id": call_id, "name": name, "content": content}


@dataclass(frozen=True)
class ModelName:
    """`provider:model` as pydantic-ai spells it, or `url#model` for a server that speaks OpenAI's chat API."""

    provider: str
    model: str
    url: str | None = None

    @classmethod
    def parse(cls, text: str) -> ModelName:
        if text.lower().startswith(("http://", "https://")):
            url, _, model = text.partition("#")
            return cls(LOCAL, model or "default", url)
        provider, _, model = text.partition(":")
        if not (provider and model):
            raise ModelError(f"{text} does not name a model. Write {MODEL_FORMS}.")
        return cls(provider, model)

    def changed(self, provider: str | None, model: str | None) -> ModelName:
        """With another model of the same provider or server, or with another provider."""
        if provider and provider != self.provider:
            return ModelName(provider, model or self.model)
        return ModelName(self.provider, model or self.model, self.url)
