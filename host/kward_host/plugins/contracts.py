"""The options that tab types and transports declare."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from typing import Any

from kward_host.base.values import to_list, to_text

_PROFILE_MODES = {  # The first of each is the default.
    "tool_mode": ("all", "none", "allowlist"),
    "approval_mode": ("default", "ask", "deny"),
    "memory": ("default", "none"),
    "workspace_mode": ("session", "fixed"),
}


def one_of(value: Any, choices: Collection[str], what: str) -> str:
    text = to_text(value)
    if text not in choices:
        raise ValueError(f"unsupported {what}: {text}. Use one of {', '.join(choices)}")
    return text


def chat_capabilities(api: Any, given: Any) -> dict[str, Any] | None:
    """None stands for a legacy chat, whose driver is probed instead."""
    if api is None and given is None:
        return None
    if api is None or given is None:
        raise ValueError("Plugin chat api and capabilities are required together")
    if to_text(api) != "1":
        raise ValueError(f"Unsupported Kward plugin chat API {to_text(api)}; supported API: 1")
    switches = ("steering", "transcript_paging")
    given = _options(given, ("attachments", *switches), "plugin chat capabilities")
    attachments = _texts(given.get("attachments"))
    unknown = [kind for kind in attachments if kind != "image"]
    if unknown:
        raise ValueError(f"Unsupported plugin chat attachment types: {', '.join(unknown)}")
    for key in switches:
        if not isinstance(given.get(key), bool | None):
            raise ValueError(f"Plugin chat {key} capability must be true or false")
    return {"attachments": attachments, **{key: given.get(key) is True for key in switches}}


def transport_capabilities(given: Any) -> dict[str, Any]:
    given = _options(given, ("inbound", "outbound", "streaming", "limits"), "plugin transport capabilities")
    return {
        "inbound": _texts(given.get("inbound")),
        "outbound": _texts(given.get("outbound")),
        "streaming": one_of(given.get("streaming", "none"), ("native", "edit", "aggregate", "none"), "streaming mode"),
        "limits": given.get("limits", {}),
    }


def execution_profile(given: Any) -> dict[str, Any]:
    lists, switches = ("allowed_tools", "disabled_tools"), ("plugin_commands", "attachments")
    given = _options(given, ("id", "prompt_context", *lists, *switches, *_PROFILE_MODES), "execution profile options")
    if not to_text(given.get("id")):
        raise ValueError("execution profile id is required")
    if given.get("tool_mode") == "allowlist" and not given.get("allowed_tools"):
        raise ValueError("allowlist tool mode requires allowed_tools")
    if given.get("tool_mode") == "none" and given.get("allowed_tools"):
        raise ValueError("none tool mode cannot define allowed_tools")
    return {
        "id": to_text(given["id"]),
        "prompt_context": to_text(given.get("prompt_context")) or None,
        **{key: _texts(given.get(key)) for key in lists},
        **{key: given.get(key, True) is True for key in switches},
        **{
            key: one_of(given.get(key, modes[0]), modes, key.replace("_", " ")) for key, modes in _PROFILE_MODES.items()
        },
    }


def _options(given: Any, keys: Collection[str], what: str) -> Mapping[str, Any]:
    if not isinstance(given, Mapping):
        raise ValueError(f"{what.capitalize()} must be an object")
    unknown = [key for key in given if key not in keys]
    if unknown:
        raise ValueError(f"Unknown {what}: {', '.join(unknown)}")
    return given


def _texts(values: Any) -> list[str]:
    return list(dict.fromkeys(map(to_text, to_list(values))))
