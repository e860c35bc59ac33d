"""What a bundle declares, in its manifest and its `hooks/hooks.json`. Reading it runs nothing."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from kward_host.backends.mcp import configured_servers
from kward_host.base.config import Document, is_positive
from kward_host.base.errors import Diagnostic, HostError, Level, place
from kward_host.base.spelling import nearest, suggest
from kward_host.base.values import to_text
from kward_host.dialects.claude.events import absence_level, is_about_a_tool, matcher_subject
from kward_host.dialects.claude.layout import ENTRY_FORM, Entry, entries, unwrapped_events
from kward_host.dialects.claude.tools import CLAUDE_TOOLS, ToolNames
from kward_host.dialects.fields import (
    Fields,
    args_in,
    env_in,
    headers_in,
    object_in,
    optional_text_in,
    text_in,
    unknown_keys,
    url_in,
)
from kward_host.dialects.kairo.events import EVENTS, KAIRO_TOOLS, SPELLINGS
from kward_host.dialects.worded_selector import WordedSelector, matcher_mismatch
from kward_host.handlers.model import DEFAULT_SECONDS
from kward_host.pipeline.event import Event

HOOKS = "hooks/hooks.json"
MANIFESTS = (".kairo-plugin/plugin.json", ".claude-plugin/plugin.json")
_KEYS = {
    "command": ("command", "args", "env", "shell"),
    "http": ("url", "headers"),
    "prompt": ("prompt", "model"),
    "agent": ("prompt", "model"),
    "mcp_tool": ("server", "tool", "input"),
}
# Each raises ValueError if its key cannot be used.
_READERS: Mapping[str, Callable[[Fields, str], object]] = {
    **dict.fromkeys(("command", "prompt", "server", "tool"), text_in),
    **dict.fromkeys(("shell", "model"), optional_text_in),
    "input": object_in,
    "args": lambda entry, _key: args_in(entry),
    "env": lambda entry, _key: env_in(entry),
    "url": lambda entry, _key: url_in(entry),
    "headers": lambda entry, _key: headers_in(entry),
}
_MANIFEST_KEYS = ("name", "version", "mcpServers", "dependencies", "hooks")
# These describe a plugin, or name parts of it that are no hooks.
_MANIFEST_REMARKS = (
    "author displayName homepage keywords license repository agents commands lspServers outputStyles skills"
)
_DEFAULT_SECONDS = 600
NAME = r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}"
_NAME_IN_WORDS = "at most 64 letters, digits, dots, hyphens and underscores"
_VERSION = r"[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?"
MATCHER_LENGTH = 1024
_BOTH_NAMES = ToolNames([*CLAUDE_TOOLS.counterparts, *KAIRO_TOOLS.counterparts])


class Matcher(WordedSelector):
    """The selector of one action. A tool matches by Claude Code's name or by Kairo Code's."""

    def __init__(self, event: str, source: object) -> None:
        """Raises ValueError."""
        if not isinstance(source, str | None) or len(source or "") > MATCHER_LENGTH:
            raise ValueError(
                f'its "matcher" must be one text of at most {MATCHER_LENGTH} characters, as in "Bash|Edit".'
            )
        super().__init__()
        self.source = (source or "").strip()
        self._event = event
        self._words = [word.strip() for word in (self.source or "*").split("|")]

    def matches(self, target: str) -> bool:
        return any(_fits(target, word) for word in self._words)

    def mismatch(self, event: Event) -> str | None:
        subjects: list[str | None] = [matcher_subject(self._event, event)]
        if is_about_a_tool(event.name):
            subjects = [*CLAUDE_TOOLS.spellings(event), KAIRO_TOOLS.name(event)]
        return matcher_mismatch(self.source, self.matches, subjects)

    def doubts(self) -> Iterator[str]:
        """A sentence for each part of the matcher that may never match."""
        for word in self._words:
            meant = _BOTH_NAMES.meant(word) if "Tool" in self._event else None
            if re.search(r"\.[*?]|[][()^$+\\,]", word):
                yield f"its matcher {word} is no regular expression or list: only |, * and ? are special."
            elif meant:
                yield f"its matcher {word} names no tool, since names must be exact. Did you mean {meant}?"


def _fits(target: str, word: str) -> bool:
    return fnmatchcase(target, word.replace("[", "[[]"))


@dataclass(frozen=True)
class Action:
    """One hook of a bundle, checked."""

    event: str
    matcher: Matcher
    kind: str
    fields: Fields
    seconds: float
    line: int | None


class Bundle:
    """The name, version, MCP servers and actions of one revision, with `notes` on what will not work."""

    def __init__(self, texts: Mapping[str, bytes], folder: Path, name: str) -> None:
        """`texts` may have HOOKS and MANIFESTS. `name` counts if no manifest gives one. Raises HostError."""
        self.notes: list[Diagnostic] = []
        manifest = next((each for each in MANIFESTS if each in texts), MANIFESTS[0])
        self.manifest = Document.parse(texts.get(manifest, b"{}"), folder / manifest, self.notes.append)
        self.name = self._manifest_text("name", name, NAME, _NAME_IN_WORDS)
        self.version = self._manifest_text("version", "0.0.0", _VERSION, "exact, as in 1.2.0")
        self.servers = configured_servers(self.manifest, self.notes.append)
        if self.manifest.values.get("dependencies"):
            self.notes.append(self.manifest.fault("dependencies are not installed.", "dependencies", level="notice"))
        if self.manifest.values.get("hooks") not in (None, HOOKS, f"./{HOOKS}"):
            self.notes.append(self.manifest.fault(f"hooks are read from {HOOKS} alone.", "hooks", level="warning"))
        for note in unknown_keys(self.manifest.values, (*_MANIFEST_KEYS, *_MANIFEST_REMARKS.split()), "the"):
            self.notes.append(Diagnostic(note, self.manifest.name, level="notice"))
        self._hooks = Document.parse(texts.get(HOOKS, b'{"hooks": {}}'), folder / HOOKS, self.notes.append)
        self.actions = list(self._actions())

    def _manifest_text(self, key: str, default: str, rule: str, wanted: str) -> str:
        value = self.manifest.values.get(key, default)
        if not (isinstance(value, str) and re.fullmatch(rule, value)):
            raise HostError(str(self.manifest.fault(f'"{key}" must be {wanted}, and is {value!r}. Set it here.', key)))
        return value

    def _actions(self) -> Iterator[Action]:
        if self._hooks.values.get("disableAllHooks") is True:
            self._note("disableAllHooks is true, so nothing runs.", self._hooks.line_of("disableAllHooks"), "notice")
            return
        document = self._hooks
        if "hooks" not in document.values:
            raise HostError(f'{document.name}: it needs {{"hooks": {{"PreToolUse": [{ENTRY_FORM}]}}}}.')
        for event, message in unwrapped_events(document, SPELLINGS).items():
            self._note(message, document.line_of(event), "warning")
        for note in unknown_keys(document.values, ("hooks", "disableAllHooks", *SPELLINGS), "the"):
            self._note(note, None, "warning")
        for entry in entries(document, document.section("hooks"), "hooks"):
            try:
                action = self._action(entry)
            except ValueError as error:
                where = place(document.name, entry.line)
                raise HostError(f"{where}: a {entry.event} hook cannot be used: {error}") from None
            if action:
                yield action

    def _action(self, entry: Entry) -> Action | None:
        """None for one that is skipped. Raises ValueError."""

        def note(message: str, level: Level = "warning") -> None:
            self._note(f"a {entry.event} hook: {message}", entry.line, level)

        fields = entry.fields
        meant = None if entry.event in SPELLINGS else nearest(entry.event, SPELLINGS, cutoff=0.85)
        if meant:
            raise ValueError(f"the names of events must be exact. Did you mean {meant}?")
        event, kind = SPELLINGS.get(entry.event, entry.event), to_text(fields.get("type"))
        if not kind:
            note('it has no "type", so it is skipped.')
            return None
        if event not in EVENTS:
            note("it never runs here, since Kward has no such event.", absence_level(event))
        elif EVENTS[event].role in ("subagent_start", "subagent_stop"):
            note("it runs, but its block stops nothing here.", "notice")
        matcher = Matcher(event, entry.group.get("matcher"))
        for doubt in (*_check(kind, fields), *entry.unknown_group_keys(), *matcher.doubts()):
            note(doubt)
        seconds = fields.get("timeout", DEFAULT_SECONDS.get(kind, _DEFAULT_SECONDS))
        if not is_positive(seconds):
            raise ValueError('its "timeout" must be a number of seconds above 0, without quotes.')
        return Action(event, matcher, kind, fields, seconds, entry.line)

    def _note(self, message: str, line: int | None, level: Level) -> None:
        self.notes.append(Diagnostic(message, self._hooks.name, line, level))


def _check(kind: str, entry: Fields) -> list[str]:
    """Returns a sentence for each thing that will not work as it is written. Raises ValueError."""
    if kind not in _KEYS:
        return [f"it always fails, since its type {kind} is none of {', '.join(_KEYS)}.{suggest(kind, _KEYS)}"]
    for key in _KEYS[kind]:
        _READERS[key](entry, key)
    doubts = unknown_keys(entry, ("type", "timeout", "statusMessage", *_KEYS[kind]))
    if kind == "command" and not entry.get("shell") and " " in entry["command"]:
        doubts.append('there is no shell, so its command is one path, spaces and all. Use "args", or "shell": "sh".')
    return doubts
