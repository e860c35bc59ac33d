"""A hook's `match`: which events it is for."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from kward_host.base.values import to_list, to_text
from kward_host.patterns import Glob, PatternError, Regexp
from kward_host.pipeline.call_effects import EFFECT_EVENTS, named_paths
from kward_host.pipeline.event import Event
from kward_host.pipeline.selecting import mcp_names
from kward_host.pipeline.selecting.spellings import any_fits, every_spelling

if TYPE_CHECKING:
    from kward_host.pipeline.selecting.effect_selectors import EffectSelector, Finding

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
# What a value for each of these fields says of an MCP tool's whole name.
_MCP_NAME_FORMS = {"tool_name": "{}", "server_name": "{}__*", "remote_name": "*__{}"}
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
        glob = partial(_glob, for_guard=for_guard)
        self._paths = {key: _Patterns(glob, wanted.pop(key)) for key in ("path", "paths") if key in wanted}
        self._texts = {key: frozenset(values) for key, values in wanted.items()}
        self._mcp_names = {key: _whole_mcp_names(key, values) for key, values in wanted.items()}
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
        for key in self._texts:
            if not (self._has_a_value(key, event) or mcp_names.may_be_named(self._mcp_names[key], event)):
                return key
        for key, globs in self._paths.items():
            if not globs.any(lambda glob: _fits_a_path(glob, event)):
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
        for event in events if self._effects or "mcp_may_be" in events[0].turn else ():
            with suppress(PatternError):
                if self.mismatch(event) is None:
                    reasons = [finding.reason for finding in self.findings(event).values() if finding.is_doubtful]
                    if not all(self._has_a_value(key, event) for key in self._texts):
                        reasons.append(mcp_names.WHY_UNSURE)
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

    def _has_a_value(self, key: str, event: Event) -> bool:
        if to_text(_read(key, event)) in self._texts[key] or _is_about_effects(key, event):
            return True
        return mcp_names.is_named(self._mcp_names[key], event)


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


def _whole_mcp_names(key: str, values: Iterable[str]) -> list[str]:
    """A selector's value is no pattern, and no MCP name has a `*`."""
    form = _MCP_NAME_FORMS.get(PAYLOAD_FIELDS.get(key, (key,))[0])
    return [form.format(value) for value in values if "*" not in value] if form else []


def _is_about_effects(key: str, event: Event) -> bool:
    return key in EFFECT_KEYS and event.name in EFFECT_EVENTS


def _fits_a_path(glob: Glob, event: Event) -> bool:
    workspace = to_text(event.workspace.get("root")) or "/"
    spellings = (each for path in named_paths(event.payload) for each in every_spelling(glob.source, path, workspace))
    return any_fits(lambda source: _glob(source, for_guard=glob.for_guard).match, glob.source, spellings, workspace)


@lru_cache(maxsize=4096)
def _glob(source: str, *, for_guard: bool) -> Glob:
    return Glob(source, for_guard=for_guard)
