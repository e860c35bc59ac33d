"""What a plugin uses here that Kward lacks. Its source is only searched, so this can miss things."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from kward_host.base.errors import Diagnostic
from kward_host.base.values import to_list
from kward_host.pipeline.call_effects import EFFECT_EVENTS
from kward_host.pipeline.selecting.selectors import EFFECT_KEYS
from kward_host.plugins.records import PluginFile

_DECISION = r"\.(?:allow|deny|ask|warn|modify|retry|defer)\b"
_OURS_ALONE = {
    r"""\.modify(?:\(\s*|\s+)(?:\w+:\s|["'][^"']*["']\s*=>|:\w+\s*=>)""": (
        "Kward raises on modify with bare keywords. Write modify({ key: value })."
    ),
    rf"{_DECISION}.*\bcontext:": "Kward has no context on a decision, and raises.",
    r"\.effects\b": "Kward has no event.effects, and raises.",
    r"\b(?:event|e|ev)\.metadata\b": "Kward has no event.metadata, and passes none on to later hooks.",
    r"\.run_action\b": "Kward has no ctx.run_action, and raises.",
    # Unlike a Hash's, this `update` takes a key and a block.
    r"""(?:storage|\.scoped\(.*\))&?\.update\b|(?:store\.update\(.*|\.update\(\s*["':][^,>]*)\)\s*(?:\{|do\b)""": (
        "Kward has no storage.update, and raises."
    ),
}


def portability(file: PluginFile) -> Iterator[Diagnostic]:
    if file.language != "ruby":
        yield Diagnostic("Kward does not load Python plugins.", file.path, level="notice")
        return
    for hook in file.hooks:
        if hook.timeout_seconds is not None:
            message = "Kward has no timeout_seconds on a plugin's hook, and would skip this file."
            yield Diagnostic(message, hook.path, hook.line, "notice")
        if hook.recheck:
            yield Diagnostic("Kward has no recheck, and would skip this file.", hook.path, hook.line, "notice")
        for key in (key for key in hook.match if key in EFFECT_KEYS and hook.event in EFFECT_EVENTS):
            message = f"Kward has no selector {key}, so there hook {hook.id} would never run."
            yield Diagnostic(message, hook.path, hook.line, "notice")
        if any(value is False for wanted in hook.match.values() for value in to_list(wanted)):
            yield Diagnostic("In Kward a selector never matches false.", hook.path, hook.line, "notice")
    for path in (file.path, *sorted(path for path in file.required if path.endswith(".rb"))):
        yield from _search(path, Path(path).read_text("utf-8-sig", "replace"))


def _search(path: str, source: str) -> Iterator[Diagnostic]:
    for number, line in enumerate(source.split("\n"), 1):
        if not line.lstrip().startswith("#"):
            found = (text for rule, text in _OURS_ALONE.items() if re.search(rule, line))
            yield from (Diagnostic(text, path, number, "notice") for text in found)
