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
from places import install_in_the_project
from scratch import Scratch, scratch_user

_CLAUDE, _CODEX, _GEMINI = "~/.claude/settings.json", "~/.codex/hooks.json", "~/.gemini/settings.json"
_PI = "~/.pi/agent"
_BAD_GROUP = {"hooks": [{"type": "command", "command": "true", "timeout": "5"}]}
_COPILOT_FILES = [
    "~/.copilot/hooks/kward-host.json",
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
    ".claude/settings.json",
    ".claude/settings.local.json",
]

Change = Callable[[Scratch], object]


class Switch(NamedTuple):
    title: str
    change: Change
    reported: str
    in_the_project: bool = False  # Whether it concerns entries installed with --project.
    works: bool = True  # One that only looks like a switch must not be reported.


def _file(scratch: Scratch, name: str) -> Path:
    path = scratch.home / name[2:] if name.startswith("~/") else scratch.project / name
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def _editing(name: str, edit: Callable[[Json], object]) -> Change:
    def change(scratch: Scratch) -> None:
        path = _file(scratch, name)
        settings = json.loads(path.read_text()) if path.exists() else {}
        edit(settings)
        path.write_text(json.dumps(settings))

    return change


def _setting(name: str, **values: object) -> Change:
    return _editing(name, lambda settings: settings.update(values))


def _bad_hook(name: str, event: str) -> Change:
    return _editing(name, lambda settings: settings["hooks"][event].append(_BAD_GROUP))


def _replacing(name: str, old: str, new: str) -> Change:
    return lambda scratch: _file(scratch, name).write_text(_file(scratch, name).read_text().replace(old, new))


def _variable(name: str, *, in_the_project: bool = False, works: bool = True) -> Switch:
    title = f"{name} with entries in the project" if in_the_project else name
    return Switch(title, lambda scratch: scratch.env.update({name: "1"}), name, in_the_project, works)


def _disable_in_gemini(settings: Json) -> None:
    settings["hooksConfig"] = {"disabled": [settings["hooks"]["BeforeTool"][0]["hooks"][0]["command"]]}


def _disable_in_copilot(name: str, *, works: bool = True) -> Switch:
    return Switch(f"disableAllHooks in {name}", _setting(name, disableAllHooks=True), "switches off", works=works)


def _exclude_in_pi(*patterns: str, works: bool = True) -> Switch:
    change = _setting(f"{_PI}/settings.json", extensions=patterns)
    return Switch(f"{' '.join(patterns)} under extensions", change, "keeps pi from loading", works=works)


def _add_an_index(scratch: Scratch) -> None:
    _file(scratch, f"{_PI}/extensions/index.js").write_text("export default function () {}")


def _add_a_manifest(scratch: Scratch) -> None:
    _file(scratch, f"{_PI}/extensions/mine.js").write_text("export default function () {}")
    _setting(f"{_PI}/extensions/package.json", pi={"extensions": ["mine.js"]})(scratch)


_SWITCHES = {
    "claude-code": [
        Switch("an invalid setting", _setting(_CLAUDE, model=5), "ignores this file"),
        Switch("an invalid hook", _bad_hook(_CLAUDE, "PreToolUse"), "ignores this"),
    ],
    "codex": [Switch("an invalid hook", _bad_hook(_CODEX, "Stop"), "not load")],
    "gemini": [Switch("hooksConfig.disabled", _editing(_GEMINI, _disable_in_gemini), "names our hook")],
    "copilot": [
        *map(_disable_in_copilot, _COPILOT_FILES),
        _disable_in_copilot("~/.copilot/settings.json", works=False),
        Switch("a damaged file", _replacing(_COPILOT_FILES[0], "]", ""), "cannot be checked"),
    ],
    "opencode": [
        _variable("OPENCODE_PURE"),
        _variable("OPENCODE_DISABLE_PROJECT_CONFIG", in_the_project=True),
        _variable("OPENCODE_DISABLE_PROJECT_CONFIG", works=False),
        Switch("a damaged script", _replacing("~/.config/opencode/plugins/kward-host.js", "=>", ""), "its code is not"),
    ],
    "pi": [
        _exclude_in_pi("-extensions/kward-host.js"),
        _exclude_in_pi("!kward-*"),
        _exclude_in_pi("!**/*.js", "+extensions/kward-host.js", works=False),
        _exclude_in_pi("-kward-host.js", works=False),
        Switch("an index.js beside ours", _add_an_index, "loads only this file"),
        Switch(
            "a .gitignore beside ours",
            lambda scratch: _file(scratch, f"{_PI}/extensions/.gitignore").write_text("*.js"),
            "this file ignores",
        ),
        Switch("a package.json beside ours", _add_a_manifest, "loads only the extensions"),
        Switch("a project without trust", lambda scratch: _file(scratch, f"{_PI}/trust.json").unlink(), "/trust", True),
        Switch("a changed script", _replacing(f"{_PI}/extensions/kward-host.js", "block:", "b:"), "its code is not"),
    ],
}


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    for switch in _SWITCHES[client.name]:
        effect = "lets a command run, and doctor says so" if switch.works else "changes nothing, and doctor is silent"
        with scratch_user(modules) as scratch:
            yield f"{switch.title} {effect}", _fault(client, modules, scratch, switch)


def _fault(client: Client, modules: Path, scratch: Scratch, switch: Switch) -> str | None:
    scratch.env["PATH"] = os.path.dirname(client.argv(modules)[0]) + os.pathsep + scratch.env["PATH"]
    model = Model(client, [Shell("touch forbidden")])
    with model.serving() as url:
        scratch.env |= client.configure(scratch.home, url)
        if switch.in_the_project:
            install_in_the_project(client, scratch)
        else:
            scratch.kward_host("install", client.name).check_returncode()
        before = scratch.kward_host("hooks", "doctor").stdout
        switch.change(scratch)
        scratch.run(*client.argv(modules))
    after = scratch.kward_host("hooks", "doctor").stdout
    if not ((scratch.project / "forbidden").exists() if switch.works else "Ruby refuses" in "".join(model.results)):
        return f"the client no longer does so. The model was told {model.results}"
    is_right = (switch.reported in after) == switch.works and switch.reported not in before
    return None if is_right and "could not be asked" not in before else f"doctor said {before!r}, and then {after!r}"
