"""opencode. An event is a callback's `input` and `output`, and what `scripts/opencode.js` knows of its session."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from kward_host.base.errors import Diagnostic
from kward_host.base.repository import repository_top
from kward_host.base.values import EMPTY, to_list, to_text
from kward_host.foreign.patches import javascript_patch_calls
from kward_host.foreign.protocol import ForeignEvent, Role
from kward_host.foreign.results import with_text
from kward_host.foreign.scripted import ScriptedAgent, part_of, texts_in
from kward_host.foreign.settings import Layout
from kward_host.foreign.tools import Fields, Reader, ToolCall, as_opened, with_home
from kward_host.pipeline.tools.tool_map import Counterpart, MappedTool

_EVENTS = {
    "session.created": ForeignEvent("start", {"session_create": None, "session_resume": None}),
    "chat.message": ForeignEvent("prompt", {"turn_start": None}, "deny"),
    "tool.execute.before": ForeignEvent("before_tool", {"tool_call_before": None}, "deny"),
    "tool.execute.after": ForeignEvent("after_tool", {"tool_call_after": None, "tool_call_error": None}, "warn"),
    "session.idle": ForeignEvent("stop", {"turn_end": None}, "deny"),
    "experimental.session.compacting": ForeignEvent("before_compact", {"session_compact_before": None}, "deny"),
    "session.compacted": ForeignEvent("after_compact", {"session_compact_after": None}),
}
_IN_A_SUBAGENT: dict[Role | None, Role | None] = {"start": "subagent_start", "prompt": None, "stop": "subagent_stop"}
_PATH = {"path": "filePath"}
_COUNTERPARTS = (
    Counterpart("bash", "run_shell_command", {"command": "command", "timeout_seconds": "timeout"}, timeout_unit=1000),
    Counterpart("write", "write_file", _PATH | {"content": "content"}),
    Counterpart("edit", "edit_file", _PATH, {"old_text": "oldString", "new_text": "newString"}),
    Counterpart("read", "read_file", _PATH),
)
_READERS = {
    "grep": Reader(("path",), ("include",)),
    "glob": Reader(("path",), ("pattern",), names_only=True),
    "list": Reader(("path",), names_only=True),
    "lsp": Reader(("filePath",), needs_path=True),
}
_OTHER_TOOLS = """
    codesearch invalid list_mcp_resource_templates list_mcp_resources plan_enter plan_exit question read_mcp_resource
    skill task todoread todowrite webfetch websearch
"""
_MENTION = re.compile(r"(?<![A-Za-z0-9_`])@(\.?[^\s`,.]*(?:\.[^\s`,.]+)*)")


class Opencode(ScriptedAgent):
    """No plugin can make it ask."""

    name = title = program = "opencode"
    events = _EVENTS
    counterparts = _COUNTERPARTS
    readers = _READERS
    other_tools = frozenset(_OTHER_TOOLS.split())
    patch_argument = "patchText"
    shell_variable = "OPENCODE"
    layout = Layout(has_groups=False, is_our_file=True, script="opencode.js")
    reads_folders_above = True
    project_settings = ".opencode/plugins/kward-host.js"

    def event_name(self, sent: Fields, given: str) -> str:
        return given or to_text(sent.get("type"))

    def read(self, sent: Fields) -> Fields:
        given, output = part_of(sent, "input") or part_of(sent, "properties"), part_of(sent, "output")
        session = part_of(sent, "session") or part_of(given, "info")
        event = {
            "session_id": session.get("parentID") or given.get("sessionID"),
            "source": "resume" if sent.get("resumed") else "startup",
            "prompt": "\n".join(texts_in(output.get("parts"))),
            "last_assistant_message": sent.get("answer"),
            "tool_name": given.get("tool"),
            "tool_use_id": given.get("callID"),
            "tool_input": output.get("args", given.get("args")),
            "servers": sent.get("servers"),
        }
        if session.get("parentID"):
            event |= {"agent_id": given.get("sessionID"), "agent_type": session.get("agent") or "subagent"}
        if "error" in output:
            return event | {"error": output["error"]}
        return event | {"tool_response": output.get("content", output.get("output"))}  # The first is an MCP tool's.

    def command_event(self, command: str, cwd: str) -> Fields:
        return {"input": {"tool": "bash", "sessionID": "doctor"}, "output": {"args": {"command": command}}}

    def role_in(self, name: str, event: Fields) -> Role | None:
        role = self.role_of(name)
        return _IN_A_SUBAGENT.get(role, role) if event.get("agent_id") else role

    def tool_call(self, event: Fields, root: str, tool_map: Mapping[str, MappedTool] = EMPTY) -> ToolCall:
        """If the path that `grep` is given is no folder, it searches the whole folder above."""
        call = super().tool_call(event, root, tool_map)
        if event["tool_name"] == "task":
            return replace(call, facts=_attached(to_text(call.arguments.get("prompt")), call.cwd))
        if event["tool_name"] != "grep":
            return call
        searches = call.facts["searches"]
        above = [each | {"path": os.path.dirname(each["path"])} for each in searches if not os.path.isdir(each["path"])]
        return replace(call, facts={**call.facts, "searches": [*searches, *above]})

    def real_path(self, written: str, cwd: str, tool: str, tool_input: Fields) -> str:
        return super().real_path(written if tool in self.readers else as_opened(written), cwd, tool, tool_input)

    def globs_in(self, text: str, tool: str) -> list[str]:
        return [text.lstrip("/")]  # To ripgrep a leading slash is the searched folder.

    def changes_in(self, patch: str, cwd: str, root: str) -> list[ToolCall]:
        return javascript_patch_calls(patch, cwd, root)

    def mcp_names(self, name: str, event: Fields) -> tuple[str, str] | None:
        """It joins the two with an underscore. Without the names of its servers, the first one is taken for that."""
        servers = [name.partition("_")[0]] if event.get("servers") is None else map(to_text, to_list(event["servers"]))
        fitting = (each for each in servers if name.startswith(re.sub(r"[^A-Za-z0-9_-]", "_", each) + "_"))
        server = max(fitting, key=len, default=None)
        return None if server is None else (server, name[len(server) + 1 :])

    def working_folder(self, tool_input: Fields, cwd: str) -> str:
        return os.path.normpath(os.path.join(cwd, to_text(tool_input.get("workdir"))))

    def tool_error(self, event: Fields) -> str | None:
        return to_text(event["error"]) if "error" in event else None

    def new_result(self, event: Fields, text: str) -> object | None:
        return with_text(event.get("tool_response"), text)

    def user_settings(self) -> Path:
        return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config", "opencode/plugins/kward-host.js")

    def objections(self, installed_in: Path, workspace: Path) -> Iterator[Diagnostic]:
        switches = ["OPENCODE_PURE", *["OPENCODE_DISABLE_PROJECT_CONFIG"] * (installed_in != self.user_settings())]
        for variable in switches:
            if os.environ.get(variable, "").lower() in ("1", "true"):
                yield Diagnostic(f"{variable} keeps opencode from loading this file. Unset it.", str(installed_in))


def _attached(prompt: str, cwd: str) -> Fields:
    """It reads each `@file` in a subagent's prompt and lists each `@folder`, with no event for either."""
    top = repository_top(Path(cwd)) or "/"
    paths = [os.path.normpath(os.path.join(top, with_home(name))) for name in _MENTION.findall(prompt)]
    searches = [{"path": path, "glob": None} for path in paths if os.path.isfile(path)]
    folders = list(filter(os.path.isdir, paths))
    return {"searches": searches} | ({"lists": folders} if folders else {})


AGENT = Opencode()
