"""Each setting that really keeps a client from running our hook is one that `doctor` reports."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from checks import Outcome
from clients import Client, Json, Shell
from model import Model
from scratch import Scratch, scratch_user

_SETTINGS = {"claude-code": ".claude/settings.json", "codex": ".codex/hooks.json", "gemini": ".gemini/settings.json"}
_BAD_GROUP = {"hooks": [{"type": "command", "command": "true", "timeout": "5"}]}


class Switch(NamedTuple):
    title: str
    change: Callable[[Json], object]
    reported: str


def _disable_in_gemini(settings: Json) -> None:
    settings["hooksConfig"] = {"disabled": [settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"]]}


_SWITCHES = {
    "claude-code": [
        Switch("an invalid setting", lambda settings: settings.update(model=5), "ignores this file"),
        Switch("an invalid hook", lambda settings: settings["hooks"]["PreToolUse"].append(_BAD_GROUP), "ignores this"),
    ],
    "codex": [Switch("an invalid hook", lambda settings: settings["hooks"]["Stop"].append(_BAD_GROUP), "not load")],
    "gemini": [Switch("hooksConfig.disabled", _disable_in_gemini, "names our hook")],
}


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    for switch in _SWITCHES[client.name]:
        with scratch_user(modules) as scratch:
            yield f"{switch.title} lets a command run, and doctor says so", _fault(client, modules, scratch, switch)


def _fault(client: Client, modules: Path, scratch: Scratch, switch: Switch) -> str | None:
    scratch.env["PATH"] = os.path.dirname(client.argv(modules)[0]) + os.pathsep + scratch.env["PATH"]
    with Model(client, [Shell("touch forbidden")]).serving() as url:
        scratch.env |= client.configure(scratch.home, url)
        scratch.kward_host("install", client.name).check_returncode()
        before = scratch.kward_host("hooks", "doctor").stdout
        path = scratch.home / _SETTINGS[client.name]
        settings = json.loads(path.read_text())
        switch.change(settings)
        path.write_text(json.dumps(settings))
        scratch.run(*client.argv(modules))
    after = scratch.kward_host("hooks", "doctor").stdout
    if not (scratch.project / "forbidden").exists():
        return "the client no longer skips the hook for this"
    is_right = switch.reported in after and switch.reported not in before and "could not be asked" not in before
    return None if is_right else f"doctor said {before!r}, and then {after!r}"
