"""What a `Frontend` is asked. Every text in these may come from a plugin or a model: show it as text."""

from __future__ import annotations

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

__all__ = ["Approval", "Ask", "Confirm", "Input", "Notify", "Option", "Progress", "Question", "Questions", "Select"]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Ask(_Model):
    """One hook's reason for asking."""

    hook_id: str
    message: str | None


class Approval(_Model):
    """`payload` is final: no hook changes it after this."""

    event_id: str
    event: str
    payload: dict[str, Any]
    asks: list[Ask]

    @property
    def messages(self) -> list[str]:
        return [ask.message for ask in self.asks if ask.message]


class Option(_Model):
    """One choice of a `Question` or a `Select`."""

    label: str
    value: str
    description: str | None = None


class Question(_Model):
    """One question with a few options. The user may also type an answer."""

    question: str
    header: str
    options: list[Option]


class Questions(_Model):
    """Questions that are answered together."""

    questions: list[Question]


class Select(_Model):
    """A request to pick one option."""

    title: str
    message: str | None
    options: list[Option]


class Confirm(_Model):
    """A request for yes or no."""

    title: str
    message: str
    default: bool


class Input(_Model):
    """A request for one line of text."""

    title: str
    placeholder: str | None
    default: str | None


class Progress(_Model):
    """How far some work has come. Updates of the same work share an `id`."""

    id: str
    message: str
    percent: int | float | None
    done: bool


class Notify(_Model):
    """A message that needs no answer."""

    message: str
    level: Literal["info", "success", "warning", "error"]
