"""Compare a new generation with the one that serves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from kward_host.generations.generation import Generation


@dataclass(frozen=True)
class Changes:
    """The plugin and config files that a reload found. A plugin has changed if a file that it requires has."""

    added: list[str]
    changed: list[str]
    removed: list[str]

    def __str__(self) -> str:
        parts = [f"{word} {', '.join(paths)}" for word, paths in vars(self).items() if paths]
        return "; ".join(parts) or "nothing changed"


def changes(old: Generation, new: Generation) -> Changes:
    before, after = old.contents, new.contents
    return Changes(
        added=[path for path in after if path not in before],
        changed=[path for path in after if path in before and before[path] != after[path]],
        removed=[path for path in before if path not in after],
    )


def regressions(old: Generation, new: Generation) -> Iterator[str]:
    """Each reason why serving `new` would lose something that works now."""
    working = {file.path: file for file in old.registry.files if not (file.error or file.disabled)}
    for file in new.registry.files:
        was = working.pop(file.path, None)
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
    for event, faults in new.entries.broken.items():
        if len(faults) > len(old.entries.broken.get(event, ())) and any(name == event for name, _ in +lost):
            yield from map(str, faults)
