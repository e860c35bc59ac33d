"""What a client may send with a turn: images, options and its editor's context. A fault is a UsageError."""

from __future__ import annotations

import base64
from collections.abc import Mapping
from typing import Any

from kward_host.agent.prompt import TurnOptions
from kward_host.base.errors import UsageError
from kward_host.base.limits import IMAGE_BYTES, MIB
from kward_host.base.spelling import suggest
from kward_host.base.values import to_list, to_text
from kward_host.frontends.shared.remote.turns import Json, present

IMAGE_TYPES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_OPTIONS = ("provider", "model", "reasoningEffort", "allowedTools", "disabledTools", "approvalMode")


def images(attachments: Any) -> list[Json]:
    if not isinstance(attachments, list | None):
        raise UsageError("attachments must be an array")
    return [_image(each) for each in attachments or ()]


def _image(given: Any) -> Json:
    if not (isinstance(given, dict) and given.get("type") == "image"):
        raise UsageError('Each attachment must be an object whose type is "image"')
    kind = to_text(given.get("mimeType")).lower()
    if kind not in IMAGE_TYPES:
        raise UsageError(f"Unsupported image mimeType: {kind}. Use one of {', '.join(IMAGE_TYPES)}")
    try:
        data = "".join(to_text(given.get("data")).split())
        size = len(base64.b64decode(data, validate=True))
    except ValueError:
        size = 0
    if not 0 < size <= IMAGE_BYTES:
        raise UsageError(f"An image's data must be base64, of at most {IMAGE_BYTES // MIB} MiB")
    return present(type="image", media_type=kind, data=data, alt=given.get("name"))


def turn_options(given: Any, profile: Mapping[str, Any] | None = None) -> TurnOptions:
    """An execution profile can only be narrowed. A misspelt option is refused, since it may have been a restriction."""
    given = {} if given is None else given
    if not isinstance(given, dict):
        raise UsageError("turn options must be an object")
    for key in given.keys() - _OPTIONS:
        raise UsageError(f"Unknown turn option: {key}.{suggest(key, _OPTIONS)}")
    allowed, disabled = (_names(given, key) for key in ("allowedTools", "disabledTools"))
    if allowed is not None and disabled is not None:
        raise UsageError("allowedTools and disabledTools cannot both be set")
    mode = given.get("approvalMode") or "none"
    if mode not in ("none", "ask"):
        raise UsageError(f"Unsupported approvalMode: {to_text(mode)}. Use none or ask")
    if profile and (profile["tool_mode"] != "all" or profile["allowed_tools"]):
        allowed = [name for name in profile["allowed_tools"] if allowed is None or name in allowed]
    if profile and profile["approval_mode"] != "default":
        mode = profile["approval_mode"]
    model = given.get("model")
    return TurnOptions(
        provider=to_text(given.get("provider")) or None,
        model=to_text(model.get("id") or model.get("model") if isinstance(model, dict) else model) or None,
        reasoning=to_text(given.get("reasoningEffort")) or None,
        allowed_tools=allowed,
        disabled_tools=[*(disabled or ()), *(profile["disabled_tools"] if profile else ())],
        approve_each=mode == "ask",
        prompt_context=profile["prompt_context"] if profile else None,
    )


def _names(given: Mapping[str, Any], key: str) -> list[str] | None:
    names = given.get(key)
    if not isinstance(names, list | None):
        raise UsageError(f"{key} must be an array of tool names")
    return None if names is None else [to_text(name) for name in names]


def with_context(text: str, context: Any) -> str:
    if not isinstance(context, dict | None):
        raise UsageError("turn context must be an object")
    context = context or {}
    lines = [f"Active file: {to_text(path)}" for path in to_list(context.get("activeFile") or None)]
    if context.get("openFiles"):
        lines.append(f"Open files: {', '.join(map(to_text, to_list(context['openFiles'])))}")
    for selection in _objects(context, "selection"):
        span = "-".join(to_text(selection[key]) for key in ("startLine", "endLine") if selection.get(key) is not None)
        lines.append(f"Selection, {to_text(selection.get('path'))}:{span}\n{to_text(selection.get('text'))}")
    for each in _objects(context, "diagnostics"):
        path, line, severity, message = (to_text(each.get(key)) for key in ("path", "line", "severity", "message"))
        lines.append(f"Diagnostic, {path}:{line} {severity}: {message}")
    return "\n".join([text, "", "From the user's editor:", *lines]) if lines else text


def _objects(context: Mapping[str, Any], key: str) -> list[Json]:
    if not all(isinstance(each, dict) for each in to_list(context.get(key))):
        raise UsageError(f"context.{key} must hold objects")
    return to_list(context.get(key))
