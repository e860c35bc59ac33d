"""Put our entries in an agent's settings file, and take them out."""

from __future__ import annotations

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from kward_host.base.errors import HostError
from kward_host.base.files import (
    json_bytes,
    locked,
    make_private_folder,
    parse_object,
    read_bytes,
    write_bytes,
)
from kward_host.base.home import Home
from kward_host.foreign.protocol import ForeignAgent
from kward_host.foreign.settings import Layout, Settings, matches_all, mentions_us, our_entries
from kward_host.frontends.hook.install import scripts
from kward_host.frontends.hook.install.entries import LAUNCHER, entry_for, own_program


def read_settings(path: Path, layout: Layout) -> Settings:
    """Raises HostError for a file that could not be written back whole."""

    def refuse(key: str) -> None:
        raise HostError(f'{path} has the key "{key}" twice in one object. Merge the two first.')

    data = read_bytes(path)
    if data and layout.script:
        data = scripts.settings_in(data, path)
    settings = parse_object(data, path, refuse) if data and data.strip() else {}
    hooks = settings.get("hooks", {})
    if not isinstance(hooks, dict):
        raise HostError(f'In {path}, "hooks" must be an object.')
    return settings


def may_hold_entries(path: Path) -> bool:
    """A file that cannot be parsed is a fault only if we are in it."""
    with suppress(HostError):
        if (data := read_bytes(path, limit=None)) is not None:
            return mentions_us(data.decode(errors="replace"))
    return os.path.lexists(path)


def add_entries(settings: Settings, path: Path, agent: ForeignAgent, *, shared: bool, seconds: int | None) -> None:
    """An entry that is right already keeps its place, since Codex asks for new trust after any edit."""
    layout = agent.layout
    old = {event: handler for event, _, handler in our_entries(settings, layout)}
    missing = {
        event: entry_for(agent, event, shared=shared, seconds=seconds, old=old.get(event, {})) for event in agent.events
    }

    def is_right(event: str, group: dict[str, Any], handler: dict[str, Any]) -> bool:
        if handler != missing.get(event) or not matches_all(group):
            return False
        del missing[event]
        return True

    remove_entries(settings, layout, keeping=is_right)
    settings.update({**layout.preamble, **settings})
    for event, entry in missing.items():
        groups = settings.setdefault("hooks", {}).setdefault(event, [])
        if not isinstance(groups, list):
            raise HostError(f'In {path}, "{event}" must be a list.')
        groups.append({"hooks": [entry]} if layout.has_groups else entry)


def remove_entries(
    settings: Settings, layout: Layout, keeping: Callable[[str, dict[str, Any], dict[str, Any]], bool] | None = None
) -> None:
    """What our entries leave empty goes too."""
    for event, group, handler in our_entries(settings, layout):
        if keeping and keeping(event, group, handler):
            continue
        if layout.has_groups:
            group["hooks"].remove(handler)
        if not (layout.has_groups and group["hooks"]):
            settings["hooks"][event].remove(group)
        if not settings["hooks"][event]:
            del settings["hooks"][event]
        if not settings["hooks"]:
            del settings["hooks"]


def content_for(settings: Settings, layout: Layout) -> bytes | None:
    """None for a file of our own that has nothing left to say."""
    if layout.is_our_file and settings.keys() <= layout.preamble.keys():
        return None
    return scripts.script_with(settings, layout.script) if layout.script else json_bytes(settings)


def has_other_code(path: Path, settings: Settings, layout: Layout) -> bool:
    """Whether this is a script that has been edited or cut, or that another version wrote."""
    data = read_bytes(path) if layout.script else None
    return data is not None and not ("hooks" in settings and scripts.is_as_written(data, settings, layout.script or ""))


def save(path: Path, content: bytes | None, *, with_backup: bool) -> Path | None:
    """Returns the backup, which never replaces an earlier one. If it raises HostError, it has changed nothing."""
    names = (path.with_name(f"{path.name}.bak{f'.{n}' if n else ''}") for n in count())
    with locked(Home.of_user().own / "install"):  # Not beside the file, which may be in a repository.
        backup = next(name for name in names if not os.path.lexists(name)) if with_backup and path.exists() else None
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if backup:
                shutil.copy2(path, backup)
            if content is None:
                path.resolve().unlink()
                path.unlink(missing_ok=True)  # A link to it.
            else:
                write_bytes(path, content, keep_mode=True)
        except OSError as error:
            if backup and os.path.lexists(backup):
                backup.unlink()
            linked = f", a link to {path.resolve()}," if os.path.islink(path) else ""
            raise HostError(
                f"{path}{linked} cannot be written: {error.strerror}. "
                "Make its folder writable, or make the change that --dry-run shows by hand."
            ) from None
    return backup


def save_launcher() -> None:
    """Let a project's shared entries find this installation, even if the agent's PATH lacks it."""
    launcher = Path.home() / LAUNCHER
    with locked(launcher):
        make_private_folder(launcher.parent)
        write_bytes(launcher, os.fsencode(f'#!/bin/sh\nexec {own_program()} "$@"\n'), new_mode=0o700)
