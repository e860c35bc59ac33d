"""A likely payload for each known event, for trying hooks by hand."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from kward_host.pipeline.catalog import EventType

_QUESTION = "Why does the build fail?"
_ANSWER = "A test expects the old name."

_VALUES: dict[str, Any] = {
    **dict.fromkeys(("input", "display_input"), _QUESTION),
    **dict.fromkeys(("message_count", "old_message_count", "status_count"), 12),
    **dict.fromkeys(("bytes", "bytes_before"), 20480),
    **dict.fromkeys(("duplicate", "untracked", "provider_required"), False),
    **dict.fromkeys(("compacted", "success"), True),
    **dict.fromkeys(("content", "output"), "Done."),
    **dict.fromkeys(("source_path", "session_path"), "sessions/first.jsonl"),
    "input_role": "user",
    "messages": [{"role": "user", "content": _QUESTION}],
    "message": {"role": "assistant", "content": _ANSWER},
    "tools": [],
    "provider": "local",
    "model": "example",
    "reasoning": "medium",
    "answer": _ANSWER,
    "path": "README.md",
    "entry_id": "entry_1",
    "old_name": "first",
    "new_name": "second",
    "instructions": "Keep the decisions.",
    "new_message_count": 3,
    "tool_name": "run_shell_command",
    "arguments": {"command": "ls"},
    "tool_call_id": "call_1",
    "source": "builtin",
    "error": "It timed out.",
    "bytes_after": 2048,
    "command": "ls",
    "timeout_seconds": 30,
    "operation": "write",
    "worker_id": "worker_1",
    "role": "reviewer",
    "title": "Review the change",
    "status": "running",
}
_MCP = {"tool_name": "docs__search", "arguments": {"query": "hooks"}, "server_name": "docs", "remote_name": "search"}
# What differs for the events whose names start so.
_FOR_SOME: dict[str, dict[str, Any]] = {
    "mcp_": _MCP | {"source": "mcp"},
    "file_": {"tool_name": "write_file"},
    "git_": {"message": "Mend the build", "action": "stage"},
    "session_": {"path": "sessions/second.jsonl", "action": "create"},
    "session_resume": {"action": "resume"},
}


def with_sample(event: EventType, given: Mapping[str, Any], workspace: str) -> dict[str, Any]:
    """`given`, with a sample value in each other field."""
    values = _VALUES | {"cwd": workspace, "root": workspace}
    for start, own in _FOR_SOME.items():
        values |= own if event.name.startswith(start) else {}
    values |= given
    values.setdefault("files", [{"path": values["path"], "operation": values["operation"]}])
    return {field: values[field] for field in (*event.fields, *given) if field in values}
