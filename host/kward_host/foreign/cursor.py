"""Cursor, from its makers' documents and SDK. It sends the same events to its own entries and to Claude Code's."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from kward_host.base.values import EMPTY, to_list, to_text
from kward_host.foreign import claude_code
from kward_host.foreign.protocol import ForeignAgent, Reply, Role
from kward_host.foreign.settings import Layout, Settings
from kward_host.foreign.tools import Fields, Reader, ToolCall, file_url_path, mcp_servers_in, with_home
from kward_host.pipeline.tools.tool_map import Counterpart, MappedTool

_CLAUDE_EVENTS = {
    "sessionStart": "SessionStart",
    "beforeSubmitPrompt": "UserPromptSubmit",
    "preToolUse": "PreToolUse",
    "postToolUse": "PostToolUse",
    "postToolUseFailure": "PostToolUseFailure",
    "stop": "Stop",
    "subagentStart": "SubagentStart",
    "subagentStop": "SubagentStop",
}
_EVENTS = {own: claude_code.EVENTS[theirs] for own, theirs in _CLAUDE_EVENTS.items()}
# `preToolUse` covers these, so we install no entry for them. One that a user has added is obeyed all the same.
_NARROWER_EVENTS = {"beforeShellExecution": "Shell", "beforeReadFile": "Read", "beforeMCPExecution": None}
_PATH = {"path": "file_path"}
_COUNTERPARTS = (
    Counterpart("Shell", "run_shell_command", {"command": "command"}),
    Counterpart("Write", "write_file", _PATH | {"content": "content"}),
    Counterpart("Delete", "edit_file", _PATH),
    Counterpart("Read", "read_file", _PATH),
)
_READERS = {"Grep": Reader(("file_path",), ("glob",)), "List": Reader(("file_path",), names_only=True)}
_OTHER_TOOLS = "ComputerUse Fetch ListMcpResources ReadLints Task WebFetch WebSearch WriteShellStdin"
_MCP = "MCP"
_SERVERS = ".cursor/mcp.json"
_CONTEXT_CHARACTERS = 5000  # More than 10,000, as JavaScript counts them, would block the tool.


class Cursor(ForeignAgent):
    """It lets a tool run on an ask, shows the user no message, and replaces only an MCP tool's result."""

    name = program = "cursor"
    title = "Cursor"
    events = _EVENTS
    counterparts = _COUNTERPARTS
    readers = _READERS
    other_tools = frozenset(_OTHER_TOOLS.split())
    fixed_arguments = ("content",)
    shell_variable = "CURSOR_AGENT"
    layout = Layout(has_groups=False, fail_closed={"failClosed": True}, preamble={"version": 1}, takes_one_command=True)
    borrows = ("claude-code",)
    project_settings = ".cursor/hooks.json"

    def is_calling(self, sent: Fields, variables: Mapping[str, str]) -> bool:
        return "cursor_version" in sent or to_text(sent.get("hook_event_name")) in (*self.events, *_NARROWER_EVENTS)

    def event_name(self, sent: Fields, given: str) -> str:
        name = super().event_name(sent, given)
        own_names = {theirs: own for own, theirs in _CLAUDE_EVENTS.items()}
        return "preToolUse" if name in _NARROWER_EVENTS else own_names.get(name, name)

    def read(self, sent: Fields) -> Fields:
        event = {
            **sent,
            "session_id": sent.get("parent_conversation_id") or sent.get("conversation_id") or sent.get("session_id"),
            "cwd": sent.get("cwd") or next(iter(to_list(sent.get("workspace_roots"))), None),
            "turn_id": sent.get("generation_id"),
            "agent_id": sent.get("subagent_id"),
            "agent_type": sent.get("subagent_type"),
            "stop_hook_active": bool(sent.get("loop_count")),
            "error": sent.get("error_message"),
            "tool_input": _parsed(sent.get("tool_input")),
            "tool_response": _parsed(sent.get("tool_output")),
        }
        name = to_text(sent.get("hook_event_name"))
        if name not in _NARROWER_EVENTS:
            return event
        if tool := _NARROWER_EVENTS[name]:
            return event | {"tool_name": tool, "tool_input": {key: sent.get(key) for key in ("command", "file_path")}}
        return event | {"tool_name": f"{_MCP}:{sent.get('tool_name')}"}

    def role_in(self, name: str, event: Fields) -> Role | None:
        was_no_work = event.get("failure_type") == "permission_denied" or event.get("status") in ("aborted", "error")
        return None if was_no_work and self.role_of(name) in ("tool_failure", "stop") else self.role_of(name)

    def tool_call(self, event: Fields, root: str, tool_map: Mapping[str, MappedTool] = EMPTY) -> ToolCall:
        call = super().tool_call(event, root, tool_map)
        if event["tool_name"] != "Delete":
            return call
        return replace(call, arguments={**call.arguments, "edits": []}, facts={"deletes": True})

    def real_path(self, written: str, cwd: str, tool: str, tool_input: Fields) -> str:
        return os.path.normpath(os.path.join(cwd, with_home(file_url_path(written))))

    def mcp_names(self, name: str, event: Fields) -> tuple[str, str] | None:
        """`preToolUse` does not name the server."""
        prefix, _, tool = name.partition(":")
        return (to_text(event.get("mcp_server_name")) or _MCP, tool) if prefix == _MCP and tool else None

    def other_mcp_names(self, name: str, event: Fields, root: str) -> list[str]:
        if event.get("mcp_server_name"):
            return []
        configured = list(mcp_servers_in(Path.home() / _SERVERS, Path(root, _SERVERS)))
        return [f"{each}__{name.partition(':')[2]}" for each in configured or ["*"]]

    def working_folder(self, tool_input: Fields, cwd: str) -> str:
        return self.real_path(to_text(tool_input.get("cwd") or tool_input.get("working_directory")), cwd, "", EMPTY)

    def new_result(self, event: Fields, text: str) -> object | None:
        return text if self.mcp_names(to_text(event.get("tool_name")), event) else None

    def can_rewrite_results(self, call: ToolCall) -> bool:
        return call.server is not None

    def can_rewrite_errors(self, call: ToolCall) -> bool:
        return False

    def answer(self, event: str, reply: Reply) -> dict[str, Any]:
        """Notes are left out, since the model gets the one message that there is."""
        if reply.block is not None:
            return self.blocking_answer(event, reply.reason)
        fields = {
            "updated_input": reply.new_input,
            "updated_mcp_tool_output": reply.new_result,
            "additional_context": reply.context_text[:_CONTEXT_CHARACTERS] or None,
        }
        return {key: value for key, value in fields.items() if value is not None}

    def blocking_answer(self, event: str, reason: str) -> dict[str, Any]:
        if self.role_of(event) == "stop":
            return {"followup_message": reason}
        if self.role_of(event) == "prompt":
            return {"continue": False, "user_message": reason}
        own_form = {"permission": "deny", "user_message": reason, "agent_message": reason}
        return own_form | super().blocking_answer("PreToolUse", reason)

    def user_settings(self) -> Path:
        return Path.home() / self.project_settings

    def settings_problems(self, settings: Settings, ours: Sequence[Fields]) -> Iterator[str]:
        if "//" in json.dumps(settings):
            yield "Cursor takes // for a comment even inside a text, and then ignores this whole file."


def _parsed(value: object) -> object:
    """Some of its objects come as JSON in a text."""
    with suppress(ValueError, RecursionError):
        if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
            return json.loads(value)
    return value


AGENT = Cursor()
