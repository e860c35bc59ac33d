"""Compare a new generation with the one that serves."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from kward_host.base.errors import Diagnostic
from kward_host.base.files import Content, content_of
from kward_host.generations.generation import Generation
from kward_host.generations.inputs.record import LoadRecord
from kward_host.generations.inputs.scanner import PRESENT, differ
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.stand_ins import NotLoaded

_SHOWN = 10
_NUMBER = re.compile(r":[0-9]+$")  # The end of a default id.


@dataclass(frozen=True)
class Changes:
    """What a reload found: the files, and the hooks and commands that came and went.

    A file that a plugin requires counts as a part of that plugin's file, and is named in `changed_helpers` alone.
    """

    added: list[str]
    changed: list[str]
    removed: list[str]
    changed_helpers: list[str] = field(default_factory=list)
    added_hooks: list[str] = field(default_factory=list)
    removed_hooks: list[str] = field(default_factory=list)
    added_commands: list[str] = field(default_factory=list)
    removed_commands: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        parts = [f"{name.replace('_', ' ')} {_listed(items)}" for name, items in vars(self).items() if items]
        return "; ".join(parts) or "nothing changed"


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - _SHOWN} more" if len(items) > _SHOWN else ""
    return ", ".join(items[:_SHOWN]) + more


def changes(
    old: Generation, new: Generation, workspaces_before: Mapping[str, Content], workspaces_after: Mapping[str, Content]
) -> Changes:
    before, after = _compared(old.record, new.record)
    before, after = _present({**workspaces_before, **before}), _present({**workspaces_after, **after})
    differing = {path for path in {*before, *after} if differ(before.get(path), after.get(path))}
    files = [*old.registry.files, *new.registry.files]
    helpers = {path for file in files for path in file.required} - {file.path for file in files}
    kept = [file for file in files if file.path in before and file.path in after]
    changed = differing & before.keys() & after.keys() | {file.path for file in kept if file.required & differing}
    return Changes(
        added=sorted(after.keys() - before.keys() - helpers),
        changed=sorted(changed - helpers),
        removed=sorted(before.keys() - after.keys() - helpers),
        changed_helpers=sorted(differing & helpers & {path for file in kept for path in file.required}),
        added_hooks=_hooks_only_in(new, old),
        removed_hooks=_hooks_only_in(old, new),
        added_commands=sorted(_commands(new) - _commands(old)),
        removed_commands=sorted(_commands(old) - _commands(new)),
    )


def describe_held_back(serving: LoadRecord, refused: LoadRecord, reasons: list[str]) -> list[str]:
    """A line on the sound changes that a refused reload keeps from applying, if there are any."""
    before, after = _compared(serving, refused)
    changed = sorted(path for path, content in after.items() if differ(content, before.get(path)))
    sound = [path for path in changed if not any(path in reason for reason in reasons)]
    return [f"Until this is mended, these changes do not apply either: {_listed(sound)}."] if sound else []


def _compared(old: LoadRecord, new: LoadRecord) -> tuple[dict[str, Content], dict[str, Content]]:
    """Their contents, less plugins' own output, and less what only one of them tested for or listed."""

    def shared(record: LoadRecord, other: LoadRecord) -> dict[str, Content]:
        others = other.contents
        return {
            path: content
            for path, content in record.contents.items()
            if not new.is_output(path)
            and (content != PRESENT or path in others or os.path.dirname(path) in other.by_plugins.listed)
        }

    late = {path: content_of(path) for path in old.by_plugins.required_later}
    return shared(old, new), late | shared(new, old)


def _present(contents: Mapping[str, Content]) -> dict[str, Content]:
    return {path: content for path, content in contents.items() if content is not None}


def _hooks_only_in(generation: Generation, other: Generation) -> list[str]:
    """A default id ends in a number that moves when an earlier hook comes or goes, so that number is not compared."""

    def identity(hook: Hook) -> tuple[str, str]:
        return hook.event, _NUMBER.sub("", hook.id)

    unmatched = Counter(map(identity, other.hooks))
    only = []
    for hook in generation.hooks:
        unmatched[identity(hook)] -= 1
        if unmatched[identity(hook)] < 0:
            only.append(hook.id)
    return list(dict.fromkeys(only))


def _commands(generation: Generation) -> set[str]:
    registry = generation.registry
    return {f"/{name}" for name in (*registry.commands, *registry.extensions["interactive_command"])}


def regressions(old: Generation, new: Generation) -> Iterator[str]:
    """Each reason why serving `new` would lose something that works now."""
    working = {file.name: file for file in old.registry.files if not (file.error or file.disabled)}
    for file in new.registry.files:
        was = working.pop(file.name, None)
        if was is None or file.disabled:
            continue
        if file.error:
            yield str(file.error)
        elif was.hooks and not file.records:
            yield f"{file.path} had hooks and now registers nothing. Finish it, or remove it to drop them."
    for fault in new.faults:  # A plugin's folder that can no longer be read.
        if fault.level == "error" and any(path.startswith(f"{fault.path}/") for path in working):
            yield str(fault)
    lost = Counter((hook.event, hook.id) for hook in old.entries.hooks)
    lost.subtract((hook.event, hook.id) for hook in new.entries.hooks)
    for event in dict.fromkeys(event for event, _ in +lost):
        if len(faults := _broken_entries(new, event)) > len(_broken_entries(old, event)):
            yield from map(str, faults)
    yield from _patterns_that_broke(old, new)


def _broken_entries(generation: Generation, event: str) -> list[Diagnostic]:
    return [fault for fault in generation.faults if isinstance(fault, NotLoaded) and event in (fault.events or ())]


def _patterns_that_broke(old: Generation, new: Generation) -> Iterator[str]:
    """A hook with an invalid pattern fails by its policy, which for most config entries lets the action go ahead."""
    lost = Counter((hook.path, hook.event) for hook in old.hooks if not _pattern_errors(hook))
    lost.subtract((hook.path, hook.event) for hook in new.hooks if not _pattern_errors(hook))
    worked = {(hook.event, hook.id) for hook in old.hooks if not _pattern_errors(hook)}
    known_errors = {error for hook in old.hooks for error in _pattern_errors(hook)}
    for hook in new.hooks:
        if lost[hook.path, hook.event] > 0 or ((hook.event, hook.id) in worked and not _NUMBER.search(hook.id)):
            for error in _pattern_errors(hook):
                if error not in known_errors:
                    yield str(Diagnostic(f"hook {hook.id} would no longer work: {error}", hook.path, hook.line))


def _pattern_errors(hook: Hook) -> list[str]:
    return hook.selector.errors_at(hook.event) if hook.selector else []
