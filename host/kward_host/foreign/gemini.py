"""Gemini CLI. Its many ways to spell a path are in `gemini_paths`."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from kward_host.base.errors import Diagnostic, HostError
from kward_host.base.files import read_object
from kward_host.base.process.child import for_system
from kward_host.base.values import to_list, to_text
from kward_host.foreign import gemini_paths
from kward_host.foreign.protocol import ForeignAgent, ForeignEvent
from kward_host.foreign.settings import Layout, Settings
from kward_host.foreign.tools import Fields, Reader
from kward_host.pipeline.tools.tool_map import Counterpart

_EVENTS = {
    "SessionStart": ForeignEvent("start", {"session_create": "startup", "session_resume": "resume"}),
    "BeforeAgent": ForeignEvent("prompt", {"turn_start": None}, "deny"),
    "BeforeTool": ForeignEvent("before_tool", {"tool_call_before": None}, "deny"),
    "AfterTool": ForeignEvent("after_tool", {"tool_call_after": None, "tool_call_error": None}, "warn"),
    "AfterAgent": ForeignEvent("stop", {"turn_end": None}, "deny"),
}
_PATH = {"path": "file_path"}
_COUNTERPARTS = (
    Counterpart("run_shell_command", "run_shell_command", {"command": "command"}),
    Counterpart("write_file", "write_file", _PATH | {"content": "content"}),
    Counterpart("replace", "edit_file", _PATH, {"old_text": "old_string", "new_text": "new_string"}),
    Counterpart("read_file", "read_file", _PATH),
)
_SEARCH = Reader(("dir_path", "path"), ("include_pattern", "include"))  # Older versions have the second names.
_READERS = {
    "grep_search": _SEARCH,
    "search_file_content": _SEARCH,
    "read_many_files": Reader(globs=("include", "paths")),
    "glob": Reader(("dir_path",), ("pattern",), names_only=True),
    "list_directory": Reader(("dir_path",), names_only=True),
}
_OTHER_TOOLS = """
    activate_skill ask_user complete_task enter_plan_mode exit_plan_mode get_internal_docs google_web_search
    invoke_agent list_background_processes list_mcp_resources read_background_output read_mcp_resource
    tracker_add_dependency tracker_create_task tracker_get_task tracker_list_tasks tracker_update_task
    tracker_visualize update_topic web_fetch write_todos
"""
_SYSTEM_FOLDER = Path("/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli")
_LEADING_CONTEXT = re.compile(r"\A(?:<hook_context>.*?</hook_context>\s*)+", re.DOTALL)


class Gemini(ForeignAgent):
    """It has event names of its own, and corrects the paths that its model writes."""

    name = "gemini"
    title = "Gemini CLI"
    events = _EVENTS
    counterparts = _COUNTERPARTS
    readers = _READERS
    other_tools = frozenset(_OTHER_TOOLS.split())
    can_ask = False  # Headless, it hangs on an ask, and an event does not say whether anyone is there.
    shell_variable = "GEMINI_CLI"
    program = "gemini"
    layout = Layout(timeout_unit=1000)
    project_settings = ".gemini/settings.json"

    def users_prompt(self, prompt: str, sent_back_for: str | None) -> str | None:
        return super().users_prompt(_LEADING_CONTEXT.sub("", prompt), sent_back_for)

    def real_path(self, written: str, cwd: str, tool: str, tool_input: Fields) -> str:
        if tool == "replace":
            return gemini_paths.edited_path(written, cwd, creates=tool_input.get("old_string") == "")
        if tool in ("read_file", "write_file"):
            return gemini_paths.file_path(written, cwd)
        path = os.path.normpath(os.path.join(cwd, written))
        return gemini_paths.decoded(path) if tool in ("grep_search", "search_file_content", "glob") else path

    def globs_in(self, text: str, tool: str) -> list[str]:
        if tool == "read_many_files":
            return [text.replace("\\", "/")]
        return [text if tool == "glob" else text.lstrip("/")]  # To ripgrep a leading slash is the searched folder.

    def mcp_names(self, name: str, event: Fields) -> tuple[str, str] | None:
        context = event.get("mcp_context")
        if not isinstance(context, dict):
            return None
        return to_text(context.get("server_name")), to_text(context.get("tool_name"))

    def working_folder(self, tool_input: Fields, cwd: str) -> str:
        return os.path.normpath(os.path.join(cwd, to_text(tool_input.get("dir_path"))))

    def result_text(self, response: object) -> str:
        """The rest is for its screen."""
        return super().result_text(response.get("llmContent") if isinstance(response, dict) else response)

    def tool_error(self, event: Fields) -> str | None:
        """The model may get the message or the content, so hooks see both."""
        response = event.get("tool_response")
        error = response.get("error") if isinstance(response, dict) else None
        if not isinstance(error, dict):
            return None
        message, content = to_text(error.get("message")), self.result_text(response)
        return message if content in message else content if message in content else f"{message}\n{content}"

    def blocking_answer(self, event: str, reason: str) -> dict[str, Any]:
        return {"decision": "deny" if event == "BeforeTool" else "block", "reason": reason}

    def denial_in(self, answer: Fields) -> str | None:
        return to_text(answer.get("reason")) if answer.get("decision") == "deny" else None

    def new_input_fields(self, tool_input: Fields) -> dict[str, Any]:
        return {"tool_input": tool_input}

    def user_settings(self) -> Path:
        return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home(), self.project_settings)

    def settings_files(self, workspace: Path) -> list[Path]:
        system = Path(os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or _SYSTEM_FOLDER / "settings.json")
        return [*super().settings_files(workspace), system, system.with_name("system-defaults.json")]

    def settings_problems(self, settings: Settings, ours: Sequence[Fields]) -> Iterator[str]:
        switches = settings.get("hooksConfig")
        if not isinstance(switches, dict):
            return
        if switches.get("enabled") is False:
            yield "this file switches off all of Gemini CLI's hooks, ours too."
        # It knows a hook by its name, or else by its command, with the variables in its settings expanded.
        disabled = {os.path.expandvars(to_text(name)) for name in to_list(switches.get("disabled"))}
        if any(os.path.expandvars(to_text(entry.get("name") or entry["command"])) in disabled for entry in ours):
            yield "hooksConfig.disabled names our hook, so Gemini CLI skips it. Take it out of that list."

    def objections(self, installed_in: Path, workspace: Path) -> Iterator[Diagnostic]:
        """In a folder that it does not trust, Gemini CLI runs no hook from any settings, the user's own included."""
        moved = os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH")
        path = Path(moved or self.user_settings().with_name("trustedFolders.json"))
        try:
            levels = read_object(path)
        except HostError as error:
            yield Diagnostic(f"Gemini CLI's trust in this folder cannot be checked: {error}", level="notice")
            return
        folders = {rule: Path(rule).parent if level == "TRUST_PARENT" else Path(rule) for rule, level in levels.items()}
        real = {rule: os.path.realpath(for_system(str(folder))) for rule, folder in folders.items() if "\0" not in rule}
        rules = [rule for rule, folder in real.items() if workspace.is_relative_to(folder)]
        if rules and levels[max(rules, key=len)] == "DO_NOT_TRUST":
            problem = "Gemini CLI does not trust this folder, so it runs no hook here. Trust it under /permissions."
            yield Diagnostic(problem, str(path))


AGENT = Gemini()
