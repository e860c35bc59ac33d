"""A hook of any kind, and the protocol by which the decision loop runs it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol

from kward_host.base.errors import Diagnostic, Failure
from kward_host.base.spelling import nearest
from kward_host.base.values import to_list, to_text
from kward_host.pipeline.call_effects import EFFECT_EVENTS, NAMED_EFFECT_EVENTS
from kward_host.pipeline.catalog import GUARDING, Catalog, EventType, FailurePolicy
from kward_host.pipeline.decision import Decision
from kward_host.pipeline.event import Event
from kward_host.pipeline.scope import Scope
from kward_host.pipeline.selecting.selectors import (
    EFFECT_KEYS,
    ENVELOPE_READERS,
    PAYLOAD_FIELDS,
    Selector,
    selector_keys,
)

_RULES_FOLDER = f"{Path(__file__).parents[1]}/rules/"
_COMPILED_PATTERN = re.compile(r"\(\?[mix]{0,3}-?[mix]{0,3}:")  # A Ruby Regexp, as text.
_IN_A_PATTERN_OF_NAMES = re.compile(r"[*?|,^$\\]")
_IN_A_PATTERN_OF_WORDS = re.compile(r"(?<=[\w.:-])\*|\*(?=\w)|(?<= )\*$|^[*^]|\$$|\\[sbw]|&&")
_IN_A_REGEXP = re.compile(r"\||^\^|\$$")
_WILDCARD_AT_AN_END = re.compile(r"^[*^]|\*$")

# What one hook answered, and how many milliseconds it took.
TimedDecision = tuple[Decision | Failure, float]


class Runner(Protocol):
    """Runs hooks of one kind. Consecutive hooks that share a runner are handed to it together."""

    @property
    def language(self) -> str: ...

    async def run(self, hooks: Sequence[Hook], event: Event, scope: Scope) -> list[TimedDecision]:
        """Run the first of `hooks`, and as many more as may run without the loop deciding in between."""


@dataclass(frozen=True, eq=False)
class Hook:
    """One hook of any language or dialect. It lives as long as its generation."""

    id: str
    event: str
    order: int
    description: str
    failure_policy: FailurePolicy
    source: str  # The plugin's path, or "config".
    path: str
    line: int | None
    selector: Selector | None = field(repr=False)
    runner: Runner = field(repr=False)
    target: Any = field(default=None, repr=False)  # The runner's own handle on the code.
    recheck: bool = False
    timeout_seconds: float | None = None  # A plugin hook's own deadline, if it has one.
    sends_effects: bool = False  # Whether its handler gets the key `effects`.
    # For a hook with a default id, which counts other files' hooks and so moves: a name that depends on its own file.
    lasting_id: str | None = None

    @property
    def language(self) -> str:
        return self.runner.language

    @property
    def match(self) -> Mapping[str, Any]:
        return self.selector.match if self.selector else {}

    @property
    def is_guard(self) -> bool:
        return self.failure_policy in GUARDING

    @cached_property
    def is_built_in(self) -> bool:
        """Whether it belongs to one of our own rules."""
        return self.source.startswith(_RULES_FOLDER)

    @property
    def switch(self) -> str:
        """The name under which it is disabled."""
        return self.lasting_id or self.id


def hook_problems(hook: Hook, catalog: Catalog) -> Iterator[Diagnostic]:
    """What would keep this hook from running as its author meant."""
    meant = catalog.meant(hook.event)
    if meant:
        message = f"hook {hook.id} waits for {hook.event}, which is no known event. Did you mean {meant}?"
        yield Diagnostic(message, hook.path, hook.line)
    for problem in _never_met(hook):
        yield Diagnostic(f"hook {hook.id} will not run: {problem}", hook.path, hook.line)
    for error in hook.selector.errors_at(hook.event) if hook.selector else ():
        message = f"hook {hook.id} fails by its policy, {hook.failure_policy}, until you mend it: {error}"
        yield Diagnostic(message, hook.path, hook.line, "error")
    fields = catalog[hook.event].fields
    known = (*selector_keys(hook.event), *fields)
    misplaced = [key for key in hook.match if key in EFFECT_KEYS and key not in known]
    if hook.event in catalog.known and hook.event not in EFFECT_EVENTS and (misplaced or hook.sends_effects):
        what = f"matches on {misplaced[0]}" if misplaced else "asks for effects"
        message = f"hook {hook.id} {what}, but {hook.event} has no effects. These events do: {NAMED_EFFECT_EVENTS}."
        yield Diagnostic(message, hook.path, hook.line)
    for key, wanted in hook.match.items() if hook.event in catalog.known else ():
        slip = _unknown_key(key, catalog[hook.event]) or _foreign_tool(key, wanted, catalog)
        slip = slip or _taken_literally(key, wanted, hook.event) or (None if hook.is_guard else _shallow(key, wanted))
        if slip:
            yield Diagnostic(f"hook {hook.id} matches on {slip}", hook.path, hook.line)


def _unknown_key(key: str, event: EventType) -> str | None:
    """For a key that reads nothing which the event has."""
    known = (*selector_keys(event.name), *event.fields)
    meant = None if key in known else nearest(key, known)
    if meant:
        return f"{key}, which {event.name} does not have. Did you mean {meant}?"
    reads_the_payload = key not in ENVELOPE_READERS and key not in EFFECT_KEYS
    if reads_the_payload and event.fields and set(event.fields).isdisjoint(PAYLOAD_FIELDS.get(key, (key,))):
        return f"{key}, but {event.name} has only: {', '.join(event.fields)}."
    return None


def _foreign_tool(key: str, wanted: object, catalog: Catalog) -> str | None:
    """For another agent's name of a tool, unless Kward's name is listed beside it."""
    names = [to_text(name) for name in to_list(wanted)] if key in ("tool", "tool_name") else []
    for name in names:
        ours = catalog.from_other_tool(name)
        if ours and ours not in names:
            return f"the tool {name}, but hooks see another agent's {name} as {ours}. Match that name."
    return None


def _taken_literally(key: str, wanted: object, event: str) -> str | None:
    """For a value that looks like a pattern, under a key that takes none, or another kind."""
    if key == "runs" and event in EFFECT_EVENTS:
        signs, advice = _IN_A_PATTERN_OF_WORDS, "Write whole words, with | between choices, or use command_regex."
    elif key in ("path", "paths") or (key in EFFECT_KEYS and event in EFFECT_EVENTS):
        signs, advice = _IN_A_REGEXP, "Write a glob, or a list of globs."
    elif key not in (*PAYLOAD_FIELDS, *ENVELOPE_READERS):
        signs, advice = _WILDCARD_AT_AN_END, "Write the whole value, or use command_regex or runs for a command."
    else:
        signs, advice = _IN_A_PATTERN_OF_NAMES, "Write one whole name, or a list of names."
    for text in map(to_text, () if key == "command_regex" else to_list(wanted)):
        if (sign := signs.search(text)) and not _COMPILED_PATTERN.match(text):
            return f"{key} {text}, in which {sign[0]} stands only for itself. {advice}"
    return None


def _shallow(key: str, wanted: object) -> str | None:
    """For a glob that looks as if it covered a whole folder, as it would in a guard."""
    for glob in map(to_text, to_list(wanted) if key in ("path", "paths") else []):
        if glob.endswith("/**"):
            return f"{glob}, which covers no subfolder. Write {glob}/* to cover them, or {glob[:-1]} not to."
    return None


def _never_met(hook: Hook) -> Iterator[str]:
    """Slips that give a valid hook, which no real event meets."""
    if hook.event.startswith(("[", "(", "{")):
        yield "it was given several events, and takes one. Register it once for each."
    for key, wanted in hook.match.items():
        texts = [to_text(each) for each in to_list(wanted)]
        if not texts:
            yield f"its {key} has no value to match."
        elif key == "command_regex" and any("\b" in text for text in texts):
            yield r'its pattern holds a backspace. Write \b as r"\b" in Python, /\b/ in Ruby, or "\\b" in JSON.'
        elif key != "command_regex" and any(map(_COMPILED_PATTERN.match, texts)):
            yield f"it matches {key} with a regular expression, which only command_regex takes."
