"""VS Code's Local agent, from its makers' documents and source. It runs Copilot CLI's entries and Claude Code's."""

from __future__ import annotations

import os
import re
import shlex
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from kward_host.base.errors import Diagnostic
from kward_host.base.files import read_bytes
from kward_host.base.values import EMPTY, to_list, to_text
from kward_host.foreign import claude_code, copilot
from kward_host.foreign.protocol import PATCH_TOOL, ForeignAgent
from kward_host.foreign.tools import Fields, Reader, ToolCall, texts_of
from kward_host.pipeline.tools.tool_map import Counterpart, MappedTool

_EVENTS = {name: row for name, row in claude_code.EVENTS.items() if row.role not in ("tool_failure", "after_compact")}
_SERVER_CHARACTERS = 13
_PATH = {"path": "filePath"}
_REPLACE = "replace_string_in_file"
_COUNTERPARTS = (
    Counterpart("run_in_terminal", "run_shell_command", {"command": "command"}),
    Counterpart("send_to_terminal", "run_shell_command", {"command": "command"}),
    Counterpart("create_file", "write_file", _PATH | {"content": "content"}),
    Counterpart(_REPLACE, "edit_file", _PATH, {"old_text": "oldString", "new_text": "newString"}),
    Counterpart("insert_edit_into_file", "edit_file", _PATH, {"new_text": "code"}),
    Counterpart("read_file", "read_file", _PATH),
)
_ONE_FILE = Reader(("filePath",), needs_path=True)
_READERS = {
    "grep_search": Reader(globs=("includePattern",)),
    "file_search": Reader(globs=("query",), names_only=True),
    "list_dir": Reader(("path",), names_only=True),
    **dict.fromkeys(("view_image", "read_notebook_cell_output", "copilot_getNotebookSummary"), _ONE_FILE),
}
_OTHER_TOOLS = """
    execution_subagent explore_subagent fetch_webpage get_errors get_task_output get_terminal_output get_vscode_api
    github_repo kill_terminal list_code_usages manage_todo_list memory runSubagent runTests run_notebook_cell
    search_subagent search_workspace_symbols semantic_search terminal_last_command terminal_selection
"""
_MANY_REPLACEMENTS, _TASK = "multi_replace_string_in_file", "create_and_run_task"
_USER_FOLDERS = (".config/Code/User", "Library/Application Support/Code/User")
_HOOKS_ARE_OFF = re.compile(rb'^[^/\n]*"chat\.useHooks"\s*:\s*false', re.MULTILINE)  # These files may have comments.


class VSCode(ForeignAgent):
    """It speaks Claude Code's format, with tools of its own. No hook can replace a result."""

    name = "vscode"
    title = "VS Code"
    events = _EVENTS
    counterparts = _COUNTERPARTS
    readers = _READERS
    other_tools = frozenset(_OTHER_TOOLS.split())
    patch_argument = "input"
    can_ask = True
    program = "code"
    shell_variable = "COPILOT_AGENT"
    borrows = ("claude-code", "copilot")
    installed_as = "copilot"

    def is_calling(self, sent: Fields, variables: Mapping[str, str]) -> bool:
        """It sets no variable. Claude Code sends no timestamp."""
        if "hook_event_name" not in sent or "permission_mode" in sent or "cursor_version" in sent:
            return False
        is_not_copilot = "timestamp" in sent and not copilot.AGENT.is_calling(sent, variables)
        return is_not_copilot or self.knows(to_text(sent.get("tool_name")))

    def knows(self, tool: str) -> bool:
        return tool in (_MANY_REPLACEMENTS, _TASK) or super().knows(tool)

    def tool_call(self, event: Fields, root: str, tool_map: Mapping[str, MappedTool] = EMPTY) -> ToolCall:
        call = super().tool_call(event, root, tool_map)
        if call.name == "fetch_webpage":  # It reads local files too.
            files = [
                self.real_path(url, call.cwd, "", EMPTY)
                for url in texts_of(call.arguments, ["urls"])
                if url[:5].lower() == "file:"
            ]
            return replace(call, facts=Reader().facts(files, (), call.cwd))
        if call.name != _TASK:
            return call
        task = call.arguments.get("task")
        if not (isinstance(task, dict) and isinstance(task.get("command"), str)):
            return replace(call, fault=f"The tool {_TASK} needs its argument task with a command.")
        command = f"{task['command']} {shlex.join(map(to_text, to_list(task.get('args'))))}".strip()
        folder = os.path.join(call.cwd, to_text(call.arguments.get("workspaceFolder")))
        return replace(
            call, may_also_be=[ToolCall("run_shell_command", {"command": command}, os.path.normpath(folder))]
        )

    def real_path(self, written: str, cwd: str, tool: str, tool_input: Fields) -> str:
        """It reads whatever starts like a URL as one."""
        path = written.strip() if tool == PATCH_TOOL else written
        return os.path.normpath(
            os.path.join(cwd, unquote(urlsplit(path).path) if re.match(r"[\w+.-]+:", path) else path)
        )

    def mcp_names(self, name: str, event: Fields) -> tuple[str, str] | None:
        found = re.fullmatch("mcp_([^_]+)_(.+)", name)
        return (found[1], found[2]) if found else None

    def other_mcp_names(self, name: str, event: Fields, root: str) -> list[str]:
        """It cuts a server's name short, and joins it to the tool's with an underscore, which both may hold too."""
        both = name.removeprefix("mcp_")
        joints = [index for index, sign in enumerate(both[: _SERVER_CHARACTERS + 1]) if sign == "_"]
        return [f"{both[:at]}{'*' if at == _SERVER_CHARACTERS else ''}__{both[at + 1 :]}" for at in joints]

    def is_patch(self, call: ToolCall) -> bool:
        return call.name == _MANY_REPLACEMENTS or super().is_patch(call)

    def file_changes(self, call: ToolCall, root: str, environment: Mapping[str, str]) -> list[ToolCall]:
        if call.name != _MANY_REPLACEMENTS:
            return super().file_changes(call, root, environment)
        replacements = to_list(call.arguments.get("replacements")) or [None]
        return [
            self.tool_call({"tool_name": _REPLACE, "tool_input": each, "cwd": call.cwd}, root) for each in replacements
        ]

    def new_result(self, event: Fields, text: str) -> object | None:
        return None

    def can_rewrite_results(self, call: ToolCall) -> bool:
        return False

    def can_rewrite_errors(self, call: ToolCall) -> bool:
        return False

    def blocking_answer(self, event: str, reason: str) -> dict[str, Any]:
        answer = super().blocking_answer(event, reason)
        return answer | {"hookSpecificOutput": {"hookEventName": event, **answer}} if event == "Stop" else answer

    def user_settings(self) -> Path:
        """It does not follow COPILOT_HOME."""
        return Path.home() / ".copilot/hooks/kward-host.json"

    def project_file(self, workspace: Path) -> Path:
        return copilot.AGENT.project_file(workspace)

    def is_on_this_machine(self) -> bool:
        folders = (Path.home() / folder for folder in (*_USER_FOLDERS, ".vscode", ".vscode-server"))
        return shutil.which(self.program) is not None or any(folder.is_dir() for folder in folders)

    def objections(self, installed_in: Path, workspace: Path) -> Iterator[Diagnostic]:
        for folder in (workspace / ".vscode", *(Path.home() / folder for folder in _USER_FOLDERS)):
            if _HOOKS_ARE_OFF.search(read_bytes(folder / "settings.json") or b""):
                yield Diagnostic("chat.useHooks switches off VS Code's hooks, ours too.", str(folder / "settings.json"))


AGENT = VSCode()
