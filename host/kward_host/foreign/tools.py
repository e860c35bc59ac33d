"""Other agents' tools as Kward's, and back. One table serves both directions."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

from kward_host.base.config import is_positive
from kward_host.base.values import to_list, to_text
from kward_host.foreign.patches import read_patch

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Counterpart:
    theirs: str
    ours: str
    names: Mapping[str, str]  # Their name for each of our arguments.
    edit: Mapping[str, str] = field(default_factory=dict)  # And for the two texts of an edit.
    lists_edits: bool = False
    timeout_unit: int = 1000  # How many make a second.

    def arguments(self, given: Fields, cwd: str, root: str) -> dict[str, Any]:
        found = {ours: given[theirs] for ours, theirs in self.names.items() if theirs in given}
        if isinstance(found.get("path"), str):
            found["path"] = project_path(found["path"], cwd, root)
        timeout = found.pop("timeout_seconds", None)
        if is_positive(timeout):
            unit = self.timeout_unit
            found["timeout_seconds"] = timeout / unit if timeout % unit else int(timeout) // unit
        if self.lists_edits:
            names = {theirs: ours for ours, theirs in self.edit.items()}
            found["edits"] = [_renamed(edit, names) for edit in to_list(given.get("edits"))]
        elif self.edit:
            found["edits"] = [{ours: given.get(self.edit.get(ours, ""), "") for ours in ("old_text", "new_text")}]
        return found

    def fields(self, arguments: Fields, root: str) -> dict[str, Any]:
        """Raises ValueError for an argument that their tool cannot take."""
        found: dict[str, Any] = {}
        for key, value in arguments.items():
            edits = value if key == "edits" and isinstance(value, list) else []
            if edits and self.lists_edits:
                found[key] = [_renamed(edit, self.edit) for edit in edits]
            elif self.edit and len(edits) == 1 and isinstance(edits[0], dict):
                found |= {theirs: edits[0].get(ours) for ours, theirs in self.edit.items()}
            elif key not in self.names or (key == "timeout_seconds" and not is_positive(value)):
                raise ValueError(f"its {key}")
            elif key == "timeout_seconds":
                found[self.names[key]] = max(1, round(value * self.timeout_unit))
            else:
                found[self.names[key]] = os.path.join(root, to_text(value)) if key == "path" else value
        return found


def _renamed(edit: Any, names: Mapping[str, str]) -> Any:
    return {names.get(key, key): value for key, value in edit.items()} if isinstance(edit, dict) else edit


_PATH = {"path": "file_path"}
_EDIT = {"old_text": "old_string", "new_text": "new_string"}
COUNTERPARTS = {
    "claude-code": (
        Counterpart("Bash", "run_shell_command", {"command": "command", "timeout_seconds": "timeout"}),
        Counterpart("Write", "write_file", _PATH | {"content": "content"}),
        Counterpart("Edit", "edit_file", _PATH, _EDIT),
        Counterpart("MultiEdit", "edit_file", _PATH, _EDIT, lists_edits=True),  # In older versions.
        Counterpart("NotebookEdit", "edit_file", {"path": "notebook_path"}, {"new_text": "new_source"}),
        Counterpart("Read", "read_file", _PATH),
    ),
    "codex": (Counterpart("Bash", "run_shell_command", {"command": "command"}),),
    "gemini": (
        Counterpart("run_shell_command", "run_shell_command", {"command": "command"}),
        Counterpart("write_file", "write_file", _PATH | {"content": "content"}),
        Counterpart("replace", "edit_file", _PATH, _EDIT),
        Counterpart("read_file", "read_file", _PATH),
    ),
    "kairo": (
        Counterpart("bash", "run_shell_command", {"command": "command", "timeout_seconds": "timeout"}, timeout_unit=1),
        Counterpart("write", "write_file", {"path": "path", "content": "content"}),
        Counterpart("edit", "edit_file", {"path": "path"}, {"old_text": "originalText", "new_text": "newText"}),
        Counterpart("read", "read_file", {"path": "path"}),
    ),
}


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Fields
    cwd: str
    counterpart: Counterpart | None = None  # None: the arguments are the client's own.
    server: str | None = None
    remote: str | None = None


def project_path(path: str, cwd: str, root: str) -> str:
    """Relative to the project where it is inside, so that one glob fits every client."""
    full = Path(os.path.normpath(os.path.join(cwd, os.path.expanduser(path))))
    # The client may know the project by a link, as /tmp is on macOS. Links inside it stay as written.
    folders = takewhile(os.path.isdir, reversed(full.parents))
    top = next((folder for folder in folders if os.path.realpath(folder) == root), None)
    # A project on another machine is no folder here, so there only the spelling can tell.
    return str(full.relative_to(top)) if top else str(full).removeprefix(f"{root}/")


def tool_call(client: str, event: Fields, root: str) -> ToolCall:
    """Raises ValueError."""
    name, given, cwd = event.get("tool_name"), event.get("tool_input"), to_text(event.get("cwd")) or root
    if not (isinstance(name, str) and name and isinstance(given, dict)):
        raise ValueError("the event has no tool_name and tool_input")
    mcp = _mcp_names(name, event)
    if mcp:
        return ToolCall("__".join(mcp), given, cwd, None, *mcp)
    counterpart = next((each for each in COUNTERPARTS[client] if each.theirs == name), None)
    if counterpart is None:
        return ToolCall(name, given, cwd)
    shell_cwd = os.path.normpath(os.path.join(cwd, to_text(given.get("dir_path"))))
    return ToolCall(counterpart.ours, counterpart.arguments(given, cwd, root), shell_cwd, counterpart)


def _mcp_names(name: str, event: Fields) -> tuple[str, str] | None:
    context = event.get("mcp_context")
    if isinstance(context, dict):
        return to_text(context.get("server_name")), to_text(context.get("tool_name"))
    if not name.startswith("mcp__"):
        return None
    # The name is ambiguous if the server's own has two underscores, and has its odd characters replaced.
    server = event.get("mcp_server")
    known = to_text(server.get("name")) if isinstance(server, dict) else ""
    first, _, rest = name.removeprefix("mcp__").partition("__")
    return (known, name[len(known) + 7 :]) if known and name[len(known) + 5 :].startswith("__") else (first, rest)


def patch_calls(patch: str, cwd: str, root: str) -> Iterator[ToolCall]:
    """One for each path, a move's target too. Raises ValueError."""
    for change in read_patch(patch):
        for path in filter(None, (change.path, change.moved_to)):
            arguments: dict[str, Any] = {"path": project_path(path, cwd, root)}
            if change.kind == "Add File":
                yield ToolCall("write_file", arguments | {"content": change.content}, cwd)
            else:
                yield ToolCall("edit_file", arguments | {"edits": change.edits}, cwd)


def result_text(response: Any) -> str:
    """What a tool gave, whichever way its client wraps it."""
    if isinstance(response, list):
        return "\n".join(map(result_text, response))
    if not isinstance(response, dict):
        return to_text(response)
    if "stdout" in response:
        return "\n".join(filter(None, (to_text(response["stdout"]), to_text(response.get("stderr")))))
    if "filePath" not in response or "numLines" in response:  # A change's `content` is the file's, and no result.
        for key in ("llmContent", "file", "content", "text"):
            if key in response:
                return result_text(response[key])
    return json.dumps(response, ensure_ascii=False)
