"""What a bundle declares, in its manifest and its `hooks/hooks.json`. Reading it runs nothing."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kward_host.backends.mcp import configured_servers
from kward_host.base.config import Document, is_positive
from kward_host.base.errors import Diagnostic, HostError, Level, place
from kward_host.base.names import nearest, suggest
from kward_host.base.values import to_text
from kward_host.dialects.claude import events as claude_events
from kward_host.dialects.fields import Fields, args_in, env_in, headers_in, object_in, optional_text_in, text_in, url_in
from kward_host.dialects.kairo.matcher import Matcher
from kward_host.handlers.model import DEFAULT_SECONDS

HOOKS = "hooks/hooks.json"
MANIFESTS = (".kairo-plugin/plugin.json", ".claude-plugin/plugin.json")
KWARD_EVENTS: Mapping[str, Mapping[str, object]] = {
    **claude_events.KWARD_EVENTS,
    "PRE_REASONING": {"model_request_before": None},
    "POST_REASONING": {"model_response_after_parse": None},
}

# Kairo Code lets hooks decide at these. Here they never come, or a block stops nothing.
_DECIDING = "Setup UserPromptExpansion PermissionRequest WorktreeCreate WorktreeRemove SubagentStart SubagentStop"
_ABSENT = (
    "SessionEnd PostToolBatch PermissionDenied Notification TaskCreated TaskCompleted StopFailure TeammateIdle "
    "InstructionsLoaded ConfigChange CwdChanged FileChanged Elicitation ElicitationResult"
)
_NATIVE = {
    "PRE_ACTING": "PreToolUse",
    "POST_ACTING": "PostToolUse",
    "TOOL_RESULT": "PostToolUse",
    "POST_TOOL_FAILURE": "PostToolUseFailure",
    "PRE_COMPLETE": "Stop",
}
_KNOWN = (*KWARD_EVENTS, *_DECIDING.split(), *_ABSENT.split())
_SPELLINGS = {
    **{re.sub("(?<=[a-z])(?=[A-Z])", "_", name).upper(): name for name in _KNOWN if name not in _NATIVE.values()},
    **{name: name for name in _KNOWN},
    **_NATIVE,
}
_KEYS = {
    "command": ("command", "args", "env", "shell"),
    "http": ("url", "headers"),
    "prompt": ("prompt", "model"),
    "agent": ("prompt", "model"),
    "mcp_tool": ("server", "tool", "input"),
}
_DEFAULT_SECONDS = 600
NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
_VERSION = r"[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?"


@dataclass(frozen=True)
class Action:
    event: str
    matcher: Matcher
    kind: str
    fields: Fields
    seconds: float
    line: int | None


class Bundle:
    def __init__(self, texts: Mapping[str, bytes], folder: Path, name: str) -> None:
        """`texts` has HOOKS and any MANIFESTS. `name` counts if no manifest gives one. Raises HostError."""
        self.notes: list[Diagnostic] = []
        manifest = next((each for each in MANIFESTS if each in texts), MANIFESTS[0])
        self.manifest = Document.parse(texts.get(manifest, b"{}"), folder / manifest, self.notes.append)
        self.name = self._fact("name", name, NAME, "at most 64 letters, digits, dots, hyphens and underscores")
        self.version = self._fact("version", "0.0.0", _VERSION, "exact, as in 1.2.0")
        self.servers = configured_servers(self.manifest, self.notes.append)
        if self.manifest.values.get("dependencies"):
            self.notes.append(self.manifest.fault("dependencies are not installed.", "dependencies", level="notice"))
        if self.manifest.values.get("hooks") not in (None, HOOKS, f"./{HOOKS}"):
            self.notes.append(self.manifest.fault(f"hooks are read from {HOOKS} alone.", "hooks", level="warning"))
        self._hooks = Document.parse(texts[HOOKS], folder / HOOKS, self.notes.append)
        self.actions = list(self._actions())

    def _fact(self, key: str, default: str, rule: str, wanted: str) -> str:
        value = self.manifest.values.get(key, default)
        if not (isinstance(value, str) and re.fullmatch(rule, value)):
            raise HostError(str(self.manifest.fault(f'"{key}" must be {wanted}, and is {value!r}. Set it here.', key)))
        return value

    def _actions(self) -> Iterator[Action]:
        if self._hooks.values.get("disableAllHooks") is True:
            self._note("disableAllHooks is true, so nothing runs.", self._hooks.line_of("disableAllHooks"), "notice")
            return
        if "hooks" not in self._hooks.values:
            raise HostError(
                f'{self._hooks.name}: it needs {{"hooks": {{"PreToolUse": [{claude_events.ENTRY_FORM}]}}}}.'
            )
        for event, group, entry, line in claude_events.entries(self._hooks):
            try:
                action = self._action(event, group, entry, line)
                if action:
                    yield action
            except ValueError as error:
                raise HostError(f"{place(self._hooks.name, line)}: a {event} hook cannot be used: {error}") from None

    def _action(self, written: str, group: Fields, entry: Any, line: int | None) -> Action | None:
        def note(message: str, level: Level = "warning") -> None:
            self._note(f"a {written} hook: {message}", line, level)

        if not isinstance(entry, dict):
            raise ValueError(f"write it as {claude_events.ENTRY_FORM}.")
        if written not in _SPELLINGS and (meant := nearest(written, _SPELLINGS, cutoff=0.85)):
            raise ValueError(f"the names of events must be exact. Did you mean {meant}?")
        event, kind = _SPELLINGS.get(written, written), to_text(entry.get("type"))
        if not kind:
            note('it has no "type", so it is skipped.')
            return None
        level: Level = "warning" if event in _DECIDING.split() or event not in _KNOWN else "notice"
        if event not in KWARD_EVENTS:
            note("it never runs here, since Kward has no such event.", level)
        elif level == "warning":
            note("it runs, but its block stops nothing here.", "notice")
        if kind not in _KEYS:
            note(f"it always fails, since its type {kind} is none of {', '.join(_KEYS)}.{suggest(kind, _KEYS)}")
        else:
            _check(kind, entry)
            for key in (key for key in entry if key not in ("type", "timeout", *_KEYS[kind])):
                note(f"its key {key} is not read.{suggest(key, ('timeout', *_KEYS[kind]))}", "notice")
        if kind == "command" and not entry.get("shell") and " " in entry["command"]:
            note('there is no shell, so its command is one path, spaces and all. Use "args", or "shell": "sh".')
        for doubt in (matcher := Matcher(event, group.get("matcher"))).doubts():
            note(doubt)
        seconds = entry.get("timeout", DEFAULT_SECONDS.get(kind, _DEFAULT_SECONDS))
        if not is_positive(seconds):
            raise ValueError('its "timeout" must be a number of seconds above 0, without quotes.')
        return Action(event, matcher, kind, entry, seconds, line)

    def _note(self, message: str, line: int | None, level: Level) -> None:
        self.notes.append(Diagnostic(message, self._hooks.name, line, level))


def _check(kind: str, entry: Fields) -> None:
    """Raises ValueError."""
    if kind == "command":
        text_in(entry, "command"), args_in(entry), env_in(entry), optional_text_in(entry, "shell")
    elif kind == "http":
        url_in(entry), headers_in(entry)
    elif kind == "mcp_tool":
        text_in(entry, "server"), text_in(entry, "tool"), object_in(entry, "input")
    else:
        text_in(entry, "prompt"), optional_text_in(entry, "model")
