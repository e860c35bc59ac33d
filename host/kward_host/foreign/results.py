"""A tool's structured result as one text for the hooks, and a rewritten text put back into that structure."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping
from itertools import islice
from typing import Any

from kward_host.base.values import to_text

# An agent drops a rewrite that no longer fits its schema, so the words that name a variant must stay.
_TAG_KEY = re.compile(r"(type|mode|status|state|kind|role|tier|speed|action|operation)\Z", re.IGNORECASE)
_TAG = re.compile(r"[a-z_]{1,24}(/[a-z.+-]{1,40})?")
# The call's own path, the agent's own handles, and a picture.
_NOT_RESULTS = ("filePath", "notebook_path", "persistedOutputPath", "rawOutputPath", "backgroundTaskId", "base64")
_FREE_FORM = "structuredContent"  # An MCP server's own JSON, of which the model reads the keys and numbers too.
_EMPTY_BLOCK = {"type": "text", "text": ""}  # Models' APIs refuse it.


def result_text(response: object) -> str:
    """Every text in a result, in order, each from a new line."""
    return "\n".join(filter(None, _texts(response))) if isinstance(response, dict | list | tuple) else to_text(response)


def with_text(response: object, text: str) -> object | None:
    """`response` in its own shape, with `text` in place of its `result_text`. None if it has no place for text."""
    old = _texts(response)
    if not old:
        return None if isinstance(response, dict) else text
    places = [index for index, each in enumerate(old) if each] or [0]
    new = dict(zip(places, _shares([old[index] for index in places], text), strict=True))
    texts = (new.get(index, "") for index in range(len(old)))
    rewritten: object = _mapped(response, lambda _old: next(texts))
    return rewritten


def _texts(response: object) -> list[str]:
    found: list[str] = []

    def note(text: str) -> str:
        found.append(text)
        return text

    _mapped(response, note)
    return found


def _mapped(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, list | tuple):
        return [new for item in value if (new := _mapped(item, change)) != _EMPTY_BLOCK]
    if isinstance(value, dict):
        return {key: _mapped_field(value, key, change) for key in value}
    return value


def _mapped_field(holder: Mapping[str, Any], key: str, change: Callable[[str], str]) -> Any:
    value = holder[key]
    if key == _FREE_FORM and value:
        old = json.dumps(value, ensure_ascii=False)
        return value if (new := change(old)) == old else {"text": new}
    is_media = key in ("data", "blob") and not holder.keys().isdisjoint(("mimeType", "media_type"))
    if isinstance(value, str) and (is_media or key in _NOT_RESULTS or (_TAG_KEY.search(key) and _TAG.fullmatch(value))):
        return value
    return _mapped(value, change)


def _shares(old: list[str], text: str) -> list[str]:
    """`text`, cut into one part for each of `old`. Every part comes from `text`, so a bad cut reveals nothing."""
    lines, sizes = text.split("\n"), [each.count("\n") + 1 for each in old]
    if len(lines) == sum(sizes):
        rest = iter(lines)
        return ["\n".join(islice(rest, size)) for size in sizes]
    first, last, start, end = 0, len(old) - 1, 0, len(text)
    while first < last and text.startswith(f"{old[first]}\n", start):
        start, first = start + len(old[first]) + 1, first + 1
    while first < last and text.endswith(f"\n{old[last]}", start, end):
        end, last = end - len(old[last]) - 1, last - 1
    return [*old[:first], text[start:end], *[""] * (last - first), *old[last + 1 :]]
