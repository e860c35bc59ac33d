"""Codex. It has Claude Code's events and answers, and changes files by patches, also from a shell command."""

from __future__ import annotations

import asyncio
import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kward_host.base.errors import Diagnostic
from kward_host.base.process.child import Child
from kward_host.base.values import to_text
from kward_host.foreign import claude_code
from kward_host.foreign.protocol import PATCH_TOOL, ContextLimit, ForeignAgent
from kward_host.foreign.settings import Settings, handlers, is_our_entry
from kward_host.foreign.tools import Fields, Reader, ToolCall, hashed_mcp_names
from kward_host.pipeline.tools.tool_map import Counterpart

_EVENTS = {name: event for name, event in claude_code.EVENTS.items() if event.role != "tool_failure"}
_READERS = {"view_image": Reader(("path",), needs_path=True)}
# `exec` runs a script that can only call the other tools, and each such call is an event of its own.
_OTHER_TOOLS = """
    close_agent create_goal curr_time exec followup_task get_goal interrupt_agent list_agents
    list_mcp_resource_templates list_mcp_resources read_mcp_resource request_user_input request_user_input_async
    resume_agent send_input send_message send_message_to_user_async sleep spawn_agent tool_search update_goal
    update_plan wait wait_agent web_search
"""
_UNSEEN_TOOL = "write_stdin"  # It types into a running shell, and Codex tells no hook of it.
_APP_SERVER_SECONDS = 15
_PROGRAMS = ("apply_patch", "applypatch")
_NAMED = re.compile("apply_?patch")
# A command of just this form never reaches a shell: Codex applies the patch itself, and expands nothing in it.
_INTERCEPTED = re.compile(
    r"""\s*(?:cd\s+(?:'(?P<single>[^']*)'|"(?P<double>[^"$`]*)"|(?P<bare>[^\s'"$`\\~;&|<>()]+))\s*&&\s*)?"""
    r"""apply_?patch\s*<<\s*(?P<quote>['"]?)(?P<end>\w+)(?P=quote)[ \t]*\n"""
    r"""(?P<patch>(?>(?:(?!(?P=end)$).*\n)*))(?P=end)\s*""",
    re.MULTILINE,
)


class Codex(ForeignAgent):
    """It cannot ask."""

    name = "codex"
    title = "Codex"
    events = _EVENTS
    counterparts = (Counterpart("Bash", "run_shell_command", {"command": "command"}),)
    readers = _READERS
    other_tools = frozenset(_OTHER_TOOLS.split())
    context_limit = ContextLimit(10_000, "bytes", "it cuts out the middle")
    patch_argument = "command"
    can_ask = False  # It runs the tool on an ask.
    program = "codex"
    shell_variable = "CODEX_THREAD_ID"
    reads_folders_above = True
    project_settings = ".codex/hooks.json"
    after_install = "Codex skips a hook in silence until you trust it: open Codex and type /hooks."

    def knows(self, tool: str) -> bool:
        """Codex runs the name of one namespace into the names of its tools."""
        return tool == _UNSEEN_TOOL or super().knows(tool.removeprefix("multi_agent_v1"))

    def real_path(self, written: str, cwd: str, tool: str, tool_input: Fields) -> str:
        return patch_path(written, cwd)

    def mcp_names(self, name: str, event: Fields) -> tuple[str, str] | None:
        return claude_code.read_mcp_name(name, event)

    def other_mcp_names(self, name: str, event: Fields, root: str) -> list[str]:
        return hashed_mcp_names(name, digits=12)

    def file_changes(self, call: ToolCall, root: str, environment: Mapping[str, str]) -> list[ToolCall]:
        if call.name != "run_shell_command":
            return super().file_changes(call, root, environment)
        patches = patches_in(to_text(call.arguments.get("command")), call.cwd, environment)
        return [change for patch in patches for change in self.changes_in(patch.text, patch.cwd, root)]

    def command_behind(self, event: Fields) -> str:
        return to_text(event.get("parent_tool_use_id")) if event.get("tool_name") == PATCH_TOOL else ""

    def can_rewrite_errors(self, call: ToolCall) -> bool:
        return call.server is None

    def blocking_answer(self, event: str, reason: str) -> dict[str, Any]:
        if event == "PreCompact":
            return {"continue": False, "stopReason": reason}
        return super().blocking_answer(event, reason)

    def new_input_fields(self, tool_input: Fields) -> dict[str, Any]:
        """Codex takes new input only beside an allow, and still asks its own approval."""
        return {"updatedInput": tool_input, "permissionDecision": "allow"}

    def user_settings(self) -> Path:
        return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex", "hooks.json")

    def settings_problems(self, settings: Settings, ours: Sequence[Fields]) -> Iterator[str]:
        if any(handler.get("type") == "http" for *_, handler in handlers(settings, self.layout)):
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


class AppliedPatch(NamedTuple):
    text: str
    cwd: str


def patches_in(command: str, cwd: str, environment: Mapping[str, str]) -> Iterator[AppliedPatch]:
    """The patches that a shell command applies, and none that it only mentions. Raises ValueError."""
    if not _NAMED.search(command):  # Most commands need no parser.
        return
    intercepted = _INTERCEPTED.fullmatch(command)
    if intercepted:
        folder = intercepted["single"] or intercepted["double"] or intercepted["bare"] or ""
        yield AppliedPatch(intercepted["patch"], patch_path(folder, cwd))
        return
    from kward_host.effects import Surroundings, of_shell

    effects = of_shell(command, cwd, Surroundings(cwd, environment))
    if any("*** Begin Patch" in text and _NAMED.search(text) for text in effects.unparsed):
        raise ValueError(f"this command may apply a patch, and {effects.why_unsure}. Use the apply_patch tool")
    for run in effects.commands:
        if run.program not in _PROGRAMS or not (run.args or run.stdin):
            continue
        is_known = run.is_known(run.args[0]) if run.args else run.stdin_is_known
        if not (is_known and run.is_known(run.directory)):
            raise ValueError(
                "this command applies a patch whose text or folder is not known yet. Use the apply_patch tool"
            )
        if not run.is_dry_run:
            yield AppliedPatch(run.args[0] if run.args else run.stdin, run.cwd)


def patch_path(written: str, cwd: str) -> str:
    """Codex joins a path as it would a URL, which drops tabs and line ends. It does not expand `~`."""
    start = "" if written.startswith("/") else f"{cwd.rstrip('/')}/"
    return os.path.normpath(start + re.sub("[\t\r\n]", "", written))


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
