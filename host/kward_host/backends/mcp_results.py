"""The result of an MCP tool, as text."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kward_host.base.values import to_text

if TYPE_CHECKING:
    from mcp_types import CallToolResult, ContentBlock


@dataclass(frozen=True)
class McpResult:
    """What one call gave: a text for each content block, then the structured content unless a block repeats it."""

    parts: tuple[str, ...]
    is_error: bool

    @classmethod
    def of(cls, result: CallToolResult) -> McpResult:
        parts = [_text_of(block) for block in result.content]
        structured = result.structured_content
        if structured is not None and not _is_repeated(structured, parts):
            parts.append(json.dumps(structured, ensure_ascii=False))
        return cls(tuple(map(to_text, parts)), result.is_error)

    @property
    def text(self) -> str:
        return "\n".join(self.parts)


def _text_of(block: ContentBlock) -> str:
    """What is not text is named, so that a model knows what it was not shown."""
    if block.type == "text":
        return block.text
    if block.type == "resource_link":
        return f"[resource_link: {block.uri}]"
    if block.type != "resource":
        return f"[{block.type}: {block.mime_type}]"
    text: str | None = getattr(block.resource, "text", None)
    return f"[resource: {block.resource.uri}]" if text is None else text


def _is_repeated(structured: object, parts: list[str]) -> bool:
    """SDKs wrap a value that is no object as `{"result": value}`, and send a list as one block for each item."""
    values = [_json_value(part) for part in parts]
    if structured in values:
        return True
    if not (isinstance(structured, dict) and structured.keys() == {"result"}):
        return False
    return structured["result"] in (*parts, *values, parts, values)


def _json_value(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text
