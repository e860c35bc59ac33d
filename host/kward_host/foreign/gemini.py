"""Gemini CLI."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kward_host.base.values import to_text
from kward_host.foreign.protocol import ForeignAgent, ForeignEvent
from kward_host.foreign.settings import Settings
from kward_host.foreign.tools import Fields
from kward_host.pipeline.tool_map import Counterpart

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
_LEADING_CONTEXT = re.compile(r"\A(?:<hook_context>.*?</hook_context>\s*)+", re.DOTALL)


class Gemini(ForeignAgent):
    name = "gemini"
    title = "Gemini CLI"
    events = _EVENTS
    counterparts = _COUNTERPARTS
    can_ask = False  # Headless, it hangs on an ask, and an event does not say whether anyone is there.
    timeout_unit = 1000
    obeys_on_failure = False
    project_settings = ".gemini/settings.json"

    def users_prompt(self, prompt: str, sent_back_for: str | None) -> str | None:
        prompt = _LEADING_CONTEXT.sub("", prompt)
        return None if prompt.strip() == sent_back_for else prompt

    def mcp_names(self, name: str, event: Fields) -> tuple[str, str] | None:
        context = event.get("mcp_context")
        if not isinstance(context, dict):
            return None
        return to_text(context.get("server_name")), to_text(context.get("tool_name"))

    def working_folder(self, tool_input: Fields, cwd: str) -> str:
        return os.path.normpath(os.path.join(cwd, to_text(tool_input.get("dir_path"))))

    def tool_error(self, response: object) -> str | None:
        error = response.get("error") if isinstance(response, dict) else None
        return to_text(error.get("message")) if isinstance(error, dict) else None

    def blocking_answer(self, event: str, reason: str) -> dict[str, Any]:
        return {"decision": "deny" if event == "BeforeTool" else "block", "reason": reason}

    def new_input_fields(self, tool_input: Fields) -> dict[str, Any]:
        return {"tool_input": tool_input}

    def user_settings(self) -> Path:
        return Path.home() / self.project_settings

    def settings_problems(self, settings: Settings) -> Iterator[str]:
        switches = settings.get("hooksConfig")
        if isinstance(switches, dict) and switches.get("enabled") is False:
            yield "this file switches off all of Gemini CLI's hooks, ours too."


AGENT = Gemini()
