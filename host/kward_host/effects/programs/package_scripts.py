"""The scripts of a `package.json`, as npm, pnpm, Yarn, Bun and Node run them."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any

from kward_host.base.repository import folders_upward
from kward_host.effects import limits
from kward_host.effects.programs.files import script
from kward_host.effects.programs.inline import interpreter
from kward_host.effects.programs.invocation import Invocation
from kward_host.effects.record import folder_after
from kward_host.effects.unknown import UNKNOWN_OUTPUT, hide, is_known

# The scripts that a process is inside, so that one which names itself ends. No shell can spell this variable.
_RUNNING = "running scripts"
_SHORT_FOR = {"t": "test", "tst": "test"}
# A script by one of these names needs `run`.
_OWN_COMMANDS = re.compile(r"add|audit|i|info|init|install|link|list|ls|outdated|pack|remove|rm|up|update|upgrade|why")
# Programs from packages that matter to guards. Any other word after `yarn` may as well be a script's name.
_PACKAGED_TOOLS = re.compile(
    r"rimraf|del|del-cli|premove|shx|cross-env|dotenvx?|env-cmd|node|tsx|ts-node|prettier|prisma|drizzle-kit"
    r"|lerna|changeset|semantic-release|release-it|np|vsce|ovsx|jsr|nx|rush"
)
_YAML_ITEM = re.compile(r"""^ *- *['"]?([^'"\s#]+)""", re.MULTILINE)


def npm_run(call: Invocation) -> None:
    if call.operands:
        _run(call, call.operands[0], call.operands[1:])


def npm_shorthand(call: Invocation) -> None:
    """As in `npm test`."""
    name = call.arguments.operands[0]
    _run(call, _SHORT_FOR.get(name, name), call.operands)


def script_or_tool(call: Invocation) -> None:
    """`yarn NAME` and `yarn run NAME` start a script, or else a program of an installed package. So do pnpm and Bun."""
    script(call)
    has_run = call.operands[:1] in (["run"], ["run-script"])
    name = next(iter(call.operands[has_run:]), "")
    is_own = _OWN_COMMANDS.fullmatch(name) or (call.program == "bun" and name in ("test", "build"))
    if name and (has_run or not is_own):
        words = call.words[call.words.index(name) :]
        if not _run(call, name, [word for word in words[1:] if word != "--"]) and _PACKAGED_TOOLS.fullmatch(name):
            call.launch(words)


def node(call: Invocation) -> None:
    name = call.value("--run")
    if name is None:
        interpreter("javascript")(call)
    else:
        _run(call, name, call.rest)


def yarn_workspace(call: Invocation) -> None:
    if call.rest:
        folder = next(_workspaces(call, call.operands), None) or f"{call.process.cwd}/{hide(call.operands[0])}"
        call.starter.launch(["yarn", *call.rest], call.process._replace(cwd=folder))


def _run(call: Invocation, name: str, args: list[str]) -> bool:
    """Whether there is such a script."""
    chosen = call.arguments.values("-w|--workspace" if call.program == "npm" else "-F|--filter")
    if chosen or call.has("-r|--recursive|--workspaces|--ws|-ws"):
        folders = list(_workspaces(call, chosen or ["*"]))
    else:
        folders = [next((folder for folder in _folders_upward(call) if _package(call, folder)), "")]
    found = [_run_in(call, folder, name, args) for folder in folders if folder]
    return any(found)


def _run_in(call: Invocation, folder: str, name: str, args: list[str]) -> bool:
    scripts = _package(call, folder).get("scripts")
    running, key = call.process.variables.get(_RUNNING, ()), f"{folder} {name}"
    if not isinstance(scripts, dict) or name not in scripts or key in running:
        return False
    process = call.process._replace(cwd=folder, variables={**call.process.variables, _RUNNING: (*running, key)})
    for each in (f"pre{name}", name, f"post{name}"):
        if isinstance(text := scripts.get(each), str):
            call.starter.shell(f"{text} {shlex.join(args)}" if each == name else text, process, None)
    return True


def _workspaces(call: Invocation, wanted: list[str]) -> Iterator[str]:
    """The folders of the repository's packages that have one of these names or paths."""
    for top in _folders_upward(call):
        listed = _package(call, top).get("workspaces") or _YAML_ITEM.findall(_text(call, f"{top}/pnpm-workspace.yaml"))
        globs = listed.get("packages") if isinstance(listed, dict) else listed
        if not globs or not isinstance(globs, list):
            continue
        for glob in globs:
            for path in call.record.disk.glob(f"{glob}/package.json", top, dots=False):
                folder = folder_after(top, os.path.dirname(path))
                name = str(_package(call, folder).get("name"))
                names = (name, name.rpartition("/")[2], os.path.relpath(folder, top))
                if any(fnmatchcase(each, choice.strip("./")) for each in names for choice in wanted):
                    yield folder
        return


def _folders_upward(call: Invocation) -> list[str]:
    folder = call.process.cwd
    return folders_upward(folder) if is_known(folder) and not call.starter.is_remote else []


def _package(call: Invocation, folder: str) -> dict[str, Any]:
    text = _text(call, f"{folder}/package.json")
    with suppress(ValueError, RecursionError):
        if text and isinstance(package := json.loads(text), dict):
            return package
    return {}


def _text(call: Invocation, path: str) -> str:
    """As the call has written it, or else as the disk has it. Opening a pipe could wait for ever."""
    text = call.content(path)
    if text != UNKNOWN_OUTPUT:
        return text
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", errors="replace") as file:
                text = file.read(limits.TEXT_CHARACTERS)
            call.record.spend_characters(len(text))
            return text
    return ""
