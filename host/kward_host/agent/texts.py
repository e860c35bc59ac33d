"""Messages as plain text: for people, for a summary, and to judge their size."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import Any

from kward_host.backends.model_types import Message
from kward_host.base.values import to_list, to_text

_CHARACTERS_A_TOKEN = 4
_SPEAKERS = {"user": "User", "assistant": "Assistant", "tool": "Tool result", "compactionSummary": "Summary"}


def text_of(message: Message, *, shown: bool = True) -> str:
    parts = to_list((shown and message.get("display_content")) or message.get("content") or message.get("summary"))
    return " ".join(to_text(p.get("text", f"[{p.get('type')}]") if isinstance(p, dict) else p) for p in parts)


def function_of(call: Any) -> tuple[str, Any]:
    """The name and arguments of a tool call, which a plugin's chat may have made in any shape."""
    function = call.get("function") if isinstance(call, dict) else None
    return (to_text(function.get("name")), function.get("arguments")) if isinstance(function, dict) else ("", None)


def markdown(messages: Sequence[Message], *, shown: bool = True, longest_result: int | None = None) -> str:
    def blocks(message: Message) -> Iterator[str]:
        yield f"## {_SPEAKERS.get(to_text(message.get('role')), 'Note')}"
        text = text_of(message, shown=shown)
        yield _fenced(text[:longest_result]) if message.get("role") == "tool" else text
        for name, arguments in map(function_of, to_list(message.get("tool_calls"))):
            yield _fenced(f"{name} {to_text(arguments)}"[:longest_result])

    return "\n\n".join(block for message in messages for block in blocks(message) if block) + "\n"


def tokens_used(messages: Sequence[Message]) -> int:
    """What the model last counted, and an estimate for what has come since."""
    since = 0
    for message in reversed(messages):
        usage = message.get("usage")
        if isinstance(usage, dict) and isinstance(usage.get("total_tokens"), int):
            return int(usage["total_tokens"]) + since
        since += len(text_of(message, shown=False)) // _CHARACTERS_A_TOKEN
    return since


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}\n{text.rstrip()}\n{fence}"
