"""Codex. It borrows Claude Code's events and answers, and changes files by patches (see `codex_patches`)."""

from __future__ import annotations

import asyncio
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from kward_host.base.errors import Diagnostic
from kward_host.base.process.child import Child
from kward_host.base.repository import repository_top
from kward_host.base.values import to_text
from kward_host.foreign import claude_code
from kward_host.foreign.codex_patches import patch_path, patches_in, read_patch
from kward_host.foreign.protocol import ContextLimit, ForeignAgent
from kward_host.foreign.settings import Settings, handlers, is_our_entry
from kward_host.foreign.tools import Fields, Reader, ToolCall, project_path
from kward_host.pipeline.tools.tool_map import Counterpart

_EVENTS = {name: event for name, event in claude_code.EVENTS.items() if event.role != "tool_failure"}
_READERS = {"view_image": Reader(("path",))}
# `exec` runs a script that can only call the other tools, and each such call is an event of its own.
_OTHER_TOOLS = """
    close_agent create_goal curr_time exec followup_task get_goal interrupt_agent list_agents
    list_mcp_resource_templates list_mcp_resources read_mcp_resource request_user_input request_user_input_async
    resume_agent send_input send_message send_message_to_user_async sleep spawn_agent tool_search update_goal
    update_plan wait wait_agent web_search
"""
_PATCH_TOOL = "apply_patch"
_UNSEEN_TOOL = "write_stdin"  # It types into a running shell, and Codex tells no hook of it.
_APP_SERVER_SECONDS = 15


class Codex(ForeignAgent):
    """It cannot ask, and changes files through patches, also from within a shell command."""

    name = "codex"
    title = "Codex"
    events = _EVENTS
    counterparts = (Counterpart("Bash", "run_shell_command", {"command": "command"}),)
    readers = _READERS
    other_tools = frozenset(_OTHER_TOOLS.split())
    context_limit = ContextLimit(10_000, "bytes", "it cuts out the middle")
    can_ask = False  # It runs the tool on an ask.
    shell_variable = "CODEX_THREAD_ID"
    project_settings = ".codex/hooks.json"
    after_install = "Codex skips a hook in silence until you trust it: open Codex and type /hooks."

    def knows(self, tool: str) -> bool:
        """Codex runs the name of one namespace into the names of its tools."""
        return tool in (_PATCH_TOOL, _UNSEEN_TOOL) or super().knows(tool.removeprefix("multi_agent_v1"))

    def real_path(self, written: str, cwd: str, tool: str, tool_input: Fields) -> str:
        return patch_path(written, cwd)

    def mcp_names(self, name: str, event: Fields) -> tuple[str, str] | None:
        return claude_code.read_mcp_name(name, event)

    def is_patch(self, call: ToolCall) -> bool:
        return call.name == _PATCH_TOOL

    def file_changes(self, call: ToolCall, root: str, environment: Mapping[str, str]) -> list[ToolCall]:
        text = to_text(call.arguments.get("command"))
        if self.is_patch(call):
            return list(_patch_calls(text, call.cwd, root))
        patches = patches_in(text, call.cwd, environment) if call.name == "run_shell_command" else ()
        return [change for patch in patches for change in _patch_calls(patch.text, patch.cwd, root)]

    def command_behind(self, event: Fields) -> str:
        return to_text(event.get("parent_tool_use_id")) if event.get("tool_name") == _PATCH_TOOL else ""

    def can_rewrite_errors(self, call: ToolCall) -> bool:
        return call.server is None

    def blocking_answer(self, event: str, reason: str) -> dict[str, Any]:
        if event == "PreCompact":
            return {"continue": False, "stopReason": reason}
        return claude_code.blocking_answer(event, reason)

    def new_input_fields(self, tool_input: Fields) -> dict[str, Any]:
        """Codex takes new input only beside an allow, and still asks its own approval."""
        return {"updatedInput": tool_input, "permissionDecision": "allow"}

    def user_settings(self) -> Path:
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "hooks.json")

    def settings_files(self, workspace: Path) -> list[Path]:
        """Codex reads a project's hooks from each folder between the top of the repository and the workspace."""
        top = Path(repository_top(workspace) or workspace)
        above = [folder for folder in workspace.parents if folder.is_relative_to(top)]
        return [*super().settings_files(workspace), *(folder / self.project_settings for folder in above)]

    def settings_problems(self, settings: Settings, ours: Sequence[Fields]) -> Iterator[str]:
        if any(handler.get("type") == "http" for *_, handler in handlers(settings)):
            yield "an http hook makes Codex ignore this whole file. Remove that hook."

    def objections(self, installed_in: Path, workspace: Path) -> Iterator[Diagnostic]:
        fix, path = "Codex skips such a hook in silence. Trust it under /hooks in Codex.", str(installed_in)
        try:
            listing = asyncio.run(_list_hooks(workspace))
            ours = [hook for folder in listing["data"] for hook in folder["hooks"] if is_our_entry(hook)]
        except (OSError, ValueError, LookupError, TypeError):
            yield Diagnostic(f"Codex could not be asked whether it trusts the hook. {fix}", path, level="notice")
            return
        if not ours:
            said = [to_text(each) for folder in listing["data"] for each in folder.get("warnings") or ()]
            cause = " ".join(said) or "Is features.hooks false in its config.toml, or is this project not trusted?"
            yield Diagnostic(f"Codex does not load the hook at all. {cause}", path)
        if any(hook.get("trustStatus") not in ("trusted", "managed") for hook in ours):
            yield Diagnostic(f"Codex does not trust the hook. {fix}", path)
        disabled = [to_text(hook.get("eventName")) for hook in ours if hook.get("enabled") is False]
        if disabled:
            yield Diagnostic(f"Codex has the hook disabled for {', '.join(disabled)}. Enable it under /hooks.", path)


def _patch_calls(patch: str, cwd: str, root: str) -> Iterator[ToolCall]:
    """One for each path, a move's target too. Raises ValueError."""
    for change in read_patch(patch):
        path = project_path(patch_path(change.path, cwd), cwd, root)
        if change.kind == "Add File":
            yield ToolCall("write_file", {"path": path, "content": change.content}, cwd)
            continue
        facts = {"deletes": True} if change.kind == "Delete File" or change.moved_to else {}
        yield ToolCall("edit_file", {"path": path, "edits": change.edits}, cwd, facts=facts)
        if change.moved_to:
            target = project_path(patch_path(change.moved_to, cwd), cwd, root)
            yield ToolCall("edit_file", {"path": target, "edits": change.edits}, cwd)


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
