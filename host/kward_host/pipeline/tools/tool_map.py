"""Somebody else's tool as one of Kward's, and back, so that their `bash` meets the shell guards.

Other agents' modules, hook dialects, the config and an embedder's map all describe a tool with a `Counterpart`.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from kward_host.base.config import is_positive
from kward_host.base.errors import UsageError
from kward_host.base.spelling import suggest
from kward_host.base.values import to_list

# As a user writes it: {"bash": "run_shell_command", "save": ("write_file", {"file": "path", "text": "content"})}.
ToolMap = Mapping[str, str | tuple[str, Mapping[str, str]]]

_EDIT_TEXTS = ("old_text", "new_text")
# What the guards of each tool must see. An edit may also come as one `old_text` and `new_text`.
NEEDED = {"run_shell_command": ("command",), "write_file": ("path", "content"), "edit_file": ("path", "edits")}
_GUARDED = (*NEEDED, "read_file")
_SHELL_WORDS = {"bash", "sh", "zsh", "shell", "powershell", "terminal", "command", "commands", "cmd"}
_PATH_WORDS = {"path", "paths", "file", "files", "filename", "filepath", "dir", "directory", "folder"}


@dataclass(frozen=True)
class Counterpart:
    """One tool and the tool of Kward's that it stands for. It converts arguments both ways, and touches no path."""

    theirs: str
    ours: str
    names: Mapping[str, str]  # Their name for each of our arguments.
    edit: Mapping[str, str] = field(default_factory=dict)  # And for the two texts, if the tool takes one edit.
    each_edit: Mapping[str, str] = field(default_factory=dict)  # Or for those in each item, if it takes a list.
    timeout_unit: int | None = None  # How many of their timeout make a second. None: it passes as it is.
    keeps_others: bool = False  # Whether arguments that are not named here pass under their own names.

    def to_kward(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that hooks see."""
        arguments = {key: value for key, value in given.items() if self._passes(key)}
        arguments |= {ours: given[theirs] for ours, theirs in self.names.items() if theirs in given}
        if self.timeout_unit:
            timeout, unit = arguments.pop("timeout_seconds", None), self.timeout_unit
            if is_positive(timeout):
                arguments["timeout_seconds"] = timeout / unit if timeout % unit else int(timeout) // unit
        if self.each_edit:
            our_names = {theirs: ours for ours, theirs in self.each_edit.items()}
            arguments["edits"] = [_renamed(edit, our_names) for edit in to_list(arguments.get("edits"))]
        elif self.edit:
            edit = {ours: given.get(self.edit.get(ours, ""), "") for ours in _EDIT_TEXTS}
            arguments["edits"] = [*to_list(arguments.get("edits")), edit]
        return arguments

    def from_kward(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Our arguments as their tool takes them. Raises ValueError, naming one that it cannot take."""
        given: dict[str, Any] = {}
        for key, value in arguments.items():
            if key == "edits" and (self.edit or self.each_edit):
                given |= self._their_edits(value)
            elif key == "timeout_seconds" and self.timeout_unit:
                given[self.names[key]] = _their_timeout(value, self.timeout_unit)
            elif key in self.names or self.keeps_others:
                given[self.names.get(key, key)] = value
            else:
                raise ValueError(f"its {key}")
        return given

    def unreadable_argument(self, given: Mapping[str, Any]) -> str | None:
        """Their name for an argument that the guards read, if this call does not show it to them."""
        subject = self.names.get(key := "command" if self.ours == "run_shell_command" else "path", key)
        if not isinstance(given.get(subject), str):
            return subject
        body = self.edit.get("new_text") or self.names.get("content") or self.names.get("edits")
        read = (*self.names.values(), *self.edit.values())
        may_hold_it = any(isinstance(value, str | list | dict) for name, value in given.items() if name not in read)
        return body if body not in given and may_hold_it else None

    def _passes(self, key: str) -> bool:
        """A mapped name never does, or a model could show the guards a decoy under Kward's name."""
        return self.keeps_others and key not in (*self.names, *self.names.values(), *self.edit, *self.edit.values())

    def _their_edits(self, edits: object) -> dict[str, Any]:
        match edits:
            case [dict() as edit] if self.edit:
                return {theirs: edit.get(ours) for ours, theirs in self.edit.items()}
            case [_, *_] if self.each_edit:
                return {self.names["edits"]: [_renamed(edit, self.each_edit) for edit in edits]}
        raise ValueError("its edits")


@dataclass(frozen=True)
class MappedTool:
    """One entry of a user's tool map. It becomes a `Counterpart` once the tool's parameters are known."""

    theirs: str
    ours: str
    renames: Mapping[str, str]  # Kward's name for each argument that has another.

    def counterpart(self, parameters: Collection[str]) -> Counterpart:
        names = {ours: theirs for theirs, ours in self.renames.items()}
        offered = {key: key for key in parameters if key not in self.renames} | names
        takes_one_edit = self.ours == "edit_file" and all(key in offered for key in _EDIT_TEXTS)
        edit = {key: offered[key] for key in _EDIT_TEXTS} if takes_one_edit else {}
        names = {ours: theirs for ours, theirs in names.items() if ours not in edit}
        return Counterpart(self.theirs, self.ours, names, edit, keeps_others=True)

    def to_kward(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments that hooks see."""
        return self.counterpart(given).to_kward(given)

    def from_kward(self, final: Mapping[str, Any], parameters: Collection[str]) -> dict[str, Any]:
        """The arguments that the hooks left, for the tool itself. Raises ValueError if it cannot take them."""
        counterpart = self.counterpart(parameters)
        if self.ours == "run_shell_command" and "timeout_seconds" not in (*counterpart.names, *parameters):
            final = {key: value for key, value in final.items() if key != "timeout_seconds"}
        try:
            return counterpart.from_kward(final)
        except ValueError:  # Every other argument passes.
            raise ValueError("it takes exactly one edit") from None

    def check_target(self) -> None:
        """Raises UsageError for a target that no guard reads. A tool that is mapped to itself needs no guard."""
        if self.ours not in (*_GUARDED, self.theirs):
            problem = f"{self.theirs} is mapped to {self.ours}, which is none of {', '.join(_GUARDED)}."
            raise UsageError(problem + suggest(self.ours, _GUARDED))

    def check(self, parameters: Collection[str]) -> None:
        """Raises UsageError if a tool with these parameters would not show the guards what they read."""
        for key in self.renames.keys() - parameters:
            raise UsageError(f"The tool {self.theirs} has no argument {key}, which its map names.")
        shown = self.to_kward(dict.fromkeys(parameters))
        for key in NEEDED.get(self.ours, ()):
            if key not in shown:
                example = f'{{"{self.theirs}": ("{self.ours}", {{"YOUR_ARGUMENT": "{key}"}})}}'
                raise UsageError(f"Guards of {self.ours} read its {key}, which {self.theirs} lacks. Give {example}.")


def read_tool_map(tools: Mapping[str, object]) -> dict[str, MappedTool]:
    """Raises UsageError."""
    if not isinstance(tools, Mapping):
        raise UsageError('A tool map is a mapping, as in {"bash": "run_shell_command"}.')
    mapped = {}
    for theirs, target in tools.items():
        match target:
            case str():
                mapped[theirs] = MappedTool(theirs, target, {})
            case (str() as ours, Mapping() as renames):
                mapped[theirs] = MappedTool(theirs, ours, renames)
            case _:
                raise UsageError(f'Map {theirs} to "run_shell_command", or to ("write_file", {{"file": "path"}}).')
    return mapped


def may_run_commands(tool: str, arguments: Collection[str]) -> bool:
    """A guess from names alone, which is no ground for a deny."""
    return any(not _SHELL_WORDS.isdisjoint(words_in(name)[-1:]) for name in (tool, *arguments))


def names_a_path(argument: str) -> bool:
    """A guess like `may_run_commands`."""
    return not _PATH_WORDS.isdisjoint(words_in(argument)[-1:])


def words_in(name: object) -> list[str]:
    """Those of a name in snake_case or in camelCase, in lower case."""
    return [word.lower() for word in re.findall("[A-Z]+(?![a-z])|[A-Z]?[a-z]+", str(name))]


def _their_timeout(seconds: Any, unit: int) -> int:
    if not is_positive(seconds):
        raise ValueError("its timeout_seconds")
    return max(1, round(float(seconds) * unit))


def _renamed(edit: object, names: Mapping[str, str]) -> object:
    return {names.get(key, key): value for key, value in edit.items()} if isinstance(edit, dict) else edit
