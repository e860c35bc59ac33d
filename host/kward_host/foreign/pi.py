"""pi. An event is a callback's `event`, and a few values from its `ctx`, as `scripts/pi.js` passes them on."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from kward_host.base.errors import Diagnostic, HostError
from kward_host.base.files import read_bytes, read_object
from kward_host.base.values import EMPTY, to_list, to_text
from kward_host.foreign import claude_code
from kward_host.foreign.protocol import ForeignEvent
from kward_host.foreign.results import with_text
from kward_host.foreign.scripted import ScriptedAgent, part_of, texts_in
from kward_host.foreign.settings import Layout, Settings
from kward_host.foreign.tools import (
    Fields,
    Reader,
    ToolCall,
    as_opened,
    file_url_path,
    hashed_mcp_names,
    mcp_servers_in,
    with_home,
)
from kward_host.pipeline.tools.tool_map import Counterpart, MappedTool

_EVENTS = {
    "session_start": ForeignEvent("start", {"session_create": None, "session_resume": None, "session_fork": None}),
    "input": ForeignEvent("prompt", {"turn_start": None}, "deny"),
    "tool_call": ForeignEvent("before_tool", {"tool_call_before": None}, "deny"),
    "tool_result": ForeignEvent("after_tool", {"tool_call_after": None, "tool_call_error": None}, "warn"),
    "agent_end": ForeignEvent("stop", {"turn_end": None}, "deny"),
    "session_before_compact": ForeignEvent("before_compact", {"session_compact_before": None}, "deny"),
    "session_compact": ForeignEvent("after_compact", {"session_compact_after": None}),
}
_SHELL = {"command": "command", "timeout_seconds": "timeout"}
_EDIT = {"old_text": "oldText", "new_text": "newText"}
_COUNTERPARTS = (
    Counterpart("bash", "run_shell_command", _SHELL, timeout_unit=1),
    Counterpart("powershell", "run_shell_command", _SHELL, timeout_unit=1),
    Counterpart("write", "write_file", {"path": "path", "content": "content"}),
    Counterpart("edit", "edit_file", {"path": "path", "edits": "edits"}, each_edit=_EDIT),
    Counterpart("read", "read_file", {"path": "path"}),
)
_READERS = {
    "grep": Reader(("path",), ("glob",)),
    "find": Reader(("path",), ("pattern",), names_only=True),
    "ls": Reader(("path",), names_only=True),
}
# `codemode` runs a script that can only call the other tools, and each such call is an event of its own.
_OTHER_TOOLS = "codemode list_mcp_resource_templates list_mcp_resources read_mcp_resource tool_search"
_ODD_SPACE = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_SCRIPT = "extensions/kward-host.js"


class Pi(ScriptedAgent):
    """Its versions read a path in two ways, and an event does not say which version it is, so the guards see both."""

    name = title = program = "pi"
    events = _EVENTS
    counterparts = _COUNTERPARTS
    readers = _READERS
    other_tools = frozenset(_OTHER_TOOLS.split())
    can_ask = True
    asks_for_each_entry = True
    shell_variable = "PI_CODING_AGENT"
    layout = Layout(has_groups=False, is_our_file=True, script="pi.js")
    project_settings = f".pi/{_SCRIPT}"

    def event_name(self, sent: Fields, given: str) -> str:
        return to_text(part_of(sent, "event").get("type")) or given

    def read(self, sent: Fields) -> Fields:
        event, context = part_of(sent, "event"), part_of(sent, "ctx")
        last_message = part_of(next(reversed(to_list(event.get("messages"))), None))
        return {
            "session_id": context.get("sessionId"),
            "transcript_path": context.get("sessionFile"),
            "cwd": context.get("cwd"),
            "has_ui": context.get("hasUI"),
            "source": event.get("reason"),
            "prompt": event.get("text"),
            "last_assistant_message": "\n".join(texts_in(last_message.get("content"))),
            "custom_instructions": event.get("customInstructions"),
            "tool_name": event.get("toolName"),
            "tool_use_id": event.get("toolCallId"),
            "tool_input": event.get("input"),
            "tool_response": event.get("content"),
            "is_error": event.get("isError"),
        }

    def command_event(self, command: str, cwd: str) -> Fields:
        call = {"type": "tool_call", "toolName": "bash", "input": {"command": command}}
        return {"event": call, "ctx": {"cwd": cwd, "sessionId": "doctor"}}

    def asks_the_user(self, event: Fields) -> bool:
        return event.get("has_ui") is True

    def tool_call(self, event: Fields, root: str, tool_map: Mapping[str, MappedTool] = EMPTY) -> ToolCall:
        call, given = super().tool_call(event, root, tool_map), event["tool_input"]
        written = given.get("path")
        if not (isinstance(written, str) and self.knows(event["tool_name"])):
            return call
        as_in_0_73 = re.sub("^file://", "./file://", _ODD_SPACE.sub(" ", written.removeprefix("@")))
        as_in_0_73 = as_opened(with_home(as_in_0_73))
        if as_in_0_73 == with_home(written):
            return call
        other = super().tool_call({**event, "tool_input": {**given, "path": as_in_0_73}}, root, tool_map)
        return replace(call, may_also_be=[other])

    def real_path(self, written: str, cwd: str, tool: str, tool_input: Fields) -> str:
        """Only a write takes a path as it is. The other tools take the first of its spellings that exists."""
        path = with_home(file_url_path(written))
        places = [os.path.normpath(os.path.join(cwd, each)) for each in _spellings(path)]
        return places[0] if tool == "write" else next(filter(os.path.lexists, places), places[0])

    def globs_in(self, text: str, tool: str) -> list[str]:
        return [text.lstrip("/") if tool == "grep" else text]  # To ripgrep a leading slash is the searched folder.

    def mcp_names(self, name: str, event: Fields) -> tuple[str, str] | None:
        """It writes `_` for a hyphen in either name. The server's own can be looked up."""
        in_the_project = Path(to_text(event.get("cwd")), ".pi/mcp.json")
        for server in mcp_servers_in(self.user_settings().parents[1] / "mcp.json", in_the_project):
            if name.startswith(start := f"mcp__{server.replace('-', '_')}__"):
                return server, name.removeprefix(start)
        return claude_code.read_mcp_name(name, event)

    def other_mcp_names(self, name: str, event: Fields, root: str) -> list[str]:
        return hashed_mcp_names(name, digits=8)

    def tool_error(self, event: Fields) -> str | None:
        return self.result_text(event.get("tool_response")) if event.get("is_error") else None

    def new_result(self, event: Fields, text: str) -> object | None:
        blocks = with_text(event.get("tool_response"), text)
        return blocks if blocks and isinstance(blocks, list) else [{"type": "text", "text": text}]

    def user_settings(self) -> Path:
        return Path(with_home(os.environ.get("PI_CODING_AGENT_DIR") or "~/.pi/agent"), _SCRIPT)

    def switch_files(self, workspace: Path) -> list[Path]:
        return [self.user_settings().parents[1] / "settings.json", workspace / ".pi/settings.json"]

    def settings_problems(self, settings: Settings, ours: Sequence[Fields]) -> Iterator[str]:
        """`pi config` writes such a pattern when the user switches an extension off."""
        patterns = [to_text(each) for each in to_list(settings.get("extensions"))]
        is_forced = any(pattern.startswith("+") and pattern.endswith(_SCRIPT) for pattern in patterns)
        for pattern in patterns:
            by_glob = pattern.startswith("!") and not is_forced and _fits_ours(pattern[1:])
            if by_glob or (pattern.startswith("-") and pattern.endswith(_SCRIPT)):
                yield f'"{pattern}" under extensions keeps pi from loading ours. Take it out of that list.'

    def objections(self, installed_in: Path, workspace: Path) -> Iterator[Diagnostic]:
        folder = installed_in.parent
        if listed := to_list(part_of(_object_in(folder / "package.json"), "pi").get("extensions")):
            if installed_in.name not in (os.path.basename(to_text(each)) for each in listed):
                problem = f"pi loads only the extensions that this file lists. Add {installed_in.name} to them."
                yield Diagnostic(problem, str(folder / "package.json"))
        elif index := next(folder.glob("index.[jt]s"), None):
            yield Diagnostic("pi loads only this file of its folder, and not ours. Rename it.", str(index))
        for path in (folder / name for name in (".gitignore", ".ignore", ".fdignore")):
            if _ignores(path, installed_in.name):
                yield Diagnostic(f"pi loads no extension that this file ignores. Add: !{installed_in.name}", str(path))
        if installed_in != self.user_settings() and not self._trusts(workspace):
            problem = "pi 1 loads this file only in a project that you trust. Start pi there, and run /trust."
            yield Diagnostic(problem, str(installed_in))

    def _trusts(self, workspace: Path) -> bool:
        """The decision for the closest folder holds."""
        own = self.user_settings().parents[1]
        saved = _object_in(own / "trust.json")
        decisions = (saved.get(str(folder)) for folder in (workspace, *workspace.parents))
        by_default = _object_in(own / "settings.json").get("defaultProjectTrust") == "always"
        return next((each for each in decisions if isinstance(each, bool)), by_default)


def _object_in(path: Path) -> Fields:
    with suppress(HostError):
        return read_object(path)
    return {}


def _ignores(path: Path, name: str) -> bool:
    """The last line that fits decides."""
    with suppress(HostError):
        for line in reversed((read_bytes(path) or b"").decode(errors="replace").splitlines()):
            if fnmatchcase(name, line.strip().lstrip("!/").replace("**/", "")):
                return not line.startswith("!")
    return False


def _fits_ours(glob: str) -> bool:
    """It tries the file's name, and its path from the folder of the settings."""
    names = (_SCRIPT, os.path.basename(_SCRIPT))
    return glob.endswith(_SCRIPT) or any(fnmatchcase(name, glob.replace("**/", "")) for name in names)


def _spellings(path: str) -> Iterator[str]:
    """As macOS names its screenshots, and as models type such names."""
    for form in (path, _ODD_SPACE.sub(" ", path)):
        decomposed = unicodedata.normalize("NFD", form)
        yield from (form, re.sub(r"(?i) (AM|PM)\.", "\u202f\\1.", form), decomposed)
        yield from (form.replace("'", "\u2019"), decomposed.replace("'", "\u2019"))


AGENT = Pi()
