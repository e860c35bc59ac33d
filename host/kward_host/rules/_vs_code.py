"""VS Code's settings can switch hooks off. Agents have good reasons to edit them, so only those keys are guarded."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kward_host import Event

_FILES = ("**/.vscode/settings.json", "**/*.code-workspace", "**/Code*/User/**/settings.json")
_SWITCH = re.compile(r'"chat\.(?:useHooks|useClaudeHooks|hookFilesLocations)"\s*:\s*(?:\{[^{}]*\}|\w+)')


def changed_files(event: Event) -> Iterator[str]:
    """Those whose keys about hooks this command or file change may alter."""
    effects = event.effects
    for path in (each for each in effects.writes if effects.fits(each, _FILES)):
        before = ""
        with suppress(OSError):
            before = Path(path).read_text(errors="replace") if Path(path).is_file() else ""
        if event.name == "shell_command_before":
            if _switches(before) or _switches(effects.text.replace("\\", "")):
                yield path
        elif _switches(before) != _switches(_after(before, event)):
            yield path


def _after(text: str, event: Event) -> str:
    if event["operation"] == "write":
        return str(event["content"])
    for edit in event["edits"] if isinstance(event["edits"], list) else ():
        old, new = (str(edit.get(key, "") if isinstance(edit, dict) else "") for key in ("old_text", "new_text"))
        text = text.replace(old, new) if old and old in text else text + new
    return text


def _switches(text: str) -> set[str]:
    return {"".join(found.split()) for found in _SWITCH.findall(text)}
