"""A hook's `match`: which events it is for."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from kward_host.base.repository import repository_tops
from kward_host.base.values import to_list, to_text
from kward_host.patterns import Glob, PatternError, Regexp
from kward_host.pipeline.call_effects import EFFECT_EVENTS, named_paths
from kward_host.pipeline.event import Event

if TYPE_CHECKING:
    from kward_host.pipeline.selecting.effect_selectors import EffectSelector, Finding

_HOMES = ("~/", "$HOME/")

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
# At events that have no effects, these are payload fields like any other.
EFFECT_KEYS = ("runs", "reads", "writes", "deletes")


def selector_keys(event: str) -> tuple[str, ...]:
    """The keys that mean more at this event than a payload field."""
    return (*PAYLOAD_FIELDS, *ENVELOPE_READERS, *(EFFECT_KEYS if event in EFFECT_EVENTS else ()))


def command_of(event: Event) -> str:
    return to_text(event.payload.get("command"))


class Selector:
    """The compiled `match` of one hook. An event is for the hook if every key matches."""

    def __init__(self, match: Mapping[str, Any], *, for_guard: bool = False) -> None:
        self.match = match
        wanted = {key: [to_text(item) for item in to_list(value)] for key, value in match.items()}
        regexps = wanted.pop("command_regex", None)
        self.commands = None if regexps is None else _Patterns(Regexp, regexps)
        glob = partial(Glob, for_guard=for_guard)
        self._paths = {key: _Patterns(glob, wanted.pop(key)) for key in ("path", "paths") if key in wanted}
        self._texts = {key: frozenset(values) for key, values in wanted.items()}
        self._effects: EffectSelector | None = None
        if any(key in wanted for key in EFFECT_KEYS):
            from kward_host.pipeline.selecting import effect_selectors

            self._effects = effect_selectors.EffectSelector({key: wanted[key] for key in wanted if key in EFFECT_KEYS})

    def errors_at(self, event: str) -> list[str]:
        """Why some pattern can never be evaluated, for a hook of this event."""
        parts = (self.commands, *self._paths.values(), self._effects if event in EFFECT_EVENTS else None)
        return [error for part in parts if part for error in part.errors]

    def mismatch(self, event: Event) -> str | None:
        """The key that does not match, or None if all do. Raises PatternError where that cannot be known."""
        for key, values in self._texts.items():
            if to_text(_read(key, event)) not in values and not _is_about_effects(key, event):
                return key
        for key, globs in self._paths.items():
            if not globs.any(lambda glob: any(map(glob.match, _spellings(event, glob.source)))):
                return key
        if self.commands and not self.commands.any(lambda regexp: regexp.search(command_of(event))):
            return "command_regex"
        if self._effects:  # Last, since working them out costs the most.
            return next((key for key, finding in self.findings(event).items() if not finding.fit), None)
        return None

    def findings(self, event: Event) -> Mapping[str, Finding]:
        """How the keys about effects fit. Raises PatternError."""
        if self._effects is None or event.name not in EFFECT_EVENTS:
            return {}
        try:
            effects = event.effects
        except Exception as error:  # A fault of ours must fail the hook by its policy, and not skip it.
            raise PatternError(f"the call's effects could not be worked out: {error!r}") from error
        return self._effects.findings(effects)

    def doubt(self, events: Sequence[Event]) -> str | None:
        """Why it is in doubt, if it matches these forms of an event only by supposing something."""
        doubt = None
        for event in events if self._effects else ():
            with suppress(PatternError):
                if self.mismatch(event) is None:
                    reasons = [finding.reason for finding in self.findings(event).values() if finding.is_doubtful]
                    if not reasons:
                        return None
                    doubt = reasons[0]
        return doubt

    def explain(self, key: str, event: Event) -> str:
        if _is_about_effects(key, event):
            from kward_host.pipeline.selecting.effect_selectors import seen_by

            return f"{key} wants {self.match[key]!r}, and {seen_by(key, event.effects)}"
        seen = named_paths(event.payload) if key in self._paths else _read(key, event)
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


def _is_about_effects(key: str, event: Event) -> bool:
    return key in EFFECT_KEYS and event.name in EFFECT_EVENTS


def _spellings(event: Event, glob: str) -> Iterator[str]:
    workspace = to_text(event.workspace.get("root")) or "/"
    for path in named_paths(event.payload):
        yield from spellings_for(glob, path, workspace, from_root=glob.startswith("/"))
        if not glob.startswith(("/", *_HOMES)):
            yield from repository_spellings(path, workspace)


def spellings_for(pattern: str, path: str, workspace: str, *, from_root: bool) -> list[str]:
    """The path's spellings from where the pattern starts. The last is the real one."""
    for home in _HOMES:
        if pattern.startswith(home):
            return [re.sub("^~/", home, each) for each in home_spellings(path, workspace)]
    if pattern.startswith("../") and "\0" not in path:
        full, resolvers = os.path.join(workspace, path), (os.path.normpath, os.path.realpath)
        return [path, *(os.path.relpath(resolve(full), resolve(workspace)) for resolve in resolvers)]
    return list(path_spellings(path, workspace, from_root))


def repository_spellings(path: str, workspace: str) -> Iterator[str]:
    """The path from the top of each repository or worktree that holds it, wherever the agent was started."""
    if "\0" in path:
        return
    joined = os.path.join(workspace, path)
    for full in dict.fromkeys((os.path.normpath(joined), os.path.realpath(joined))):
        yield from (os.path.relpath(full, top) for top in repository_tops(os.path.dirname(full)))


def home_spellings(path: str, workspace: str) -> Iterator[str]:
    """As `path_spellings`, for a pattern that starts with `~/`: a path in the home folder starts so too."""
    yield path
    if "\0" in path:
        return
    resolvers = (os.path.normpath, os.path.realpath)
    homes = [resolve(os.path.expanduser("~")).rstrip("/") + "/" for resolve in resolvers]
    for resolve in resolvers:
        full = "/" + resolve(os.path.join(workspace, os.path.expanduser(path))).lstrip("/")
        yield next(("~/" + full.removeprefix(home) for home in homes if full.startswith(home)), full)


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
