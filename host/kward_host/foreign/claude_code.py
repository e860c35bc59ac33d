"""Claude Code. Its format is written here once: for guarding it, for reading its hook files, and for its imitators."""

from __future__ import annotations

import asyncio
import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kward_host.base.errors import Diagnostic
from kward_host.base.process.child_run import Output, run_to_end
from kward_host.base.repository import repository_top
from kward_host.base.values import to_list, to_text
from kward_host.foreign.protocol import ContextLimit, ForeignAgent, ForeignEvent, PastCall
from kward_host.foreign.results import with_text
from kward_host.foreign.settings import Settings, our_entries
from kward_host.foreign.tools import Fields, Reader, ToolCall, with_home
from kward_host.pipeline.tools.tool_map import Counterpart

_SESSION_STARTS = {
    "session_create": "startup",
    "session_resume": "resume",
    "session_fork": "fork",
    "session_compact_after": "compact",
}
EVENTS = {
    "SessionStart": ForeignEvent("start", _SESSION_STARTS),
    "UserPromptSubmit": ForeignEvent("prompt", {"turn_start": None}, "deny"),
    "PreToolUse": ForeignEvent("before_tool", {"tool_call_before": None}, "deny"),
    "PostToolUse": ForeignEvent("after_tool", {"tool_call_after": None}, "warn"),
    "Stop": ForeignEvent("stop", {"turn_end": None}, "deny"),
    "PreCompact": ForeignEvent("before_compact", {"session_compact_before": None}, "deny"),
    "PostCompact": ForeignEvent("after_compact", {"session_compact_after": None}),
    "SubagentStart": ForeignEvent("subagent_start", {"worker_job_start_after": None}),
    "SubagentStop": ForeignEvent("subagent_stop", {"worker_job_ready_for_review": None, "worker_job_failed": None}),
    "PostToolUseFailure": ForeignEvent("tool_failure", {"tool_call_error": None}, "warn"),
}

_SHELL = {"command": "command", "timeout_seconds": "timeout"}
_PATH = {"path": "file_path"}
_EDIT = {"old_text": "old_string", "new_text": "new_string"}
# Where two stand for the same tool of Kward's, the usual one comes first.
COUNTERPARTS = (
    Counterpart("Bash", "run_shell_command", _SHELL, timeout_unit=1000),
    Counterpart("PowerShell", "run_shell_command", _SHELL, timeout_unit=1000),
    Counterpart("Monitor", "run_shell_command", _SHELL | {"timeout_seconds": "timeout_ms"}, timeout_unit=1000),
    Counterpart("Write", "write_file", _PATH | {"content": "content"}),
    Counterpart("Edit", "edit_file", _PATH, _EDIT),
    Counterpart("MultiEdit", "edit_file", _PATH | {"edits": "edits"}, each_edit=_EDIT),  # In older versions.
    Counterpart("NotebookEdit", "edit_file", {"path": "notebook_path"}, {"new_text": "new_source"}),
    Counterpart("Read", "read_file", _PATH),
)
_READERS = {
    "Grep": Reader(("path",), ("glob",)),
    "Glob": Reader(("path",), ("pattern",), names_only=True),
    "LSP": Reader(("filePath",), needs_path=True),
    "Artifact": Reader(("file_path", "file_paths")),
    "Projects": Reader(("local_path",)),
    "Workflow": Reader(("scriptPath",)),
    "LS": Reader(("path",), names_only=True),  # In older versions, as is the next.
    "NotebookRead": Reader(("notebook_path",), needs_path=True),
}
_OTHER_TOOLS = """
    Agent AskUserQuestion BashOutput CronCreate CronDelete CronList EnterPlanMode EnterWorktree ExitPlanMode
    ExitWorktree KillShell ListAgents ListMcpResourcesTool OfferChromeSetup ProposeGoal ProposeSkills PushNotification
    ReadMcpResourceDirTool ReadMcpResourceTool ReadNotifications RefreshMcpTools RemoteTrigger ReportFindings
    ScheduleWakeup SendMessage ShowOnboardingRolePicker Skill SlashCommand Task TaskCreate TaskGet TaskList TaskOutput
    TaskStop TaskUpdate TodoWrite ToolSearch WebFetch WebSearch
"""
USER_SETTINGS_NAME = "settings.json"  # In `config_folder`.
UNSTATED_HOOK_SECONDS = 600  # The timeout of a hook that names none.
_DOCTOR_SECONDS = 15
_MANAGED_FOLDER = Path("/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code")


def config_folder() -> Path:
    """Where Claude Code keeps the user's settings and plugins."""
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")


def mcp_tool_name(server: str, remote: str) -> str:
    """An MCP tool's name as Claude Code spells it."""
    return re.sub(r"[^A-Za-z0-9_-]", "_", f"mcp__{server}__{remote}")


def read_mcp_name(name: str, event: Fields) -> tuple[str, str] | None:
    """The server and the tool. The name alone is ambiguous if the server's has two underscores or odd characters."""
    if not name.startswith("mcp__"):
        return None
    both, server = name.removeprefix("mcp__"), event.get("mcp_server")
    known = to_text(server.get("name")) if isinstance(server, dict) else ""
    if known and both[len(known) :].startswith("__"):
        return known, both[len(known) :].removeprefix("__")
    first, _, rest = both[1:].partition("__")  # A server's name may have become underscores alone.
    return both[:1] + first, rest


def tool_response(tool: str, tool_input: Fields, text: str, *, is_mcp: bool) -> object:
    """A result that we have only as text, in the shape in which Claude Code sends a result of `tool` to a hook."""
    path = tool_input.get("file_path")
    if is_mcp:
        return [{"type": "text", "text": text}]
    if tool in ("Bash", "PowerShell"):
        return {"stdout": text, "stderr": "", "interrupted": False, "isImage": False}
    if tool == "Read":
        lines = len(text.split("\n"))
        file = {"filePath": path, "content": text, "numLines": lines, "startLine": 1, "totalLines": lines}
        return {"type": "text", "file": file}
    change: dict[str, object] = {"filePath": path, "structuredPatch": [], "originalFile": None, "userModified": False}
    if tool == "Write":
        return {"type": "create", "content": tool_input.get("content")} | change
    if tool == "Edit":
        texts = {"oldString": tool_input.get("old_string"), "newString": tool_input.get("new_string")}
        return change | texts | {"replaceAll": bool(tool_input.get("replace_all"))}
    return text


def project_of(event: Fields) -> str:
    """The project of an event that came over HTTP, with no environment. Empty if the event does not say.

    `cwd` follows the agent's `cd`. The transcript lies in a folder that is named after the project, a subagent's
    further down, so that name tells which parent.
    """
    cwd = to_text(event.get("cwd"))
    if not cwd:
        return ""
    names, folder = Path(to_text(event.get("transcript_path"))).parent.parts, Path(os.path.normpath(cwd))
    places = map(str, (folder, *folder.parents))
    return next((place for place in places if re.sub("[^A-Za-z0-9]", "-", place) in names), str(folder))


class ClaudeCode(ForeignAgent):
    """Most other agents imitate it, so the defaults of `ForeignAgent` are its ways."""

    name = "claude-code"
    title = "Claude Code"
    events = EVENTS
    counterparts = COUNTERPARTS
    readers = _READERS
    other_tools = frozenset(_OTHER_TOOLS.split())
    context_limit = ContextLimit(10_000, "characters", "its model gets only the first 2,000 and the name of a file")
    can_ask = True
    program = "claude"
    shell_variable = "CLAUDECODE"
    project_settings = ".claude/settings.json"

    def counterpart_of(self, tool: str, tool_input: Fields) -> Counterpart | None:
        if tool == "Monitor" and "command" not in tool_input:  # It watches a WebSocket.
            return None
        return super().counterpart_of(tool, tool_input)

    def real_path(self, written: str, cwd: str, tool: str, tool_input: Fields) -> str:
        return os.path.normpath(os.path.join(cwd, with_home(written.strip().strip("\ufeff").strip())))

    def globs_in(self, text: str, tool: str) -> list[str]:
        """For Grep, spaces and commas outside braces separate globs, and a leading slash is the searched folder."""
        if tool != "Grep":
            return [text]
        return [glob.lstrip("/") for glob in re.findall(r"(?:\{[^{}\s]*\}|[^\s,])+", text)]

    def mcp_names(self, name: str, event: Fields) -> tuple[str, str] | None:
        return read_mcp_name(name, event)

    def calls_in_transcript(self, entry: Fields, transcript: Path) -> list[PastCall] | None:
        if entry.get("type") != "assistant":
            is_codex = "payload" in entry  # Its lines have a type too.
            return [] if isinstance(entry.get("type"), str) and not is_codex else None
        message = entry.get("message")
        if not (isinstance(message, dict) and isinstance(entry.get("cwd"), str) and "timestamp" in entry):
            raise ValueError("it has no message, cwd and timestamp")
        place = {"session_id": to_text(entry.get("sessionId")), "transcript_path": str(transcript), "cwd": entry["cwd"]}
        uses = [
            each
            for each in to_list(message.get("content"))
            if isinstance(each, dict) and each.get("type") == "tool_use"
        ]
        calls = [
            {"tool_name": use.get("name"), "tool_input": use.get("input"), "tool_use_id": to_text(use.get("id"))}
            for use in uses
        ]
        head = place | {"hook_event_name": "PreToolUse"}
        return [PastCall(head | call, project_of(place), to_text(entry["timestamp"])) for call in calls]

    def can_rewrite_errors(self, call: ToolCall) -> bool:
        return False

    def new_result(self, event: Fields, text: str) -> object | None:
        """It must have the tool's own shape. An event that was too large to read has only the tool's name."""
        if "tool_response" in event:
            return with_text(event["tool_response"], text)
        tool = to_text(event.get("tool_name"))
        shaped = tool_response(tool, {"file_path": ""}, text, is_mcp=tool.startswith("mcp__"))
        return None if isinstance(shaped, str) else shaped

    def new_result_fields(self, result: object) -> dict[str, Any]:
        return {"updatedToolOutput": result}

    def user_settings(self) -> Path:
        return config_folder() / USER_SETTINGS_NAME

    def settings_files(self, workspace: Path) -> list[Path]:
        managed = [
            _MANAGED_FOLDER / "managed-settings.json",
            *sorted(_MANAGED_FOLDER.glob("managed-settings.d/*.json")),
        ]
        local = [Path(top, ".claude/settings.local.json") for top in (workspace, repository_top(workspace)) if top]
        return [*super().settings_files(workspace), *local, *managed]

    def settings_problems(self, settings: Settings, ours: Sequence[Fields]) -> Iterator[str]:
        variables = settings.get("env")
        is_bare = isinstance(variables, dict) and to_text(variables.get("CLAUDE_CODE_SIMPLE")) in ("1", "true")
        if settings.get("disableAllHooks") is True or is_bare:
            yield "this file switches off all of Claude Code's hooks, ours too."
        if settings.get("allowManagedHooksOnly") is True and not our_entries(settings, self.layout):
            yield "allowManagedHooksOnly lets only managed hooks run. Ask for our entries to be put in that file."

    def objections(self, installed_in: Path, workspace: Path) -> Iterator[Diagnostic]:
        """One invalid setting makes Claude Code drop the whole file, in silence if headless. Its doctor reports it."""
        path, output = str(installed_in), Output()
        env = os.environ | {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}
        try:
            asking = run_to_end(["claude", "doctor"], output, cwd=str(workspace), env=env, seconds=_DOCTOR_SECONDS)
            status = asyncio.run(asking)
        except OSError:
            status = None
        invalid = re.findall(rf"^- {re.escape(path)} \u203a (.*)", output.stdout.decode(errors="replace"), re.MULTILINE)
        fatal = [problem for problem in invalid if not re.search(r"\b(skipped|ignored)\b", problem)]
        if fatal:
            yield Diagnostic(f"Claude Code ignores this file, our hook too, until you mend this: {fatal[0]}", path)
        elif status != 0:
            yield Diagnostic("Claude Code could not be asked whether it accepts this file.", path, level="notice")


AGENT = ClaudeCode()
