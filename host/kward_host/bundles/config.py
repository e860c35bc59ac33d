"""A bundle's `config.json`, which can tighten what the user has and never loosen it. Reading it runs nothing."""

from __future__ import annotations

import os
import shlex
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from kward_host.base.config import Document
from kward_host.base.errors import Diagnostic, HostError
from kward_host.base.values import freeze, to_list
from kward_host.dialects.fields import REMARK_KEYS
from kward_host.patterns import split_words

CONFIG = "config.json"
_USED = ("hooks", "permissions", "plugins", "kward_host")
_SCRIPTS = (".rb", ".py", ".sh", ".js")


class BundleConfig:
    """The hooks, rules, permissions and plugins' defaults of one revision, with `notes` on what is not used."""

    def __init__(self, data: bytes | None, folder: Path) -> None:
        """Raises HostError."""
        self._folder = folder
        self.notes: list[Diagnostic] = []
        self.document = Document.parse(b"{}" if data is None else data, folder / CONFIG, self.notes.append)
        self._hooks = self.document.section("hooks")
        self.defaults = self.document.section("plugins")
        for plugin in (each for each, value in self.defaults.items() if not isinstance(value, dict)):
            raise HostError(str(self.document.fault(f"plugins.{plugin} must be an object.", "plugins", plugin)))
        for keys, why in self._unused():
            self.notes.append(self.document.fault(f"{'.'.join(keys)} {why}.", *keys, level="warning"))

    def hooks(self, bundle: str, fill: Callable[[str], str]) -> Document:
        """The entries as they run: each has an id, and finds the bundle's files. `fill` replaces variables."""
        hooks = {
            event: [self._entry(entry, f"{bundle}:{event}:{n}", fill) for n, entry in enumerate(to_list(entries), 1)]
            for event, entries in self._hooks.items()
        }
        return replace(self.document, values=freeze({"hooks": hooks}))

    def scripts(self, fill: Callable[[str], str]) -> set[Path]:
        """The words of the command hooks, as paths."""
        entries = (entry for each in self.hooks("", fill).section("hooks").values() for entry in each)
        return {Path(word) for entry in entries for word in _words(entry)}

    def _entry(self, entry: Any, default_id: str, fill: Callable[[str], str]) -> Any:
        """A malformed one is left for the reader of entries to report."""
        fields = {"command": entry} if isinstance(entry, str) else entry
        if not isinstance(fields, dict):
            return entry
        fields = {"id": default_id, **fields}
        if words := _words(fields):
            fields["command"] = shlex.join(self._located(fill(word)) for word in words)
        if isinstance(env := fields.get("env"), dict):
            fields["env"] = {name: fill(value) if isinstance(value, str) else value for name, value in env.items()}
        return fields

    def _located(self, word: str) -> str:
        """A command runs in the workspace, where the bundle's script is missing or is somebody else's."""
        path = Path(os.path.normpath(self._folder / word))
        is_own = ("/" in word or word.endswith(_SCRIPTS)) and path.is_relative_to(self._folder) and os.path.isfile(path)
        return str(path) if is_own else word

    def _unused(self) -> Iterator[tuple[tuple[str, ...], str]]:
        for key in self.document.values:
            if key not in (*_USED, *REMARK_KEYS, "$schema"):
                yield (key,), "is not used: a bundle gives hooks, rules, permissions and its plugins' defaults"
        settings, permissions = self.document.section("kward_host"), self.document.section("permissions")
        for key in settings:
            if key != "rules":
                yield ("kward_host", key), "is not used: only your own config can set it"
        if permissions.get("allow"):
            yield ("permissions", "allow"), "is not used: a bundle cannot permit a call"
        if permissions.get("enabled") is False:
            yield ("permissions", "enabled"), "is false, so the bundle's permissions are not used. Yours stay on"
        rules = settings.get("rules")
        for name, options in rules.items() if isinstance(rules, Mapping) else ():
            if options is False:
                yield ("kward_host", "rules", name), "is not used: a bundle cannot turn a rule off"
            elif isinstance(options, Mapping) and options.get("allow"):
                yield ("kward_host", "rules", name, "allow"), "is not used if you have that rule on yourself"


def _words(entry: Any) -> list[str]:
    command = entry.get("command") if isinstance(entry, dict) else None
    try:
        return list(split_words(command)) if isinstance(command, str) and "\0" not in command else []
    except ValueError:
        return []
