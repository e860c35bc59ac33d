"""Copilot CLI. It speaks its own format to its own entries, and one like Claude Code's to that agent's."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from kward_host.base.errors import Diagnostic
from kward_host.base.repository import repository_top
from kward_host.base.values import EMPTY, to_text
from kward_host.foreign import claude_code
from kward_host.foreign.patches import javascript_patch_calls
from kward_host.foreign.protocol import PATCH_TOOL, ForeignAgent, Reply, Role, for_the_user
from kward_host.foreign.settings import Layout, Settings
from kward_host.foreign.tools import Fields, Reader, ToolCall, as_opened, mcp_servers_in, texts_of
from kward_host.pipeline.tools.tool_map import Counterpart, MappedTool

_CLAUDE_EVENTS = {
    "sessionStart": "SessionStart",
    "userPromptSubmitted": "UserPromptSubmit",
    "preToolUse": "PreToolUse",
    "postToolUse": "PostToolUse",
    "postToolUseFailure": "PostToolUseFailure",
    "agentStop": "Stop",
    "preCompact": "PreCompact",
    "subagentStart": "SubagentStart",
    "subagentStop": "SubagentStop",
}
_EVENTS = {own: claude_code.EVENTS[theirs] for own, theirs in _CLAUDE_EVENTS.items()}
# Its own format names no event. The first of these fields that is there tells which one it is.
_TELLING_FIELDS = {
    "toolResult": "postToolUse",
    "error": "postToolUseFailure",
    "toolName": "preToolUse",
    "response": "subagentStop",
    "stopReason": "agentStop",
    "agentName": "subagentStart",
    "prompt": "userPromptSubmitted",
    "source": "sessionStart",
}
# To Claude Code's entries it gives that agent's names for its tools, with its own arguments.
_OWN_TOOL_NAMES = {
    "Agent": "task",
    "AskUserQuestion": "ask_user",
    "Bash": "bash",
    "Edit": "edit",
    "Glob": "glob",
    "Grep": "grep",
    "Read": "view",
    "Task": "task",
    "TodoWrite": "update_todo",
    "WebFetch": "web_fetch",
    "WebSearch": "web_search",
    "Write": "create",
}
_COUNTERPARTS = (
    Counterpart("bash", "run_shell_command", {"command": "command"}),
    Counterpart("powershell", "run_shell_command", {"command": "command"}),
    Counterpart("create", "write_file", {"path": "path", "content": "file_text"}),
    Counterpart("edit", "edit_file", {"path": "path"}, {"old_text": "old_str", "new_text": "new_str"}),
    Counterpart("view", "read_file", {"path": "path"}),
)
_SEARCH = Reader(("paths", "path"), ("glob",))
_READERS = {"grep": _SEARCH, "rg": _SEARCH, "glob": Reader(("paths", "path"), ("pattern",), names_only=True)}
_OTHER_TOOLS = """
    ask_user fetch_copilot_cli_documentation list_agents list_bash read_agent read_bash report_intent
    session_store_sql skill sql stop_bash task update_todo web_fetch web_search write_agent
"""
_SETTINGS_OF_A_PROJECT = (
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
)
_LONGEST_TOOL_NAME = 64


class Copilot(ForeignAgent):
    """It runs a call's hooks one after another, and each sees what the one before has changed."""

    name = "copilot"
    title = "Copilot CLI"
    events = _EVENTS
    counterparts = _COUNTERPARTS
    readers = _READERS
    other_tools = frozenset(_OTHER_TOOLS.split())
    patch_argument = "input"  # It also obeys a patch that comes as a bare text, which `read` puts there.
    can_ask = True
    asks_for_each_entry = True
    can_rewrite_prompts = True
    program = "copilot"
    shell_variable = "COPILOT_CLI"
    layout = Layout(False, "bash", "timeoutSec", preamble={"version": 1}, is_our_file=True)
    borrows = ("claude-code",)
    project_settings = ".github/hooks/kward-host.json"

    def is_calling(self, sent: Fields, variables: Mapping[str, str]) -> bool:
        """Only its hooks get that variable. COPILOT_CLI would also reach a Claude Code that it has started."""
        if "permission_mode" in sent or "tool_use_id" in sent:
            return False
        has_its_fields = "timestamp" in sent and ("stop_reason" in sent or "transcript_path" not in sent)
        return has_its_fields or "COPILOT_PROJECT_DIR" in variables

    def event_name(self, sent: Fields, given: str) -> str:
        name = super().event_name(sent, given)
        name = name or next((event for key, event in _TELLING_FIELDS.items() if key in sent), "")
        return next((own for own, theirs in _CLAUDE_EVENTS.items() if name == theirs), name)

    def read(self, sent: Fields) -> Fields:
        event = _in_snake_case(sent)
        if "hook_event_name" in sent:
            event["tool_name"] = _OWN_TOOL_NAMES.get(to_text(sent.get("tool_name")), sent.get("tool_name"))
            with suppress(ValueError):  # Its own format has milliseconds, and the two must agree on a call.
                event["timestamp"] = round(datetime.fromisoformat(to_text(sent.get("timestamp"))).timestamp() * 1000)
        given = event.get("tool_args", event.get("tool_input"))
        if isinstance(given, str) and given.lstrip().startswith("{"):  # Older versions send the arguments as JSON.
            given = json.loads(given)
        elif isinstance(given, str) and event.get("tool_name") in (PATCH_TOOL, "edit"):
            event["tool_name"], given = PATCH_TOOL, {self.patch_argument: given}
        if isinstance(result := event.get("tool_result"), dict):
            event["tool_response"] = _in_snake_case(result).get("text_result_for_llm")
        return event | {"tool_input": given, "session_id": event.get("parent_agent_id") or event.get("session_id")}

    def command_event(self, command: str, cwd: str) -> Fields:
        return {"sessionId": "doctor", "cwd": cwd, "toolName": "bash", "toolArgs": {"command": command}}

    def role_in(self, name: str, event: Fields) -> Role | None:
        role = self.role_of(name)
        return None if role in ("prompt", "stop") and event.get("agent_id") else role

    def tool_call(self, event: Fields, root: str, tool_map: Mapping[str, MappedTool] = EMPTY) -> ToolCall:
        """A search takes a path that does not exist for several, with spaces between them."""
        call, given = super().tool_call(event, root, tool_map), event["tool_input"]
        if event["tool_name"] not in self.readers:
            return call
        paths = texts_of(given, _SEARCH.paths)
        missing = [path for path in paths if not os.path.exists(os.path.normpath(os.path.join(call.cwd, path)))]
        parts = [part for path in missing if " " in path for part in path.split(" ")]
        if not parts:
            return call
        split = {**event, "tool_input": {**given, "paths": [*paths, *parts]}}
        return replace(call, facts=super().tool_call(split, root, tool_map).facts)

    def real_path(self, written: str, cwd: str, tool: str, tool_input: Fields) -> str:
        return super().real_path(written if tool in self.readers else as_opened(written), cwd, tool, tool_input)

    def globs_in(self, text: str, tool: str) -> list[str]:
        return [text.lstrip("/")]  # To ripgrep a leading slash is the searched folder.

    def changes_in(self, patch: str, cwd: str, root: str) -> list[ToolCall]:
        """A carriage return alone ends a line too."""
        return javascript_patch_calls(re.sub("\r\n?", "\n", patch), cwd, root)

    def mcp_names(self, name: str, event: Fields) -> tuple[str, str] | None:
        """It joins the two with a hyphen, which both may hold too. Its own tools have none."""
        if "-" not in name:
            return None
        server = self._configured_server(name, event) or name.rpartition("-")[0]
        return server, name[len(server) + 1 :]

    def other_mcp_names(self, name: str, event: Fields, root: str) -> list[str]:
        """Some servers are in no file that we read, as its own are. It cuts a long name short."""
        told = f"{name}*" if len(name) == _LONGEST_TOOL_NAME else name
        splits = [f"{told[:at]}__{told[at + 1 :]}" for at, sign in enumerate(told) if sign == "-"]
        return splits if told == name else [*splits, told]

    def _configured_server(self, name: str, event: Fields) -> str | None:
        cwd = to_text(event.get("cwd"))
        top = Path(repository_top(Path(cwd)) or cwd)
        in_the_project = (Path(cwd, ".mcp.json"), top / ".mcp.json", top / ".github/mcp.json")
        servers = mcp_servers_in(_folder() / "mcp-config.json", *in_the_project)
        fitting = (each for each in servers if name.startswith(re.sub("[^A-Za-z0-9_-]", "-", each) + "-"))
        return max(fitting, key=len, default=None)

    def can_rewrite_errors(self, call: ToolCall) -> bool:
        """A command that fails has a result like any other."""
        return call.name == "run_shell_command"

    def answer(self, event: str, reply: Reply) -> dict[str, Any]:
        """Before a tool it also has Claude Code's form, which VS Code obeys if it cannot be told from this agent."""
        answer: dict[str, Any] = for_the_user(reply.notes)
        if self.role_of(event) == "before_tool":
            answer = super().answer("PreToolUse", reply)
            own = answer.get("hookSpecificOutput", {})
            answer |= {key: value for key, value in own.items() if key.startswith("permission")}
        elif reply.block is not None:
            answer |= self.blocking_answer(event, reply.reason)
        if reply.block is not None:
            return answer
        result = {"resultType": "success", "textResultForLlm": reply.new_result}
        changes = {
            "modifiedArgs": reply.new_input,
            "modifiedPrompt": reply.new_prompt,
            "modifiedResult": None if reply.new_result is None else result,
            "additionalContext": reply.context_text or None,
        }
        return answer | {key: value for key, value in changes.items() if value is not None}

    def user_settings(self) -> Path:
        return _folder() / "hooks/kward-host.json"

    def project_file(self, workspace: Path) -> Path:
        """It reads a project's settings at the top of the repository, wherever it starts."""
        return Path(repository_top(workspace) or workspace, self.project_settings)

    def switch_files(self, workspace: Path) -> list[Path]:
        """The same switch in the user's own settings leaves our hooks running."""
        return [Path(repository_top(workspace) or workspace, name) for name in _SETTINGS_OF_A_PROJECT]

    def settings_problems(self, settings: Settings, ours: Sequence[Fields]) -> Iterator[str]:
        if settings.get("disableAllHooks") is True:
            yield "this file switches off Copilot CLI's hooks, ours too."

    def objections(self, installed_in: Path, workspace: Path) -> Iterator[Diagnostic]:
        if installed_in != self.user_settings():
            yield Diagnostic(
                "Copilot CLI runs these hooks only in a folder that you trust.", str(installed_in), level="notice"
            )


def _folder() -> Path:
    return Path(os.environ.get("COPILOT_HOME") or Path.home() / ".copilot")


def _in_snake_case(fields: Fields) -> dict[str, Any]:
    return {re.sub("[A-Z]", lambda capital: f"_{capital[0].lower()}", key): value for key, value in fields.items()}


AGENT = Copilot()
