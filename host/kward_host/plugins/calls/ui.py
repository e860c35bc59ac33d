"""The rules of the six UI primitives: what a plugin may ask, and what an answer means. A fault is a ValueError."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from kward_host.base.values import to_text
from kward_host.plugins.contracts import one_of

BLOCKING = ("question", "select", "confirm", "input")
PRIMITIVES = (*BLOCKING, "progress", "notify")
TEXT_BYTES = 16_384
QUESTIONS = 4
OPTIONS = 100
LEVELS = ("info", "success", "warning", "error")
_ID_BYTES = 128

Fields = dict[str, Any]


def _question(questions: Any) -> Fields:
    if not isinstance(questions, list):
        raise ValueError("questions must be an array")
    if not 1 <= len(questions) <= QUESTIONS:
        raise ValueError(f"ui/question requires 1-{QUESTIONS} questions")
    return {"questions": [_one_question(question, f"question {n}") for n, question in enumerate(questions, 1)]}


def _one_question(question: Any, what: str) -> Fields:
    fields = _stripped(question, what, ("question", "header"), unsupported="multiSelect")
    options = question.get("options")
    if not isinstance(options, list):
        raise ValueError(f"{what} options must be an array")
    if not 2 <= len(options) <= 4:
        raise ValueError(f"{what} requires 2-4 options")
    keys = ("label", "description")
    checked = (_stripped(option, f"{what} option {n}", keys, "preview") for n, option in enumerate(options, 1))
    return fields | {"options": [option | {"value": option["label"]} for option in checked]}


def _stripped(item: Any, what: str, keys: tuple[str, str], unsupported: str) -> Fields:
    if not isinstance(item, Mapping):
        raise ValueError(f"{what} must be an object")
    if unsupported in item:
        raise ValueError(f"{what} {unsupported} is unsupported")
    fields = {key: _bounded(item.get(key), f"{what} {key}").strip() for key in keys}
    if not all(fields.values()):
        raise ValueError(f"{what} requires {' and '.join(keys)}")
    return fields


def _select(title: Any, options: Any, message: Any) -> Fields:
    if not isinstance(options, list):
        raise ValueError("select options must be an array")
    if not 1 <= len(options) <= OPTIONS:
        raise ValueError(f"select requires 1-{OPTIONS} options")
    checked = [_option(option, f"select option {n}") for n, option in enumerate(options, 1)]
    for key in ("label", "value"):
        if len({option[key] for option in checked}) < len(checked):
            raise ValueError(f"select option {key}s must be unique")
    return {"title": _required(title, "select title"), "message": _optional(message), "options": checked}


def _option(option: Any, what: str) -> Fields:
    if not isinstance(option, Mapping):
        return dict.fromkeys(("label", "value"), _required(option, what))
    label = _required(option.get("label"), f"{what} label")
    value = _required(option.get("value", label), f"{what} value")
    return {"label": label, "value": value, "description": _optional(option.get("description"))}


def _confirm(title: Any, message: Any, default: Any) -> Fields:
    if message is None:
        title, message = "Confirm", title
    texts = {"title": _required(title, "confirm title"), "message": _required(message, "confirm message")}
    return {**texts, "default": default is True}


def _input(title: Any, placeholder: Any, default: Any) -> Fields:
    return {
        "title": _required(title, "input title"),
        "placeholder": _optional(placeholder),
        "default": _optional(default),
    }


def _progress(progress_id: Any, message: Any, percent: Any, done: Any) -> Fields:
    return {
        "id": _required(progress_id, "progress id", _ID_BYTES),
        "message": _required(message, "progress message"),
        "percent": None if percent is None else _percent(percent),
        "done": done is True,
    }


def _percent(percent: Any) -> float:
    try:
        number = float(to_text(percent))
    except ValueError:
        number = -1
    if not 0 <= number <= 100:
        raise ValueError("progress percent must be between 0 and 100")
    return int(number) if number == int(number) else number


def _notify(message: Any, level: Any) -> Fields:
    level = one_of(level, LEVELS, "plugin notification level")
    return {"message": _required(message, "notification message"), "level": level}


# Each primitive's check of its positional arguments, and the name of its model in `kward_host.requests`.
REQUESTS: dict[str, tuple[Callable[..., Fields], str]] = {
    "question": (_question, "Questions"),
    "select": (_select, "Select"),
    "confirm": (_confirm, "Confirm"),
    "input": (_input, "Input"),
    "progress": (_progress, "Progress"),
    "notify": (_notify, "Notify"),
}


def as_text(fields: Fields) -> str:
    """Progress or a notification, for a frontend that can only `say`."""
    return str(fields["message"]) + ("" if fields.get("percent") is None else f" ({fields['percent']}%)")


def read_answer(kind: str, fields: Fields, answer: Any) -> Any:
    if kind == "confirm":
        return answer is True
    if answer is None or kind == "question":
        return answer
    if kind == "input":
        if not isinstance(answer, str):
            raise ValueError("plugin UI input answer must be a string")
        return _bounded(answer, "input answer")
    # Values come first, since one option's value may be another's label.
    for key in ("value", "label"):
        for option in fields["options"]:
            if option[key] == to_text(answer):
                return option["value"]
    raise ValueError("plugin UI returned an unknown selection")


def _required(value: Any, what: str, limit: int = TEXT_BYTES) -> str:
    text = _bounded(value, what, limit)
    if not text.strip():
        raise ValueError(f"{what} is required")
    return text


def _optional(value: Any) -> str | None:
    return None if value is None else _bounded(value, "text")


def _bounded(value: Any, what: str, limit: int = TEXT_BYTES) -> str:
    text = to_text(value)
    if len(text.encode()) > limit:
        raise ValueError(f"{what} exceeds {limit} bytes")
    return text
