"""Somebody's tool as one of Kward's, so that their `bash` meets the shell guards."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

from kward_host.base.errors import UsageError
from kward_host.base.values import to_list

ToolMap = Mapping[str, str | tuple[str, Mapping[str, str]]]

_EDIT = ("old_text", "new_text")
# What the guards of each tool must see. An edit may also come as one `old_text` and `new_text`.
NEEDED = {"run_shell_command": ("command",), "write_file": ("path", "content"), "edit_file": ("path", "edits")}


@dataclass(frozen=True)
class Alias:
    own_name: str
    name: str
    keys: Mapping[str, str]  # Kward's name for each argument that has another.

    def check(self, parameters: Collection[str]) -> None:
        shown = self.shown(dict.fromkeys(parameters))
        for key in self.keys.keys() - parameters:
            raise UsageError(f"The tool {self.own_name} has no argument {key}, which its map names.")
        for key in NEEDED.get(self.name, ()):
            if key not in shown:
                example = f'{{"{self.own_name}": ("{self.name}", {{"YOUR_ARGUMENT": "{key}"}})}}'
                raise UsageError(f"Guards of {self.name} read its {key}, which {self.own_name} lacks. Give {example}.")

    def shown(self, arguments: Mapping[str, Any]) -> dict[str, Any]:
        shown = {ours: arguments[theirs] for ours, theirs in self._names(arguments).items() if theirs in arguments}
        if self.name == "edit_file" and all(key in shown for key in _EDIT):
            shown["edits"] = [*to_list(shown.get("edits")), {key: shown.pop(key) for key in _EDIT}]
        return shown

    def own(self, final: Mapping[str, Any], parameters: Collection[str]) -> dict[str, Any]:
        """The arguments that the hooks left, for the tool itself. Raises ValueError if it cannot take them."""
        names = self._names(parameters)
        final = dict(final)
        if self.name == "run_shell_command" and "timeout_seconds" not in names:
            final.pop("timeout_seconds", None)
        if self.name == "edit_file" and "edits" not in names:
            match final.pop("edits", None):
                case [dict() as edit]:
                    final |= edit
                case _:
                    raise ValueError("it takes exactly one edit")
        return {names.get(key, key): value for key, value in final.items()}

    def _names(self, own: Collection[str]) -> dict[str, str]:
        """By Kward's names. The map wins, or a model could show the guards a decoy under Kward's name."""
        return {key: key for key in own if key not in self.keys} | {ours: theirs for theirs, ours in self.keys.items()}


def read_aliases(tools: ToolMap) -> dict[str, Alias]:
    aliases = {}
    for own_name, target in tools.items():
        match target:
            case str():
                aliases[own_name] = Alias(own_name, target, {})
            case (str() as name, Mapping() as keys):
                aliases[own_name] = Alias(own_name, name, keys)
            case _:
                raise UsageError(f'Map {own_name} to "run_shell_command", or to ("write_file", {{"file": "path"}}).')
    return aliases
