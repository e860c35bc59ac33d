"""Our entries in an agent's settings file."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from itertools import count
from pathlib import Path
from typing import Any

from kward_host.base.errors import HostError
from kward_host.base.files import locked, parse_object, read_bytes, write_json
from kward_host.base.home import Home
from kward_host.foreign.protocol import ForeignAgent
from kward_host.foreign.settings import Settings, handlers, is_our_entry, matches_all
from kward_host.frontends.guard.hook_command import INSTALLED_TIMEOUT_SECONDS

# If we cannot even start, this still blocks the tool in all three agents. At a Stop it would mean "go on".
OR_BLOCK = ' || { echo "kward-host failed" >&2; exit 2; }'


def settings_file(agent: ForeignAgent, project: Path | None) -> Path:
    return project / agent.project_settings if project else agent.user_settings()


def read_settings(path: Path) -> Settings:
    """Raises HostError for a file that could not be written back whole."""

    def refuse(key: str) -> None:
        raise HostError(f'{path} has the key "{key}" twice in one object. Merge the two first.')

    data = read_bytes(path)
    settings = parse_object(data, path, refuse) if data and data.strip() else {}
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict):
        raise HostError(f'In {path}, "hooks" must be an object.')
    return settings


def entry_for(agent: ForeignAgent, event: str) -> dict[str, Any]:
    script = Path(sys.executable).with_name("kward-host")
    program = [str(script)] if script.is_file() else [sys.executable, "-P", "-m", "kward_host"]
    guards = agent.role_of(event) == "before_tool"
    command = shlex.join([*program, "hook", agent.name, "--event", event]) + (OR_BLOCK if guards else " || true")
    entry = {"type": "command", "command": command, "timeout": INSTALLED_TIMEOUT_SECONDS * agent.timeout_unit}
    return entry | ({"onFailure": "block"} if guards and agent.obeys_on_failure else {})


def edit(settings: Settings, agent: ForeignAgent, *, install: bool) -> None:
    """An entry that is right already keeps its place, since Codex asks for new trust after any edit."""
    wanted = {event: entry_for(agent, event) for event in agent.events} if install else {}
    for event, group, handler in handlers(settings):
        if handler == wanted.get(event) and matches_all(group):
            del wanted[event]
        elif is_our_entry(handler):
            group["hooks"].remove(handler)
            if not group["hooks"]:
                settings["hooks"][event].remove(group)
            if not settings["hooks"][event]:
                del settings["hooks"][event]
            if not settings["hooks"]:
                del settings["hooks"]
    for event, entry in wanted.items():
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        if not isinstance(groups, list):
            raise HostError(f'In the settings, "{event}" must be a list.')
        groups.append({"hooks": [entry]})


def save(path: Path, settings: Settings) -> Path | None:
    """Returns the backup, which never replaces an earlier one."""
    names = (path.with_name(f"{path.name}.bak{f'.{n}' if n else ''}") for n in count())
    backup = next(name for name in names if not os.path.lexists(name)) if path.exists() else None
    with locked(Home.of_user().own / "install"):  # Not beside the file, which may be in a repository.
        path.parent.mkdir(parents=True, exist_ok=True)
        if backup:
            shutil.copy2(path, backup)
        write_json(path, settings, keep_mode=True)
    return backup
