"""A hook's `match`: which events it is for."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Generic, TypeVar

from kward_host.base.values import to_list, to_text
from kward_host.patterns import Glob, PatternError, Regexp
from kward_host.pipeline.event import Event

P = TypeVar("P", Regexp, Glob)

# Selectors that read the first of some payload fields.
PAYLOAD_FIELDS: dict[str, tuple[str, ...]] = {
    **dict.fromkeys(("tool", "tool_name"), ("tool_name", "tool")),
    **dict.fromkeys(("mcp_server", "server"), ("server_name", "mcp_server")),
    **dict.fromkeys(("mcp_tool", "remote_name"), ("remote_name", "mcp_tool")),
    **dict.fromkeys(("path", "paths"), ("path", "paths", "files")),
    "operation": ("operation",),
    "command_regex": ("command",),
}
ENVELOPE_READERS: dict[str, Callable[[Event], Any]] = {
    "event": lambda event: event.name,
    "name": lambda event: event.name,
    "phase": lambda event: event.phase,
    "frontend": lambda event: event.frontend.get("name"),
    "provider": lambda event: event.agent.get("provider"),
    "model": lambda event: event.agent.get("model"),
}


def command_of(event: Event) -> str:
    return to_text(event.payload.get("command"))


class Selector:
    """The compiled `match` of one hook. An event is for the hook if every key matches."""

    def __init__(self, match: Mapping[str, Any]) -> None:
        self.match = match
        wanted = {key: [to_text(item) for item in to_list(value)] for key, value in match.items()}
        regexps = wanted.pop("command_regex", None)
        self.commands = None if regexps is None else _Patterns(Regexp, regexps)
        self._paths = {key: _Patterns(Glob, wanted.pop(key)) for key in ("path", "paths") if key in wanted}
        self._texts = {key: frozenset(values) for key, values in wanted.items()}

    @property
    def errors(self) -> list[str]:
        """Why some pattern can never be evaluated."""
        return [error for patterns in (self.commands, *self._paths.values()) if patterns for error in patterns.errors]

    def mismatch(self, event: Event) -> str | None:
        """The key that does not match, or None if all do. Raises PatternError where that cannot be known."""
        for key, values in self._texts.items():
            if to_text(_read(key, event)) not in values:
                return key
        for key, globs in self._paths.items():
            if not globs.any(lambda glob: any(map(glob.match, _spellings(event, glob.source.startswith("/"))))):
                return key
        if self.commands and not self.commands.any(lambda regexp: regexp.search(command_of(event))):
            return "command_regex"
        return None

    def explain(self, key: str, event: Event) -> str:
        seen = list(_paths_of(event)) if key in self._paths else _read(key, event)
        return f"{key} wants {self.match[key]!r}, and the event has {'none' if seen in (None, []) else repr(seen)}"


class _Patterns(Generic[P]):
    def __init__(self, build: Callable[[str], P], sources: Sequence[str]) -> None:
        self.valid: list[P] = []
        self.errors: list[str] = []
        for source in sources:
            try:
                self.valid.append(build(source))
            except PatternError as error:
                self.errors.append(f"the pattern {source} cannot be used: {error}")

    def any(self, matches: Callable[[P], bool]) -> bool:
        errors: list[str] = self.errors
        for pattern in self.valid:
            try:
                if matches(pattern):
                    return True
            except PatternError as error:
                errors = [*errors, f"the pattern {pattern.source} cannot be evaluated: {error}"]
        if errors:
            raise PatternError(errors[0])
        return False


def _read(key: str, event: Event) -> Any:
    reader = ENVELOPE_READERS.get(key)
    if reader:
        return reader(event)
    for field in PAYLOAD_FIELDS.get(key, (key,)):
        value = event.payload.get(field)
        if value is not None:
            return value
    return None


def _paths_of(event: Event) -> Iterator[str]:
    files = (file.get("path") if isinstance(file, dict) else file for file in to_list(event["files"]))
    paths = (*to_list(event["path"]), *to_list(event["paths"]), *files)
    return iter(dict.fromkeys(to_text(path) for path in paths if path is not None))


def _spellings(event: Event, from_root: bool) -> Iterator[str]:
    for path in _paths_of(event):
        yield from path_spellings(path, to_text(event.workspace.get("root")) or "/", from_root)


def path_spellings(path: str, workspace: str, from_root: bool) -> Iterator[str]:
    """The path as written, then tidied, then with links followed, so that no spelling slips past a guard.

    A path inside the workspace is given relative to it, unless the pattern starts at the root.
    """
    yield path
    if "\0" in path:
        return
    for resolve in (os.path.normpath, os.path.realpath):
        full = "/" + resolve(os.path.join(workspace, path)).lstrip("/")
        yield full if from_root else full.removeprefix(resolve(workspace).rstrip("/") + "/")
