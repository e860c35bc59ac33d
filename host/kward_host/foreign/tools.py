"""Another agent's tool call in Kward's words: its paths, and its result."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any

from kward_host.base.values import to_text
from kward_host.pipeline import tool_map

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class ToolCall:
    """One call, as `Session.check_tool` takes it."""

    name: str
    arguments: Fields
    cwd: str
    counterpart: tool_map.Counterpart | None = None  # None: the arguments are the agent's own.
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


def kward_arguments(counterpart: tool_map.Counterpart, tool_input: Fields, cwd: str, root: str) -> dict[str, Any]:
    """`Counterpart.to_kward`, with the path relative to the project."""
    arguments = counterpart.to_kward(tool_input)
    if isinstance(arguments.get("path"), str):
        arguments["path"] = project_path(arguments["path"], cwd, root)
    return arguments


def their_input(counterpart: tool_map.Counterpart, arguments: Fields, root: str) -> dict[str, Any]:
    """`Counterpart.from_kward`, with the path absolute. Raises ValueError."""
    if "path" in arguments:
        arguments = {**arguments, "path": os.path.join(root, to_text(arguments["path"]))}
    return counterpart.from_kward(arguments)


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


class Counterpart(tool_map.Counterpart):
    """The former interface, which `dialects` still uses."""

    @property
    def lists_edits(self) -> bool:
        return bool(self.each_edit)

    def arguments(self, given: Fields, cwd: str, root: str) -> dict[str, Any]:
        return kward_arguments(self, given, cwd, root)

    def fields(self, arguments: Fields, root: str) -> dict[str, Any]:
        return their_input(self, arguments, root)


_PATH = {"path": "file_path"}
_EDIT = {"old_text": "old_string", "new_text": "new_string"}
_SHELL = {"command": "command", "timeout_seconds": "timeout"}
COUNTERPARTS = {
    "claude-code": (
        Counterpart("Bash", "run_shell_command", _SHELL, timeout_unit=1000),
        Counterpart("Write", "write_file", _PATH | {"content": "content"}),
        Counterpart("Edit", "edit_file", _PATH, _EDIT),
        Counterpart("MultiEdit", "edit_file", _PATH | {"edits": "edits"}, each_edit=_EDIT),
        Counterpart("NotebookEdit", "edit_file", {"path": "notebook_path"}, {"new_text": "new_source"}),
        Counterpart("Read", "read_file", _PATH),
    ),
    "kairo": (
        Counterpart("bash", "run_shell_command", _SHELL, timeout_unit=1),
        Counterpart("write", "write_file", {"path": "path", "content": "content"}),
        Counterpart("edit", "edit_file", {"path": "path"}, {"old_text": "originalText", "new_text": "newText"}),
        Counterpart("read", "read_file", {"path": "path"}),
    ),
}
