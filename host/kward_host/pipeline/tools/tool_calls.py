"""The payloads by which a tool call meets the hooks."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kward_host.base.errors import UsageError
from kward_host.base.values import to_text
from kward_host.pipeline.catalog import RESULT_FIELDS
from kward_host.pipeline.tools.tool_result import ToolResult

SHELL_SECONDS = 30
_WEB_TOOLS = ("fetch_content", "fetch_raw", "web_search")
_FILE_TOOLS = {"write_file": ("write", "content"), "edit_file": ("edit", "edits")}

Payload = Mapping[str, Any]


class MalformedCall(UsageError):
    """A tool's arguments cannot be shown to the guards. They are a model's, so the model is told."""

    def __init__(self, tool: str, need: str, argument: str | None = None) -> None:
        self.tool, self.need, self.argument = tool, need, argument

    def __str__(self) -> str:
        what = f"argument {self.argument}" if self.argument else "arguments"
        return f"The tool {self.tool} needs its {what} {self.need}."


def call_payload(
    name: str, arguments: Any, is_plugin: bool, call_id: str | None, server: str | None, remote: str | None
) -> Payload:
    """For `tool_call_before`. A name in Kward's form for MCP tools, `<server>__<tool>`, counts as one."""
    if not isinstance(arguments, Mapping):
        raise MalformedCall(name, "as an object")
    payload = {"tool_name": name, "arguments": arguments, "tool_call_id": call_id or f"call_{os.urandom(12).hex()}"}
    prefix, _, rest = name.partition("__")
    if server or (prefix and rest and not is_plugin):
        return payload | {"source": "mcp", "server_name": server or prefix, "remote_name": remote or rest or name}
    return payload | {"source": "plugin" if is_plugin else "web" if name in _WEB_TOOLS else "builtin"}


def own_event(call: Payload, cwd: str) -> tuple[str, Payload] | None:
    """The shell, file or MCP event that follows `tool_call_before`, if the tool has one."""
    name, arguments = call["tool_name"], call["arguments"]
    if not isinstance(arguments, Mapping):
        raise UsageError(f"A hook changed the arguments of the tool {name} to something that is not an object.")
    if call["source"] == "mcp":
        return "mcp_tool_before", {key: value for key, value in call.items() if key != "tool_call_id"}
    if name == "run_shell_command":
        command, seconds = _text(call, "command"), arguments.get("timeout_seconds") or SHELL_SECONDS
        return "shell_command_before", {
            "tool_name": name,
            "command": command,
            "timeout_seconds": seconds,
            "cwd": cwd,
        }
    if name in _FILE_TOOLS:
        operation, body = _FILE_TOOLS[name]
        file = {"path": _text(call, "path"), "operation": operation}
        return "file_change_before", {"tool_name": name, **file, "files": [file], body: arguments.get(body)}
    return None


@dataclass(frozen=True)
class Ending:
    """How a tool call ended: with a result, or with an error that the tool raised."""

    call: Payload
    cwd: str
    result: ToolResult
    raised: bool = False

    @classmethod
    def reported(cls, call: Payload, cwd: str, result: str, error: str | None) -> Ending:
        """Of somebody else's tool. To Kward a command that fails has a result, and no error."""
        if error is None:
            return cls(call, cwd, ToolResult.from_text(to_text(result)))
        if call["tool_name"] == "run_shell_command":
            return cls(call, cwd, ToolResult.from_text(to_text(result or error)))
        return cls(call, cwd, ToolResult(to_text(error), "failed"), raised=True)

    @property
    def event(self) -> str:
        """The one at which hooks can rewrite the text. It comes first, so that no other event shows the original."""
        return "tool_call_error" if self.raised else "tool_call_after"

    def payload(self, text: str) -> Payload:
        return {**self.call, RESULT_FIELDS[self.event]: text}

    def own_event(self, text: str) -> tuple[str, Payload] | None:
        """The shell, file or MCP event that follows, if there is one."""
        own = own_event(self.call, self.cwd)
        if own is None:
            return None
        name, payload = own
        if self.raised:
            return ("mcp_tool_error", {**payload, "error": text}) if name == "mcp_tool_before" else None
        if name == "file_change_before" and self.result.status != "done":
            return None
        return name.replace("_before", "_after"), {**payload, "content": text}


def _text(call: Payload, key: str) -> str:
    """A list in this place would be matched as other text than the tool would use."""
    value = call["arguments"].get(key)
    if not isinstance(value, str):
        raise MalformedCall(call["tool_name"], "as text", key)
    return value
