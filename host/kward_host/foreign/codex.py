"""Codex. It borrows Claude Code's events and answers, and changes files by patches (see `codex_patches`)."""

from __future__ import annotations

import asyncio
import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from kward_host.base.child import Child
from kward_host.base.errors import Diagnostic
from kward_host.base.values import to_text
from kward_host.foreign import claude_code
from kward_host.foreign.codex_patches import holds_a_patch, read_patch
from kward_host.foreign.protocol import ForeignAgent, Reply
from kward_host.foreign.settings import Settings, handlers, is_our_entry
from kward_host.foreign.tools import Fields, ToolCall, project_path
from kward_host.patterns import split_words
from kward_host.pipeline.tool_map import Counterpart

_EVENTS = {name: event for name, event in claude_code.EVENTS.items() if event.role != "tool_failure"}
_APP_SERVER_SECONDS = 15


class Codex(ForeignAgent):
    name = "codex"
    title = "Codex"
    events = _EVENTS
    counterparts = (Counterpart("Bash", "run_shell_command", {"command": "command"}),)
    can_ask = False  # It runs the tool on an ask.
    project_settings = ".codex/hooks.json"
    after_install = "Codex skips a hook in silence until you trust it: open Codex and type /hooks."

    def mcp_names(self, name: str, event: Fields) -> tuple[str, str] | None:
        return claude_code.read_mcp_name(name, event)

    def is_patch(self, call: ToolCall) -> bool:
        return call.name == "apply_patch"

    def file_changes(self, call: ToolCall, root: str) -> list[ToolCall]:
        text, cwd = to_text(call.arguments.get("command")), call.cwd
        if not self.is_patch(call):
            if not (call.name == "run_shell_command" and holds_a_patch(text)):
                return []
            moved = re.match(r"\s*cd\s+(.+?)\s*&&", text)
            if moved:
                cwd = os.path.join(cwd, *split_words(moved[1])[-1:])
        return list(_patch_calls(text, cwd, root))

    def answer(self, event: str, reply: Reply) -> dict[str, Any]:
        if reply.block is not None and event == "PreToolUse":  # It runs the tool if a deny has any other key.
            reply = replace(reply, context=[*reply.context, *reply.notes], notes=[])
        return super().answer(event, reply)

    def blocking_answer(self, event: str, reason: str) -> dict[str, Any]:
        if event == "PreCompact":
            return {"continue": False, "stopReason": reason}
        return claude_code.blocking_answer(event, reason)

    def new_input_fields(self, tool_input: Fields) -> dict[str, Any]:
        """Codex takes new input only beside an allow, and still asks its own approval."""
        return {"updatedInput": tool_input, "permissionDecision": "allow"}

    def user_settings(self) -> Path:
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "hooks.json")

    def settings_problems(self, settings: Settings) -> Iterator[str]:
        if any(handler.get("type") == "http" for *_, handler in handlers(settings)):
            yield "an http hook makes Codex ignore this whole file. Remove that hook."

    def trust_problems(self, installed_in: Path, workspace: Path) -> Iterator[Diagnostic]:
        fix, path = "Codex skips such a hook in silence. Trust it under /hooks in Codex.", str(installed_in)
        try:
            listing = asyncio.run(_list_hooks(workspace))
            ours = [hook for folder in listing["data"] for hook in folder["hooks"] if is_our_entry(hook)]
        except (OSError, ValueError, LookupError, TypeError):
            yield Diagnostic(f"Codex could not be asked whether it trusts the hook. {fix}", path, level="notice")
            return
        if not ours or any(hook.get("trustStatus") not in ("trusted", "managed") for hook in ours):
            yield Diagnostic(f"Codex does not trust the hook. {fix}", path)


def _patch_calls(patch: str, cwd: str, root: str) -> Iterator[ToolCall]:
    """One for each path, a move's target too. Raises ValueError."""
    for change in read_patch(patch):
        for path in filter(None, (change.path, change.moved_to)):
            arguments: dict[str, Any] = {"path": project_path(path, cwd, root)}
            if change.kind == "Add File":
                yield ToolCall("write_file", arguments | {"content": change.content}, cwd)
            else:
                yield ToolCall("edit_file", arguments | {"edits": change.edits}, cwd)


async def _list_hooks(workspace: Path) -> Any:
    """Ask Codex's app server. It cannot be run to its end, since it drops a request once its input closes."""
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "kward-host", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(workspace)]}},
    ]
    output = asyncio.StreamReader(limit=1 << 24)
    server = Child(
        ["codex", "app-server"],
        cwd=str(workspace),
        env=os.environ,
        on_stdout=lambda data: output.feed_data(data) if data else output.feed_eof(),
        on_stderr=lambda _data: None,
        on_exit=lambda _status: None,
    )
    try:
        server.write("".join(f"{json.dumps(request)}\n" for request in requests).encode())
        async with asyncio.timeout(_APP_SERVER_SECONDS):
            async for line in output:
                reply = json.loads(line)
                if reply.get("id") == 2:
                    return reply["result"]
        raise ConnectionError
    finally:
        server.kill()
        server.close()


AGENT = Codex()
