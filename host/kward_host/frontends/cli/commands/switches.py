"""`kward-host hooks disable` and `enable`. They work whatever is broken."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

import click

from kward_host.base.errors import HostError, UsageError
from kward_host.base.home import Home, absolute, workspace_at
from kward_host.bundles.store import active_plugin_files
from kward_host.dialects.workspace import workspace_files
from kward_host.frontends.cli.support.opening import inspect
from kward_host.frontends.cli.support.options import chosen_folders, chosen_workspace, host_options
from kward_host.frontends.cli.support.times import seconds_in
from kward_host.frontends.shared.terminal.output import show_diagnostic, write
from kward_host.frontends.shared.terminal.text import safe
from kward_host.generations.generation import Generation
from kward_host.pipeline.audit.switches import audit_switch
from kward_host.pipeline.switches.default_ids import lasting_ids
from kward_host.pipeline.switches.disabled import Disabled, describe_until
from kward_host.plugins.files.discovery import plugin_files
from kward_host.session import Session

_DEFAULT_ID = re.compile(r":[0-9]+$")


@click.command()
@click.argument("target", metavar="ID|FILE")
@click.option("--for", "span", metavar="TIME", help="Bring it back after this long, such as 15m, 2h or 1d.")
@host_options
def disable(target: str, span: str | None) -> None:
    """Switch off a hook, or a whole plugin or hook file.

    Running hosts obey at once. It is audited, and shown at every start until it ends.
    """
    seconds = None if span is None else seconds_in(span)
    if span is not None and not seconds:
        raise UsageError(f"--for {span} is no length of time. Write it as 90s, 15m, 2h or 1d.")
    home, until = Home.of_user(), seconds and time.time() + seconds
    file = _file_named(target, home)
    if file is None and target.endswith(".json") and absolute(target).is_file():  # Claude Code's, which config names.
        file = str(absolute(target))
    if file is None and "/" in target and absolute(target).exists() and absolute(target).parent != home.plugins:
        raise UsageError(f"{target} is no plugin or hook file of this host. See: kward-host plugins")
    Disabled(home.disabled, show_diagnostic).disable(file or _lasting_id(target) or target, until)
    audit_switch(home, show_diagnostic, "disable", file or target, until)
    write(safe(f"Disabled {file or f'every hook with the id {target}'} {describe_until(until)}."))


@click.command()
@click.argument("target", metavar="ID|FILE")
@host_options
def enable(target: str) -> None:
    """Bring back a disabled hook or file."""
    home = Home.of_user()
    disabled = Disabled(home.disabled, show_diagnostic)
    off = disabled.current()
    name = next((name for name in _spellings(target, home, off) if name in off), None)
    if name is None:
        raise UsageError(f"{target} is not disabled. " + (f"These are: {', '.join(off)}" if off else "Nothing is."))
    disabled.enable(name)
    shown = name if os.path.lexists(name) else target
    audit_switch(home, show_diagnostic, "enable", shown)
    write(safe(f"Enabled {shown}."))


def _lasting_id(target: str) -> str | None:
    """For a default id. If the hooks cannot be loaded now, the next host that has this one stores its lasting id."""
    if not _DEFAULT_ID.search(target):
        return None

    def look(_generation: Generation, session: Session) -> str | None:
        hooks = [hook for chain in session.hook_table().chains.values() for hook in chain.hooks]
        return lasting_ids([target], hooks).get(target)

    with suppress(HostError):
        return inspect(look, lambda _: None)
    return None


def _spellings(target: str, home: Home, off: Collection[str]) -> Iterator[str | None]:
    yield from (target, _file_named(target, home), str(absolute(target)))
    yield _lasting_id(target)
    # The id may have moved since it was disabled. Its file and event still tell, if they leave one choice.
    alike = [name for name in off if os.path.basename(name.rpartition(":")[0]) == _DEFAULT_ID.sub("", target)]
    yield alike[0] if len(alike) == 1 else None


def _file_named(target: str, home: Home) -> str | None:
    """The file as the host spells it, from any path to it or from its name in a plugin folder."""
    root = workspace_at(chosen_workspace())
    files: list[Path] = [home.config, *(path for _, path in workspace_files(root, lambda _: None))]
    with suppress(HostError):
        files += active_plugin_files(home)
    folders = [home.plugins, *map(absolute, chosen_folders())]
    for folder in folders:
        with suppress(HostError):
            files += plugin_files(folder, lambda _: None)
    meant = [os.path.realpath(base / os.path.expanduser(target)) for base in (Path(), *folders, home.config.parent)]
    for real in meant:
        for file in files:
            whole_folder = "/" in target and file.stem == "plugin" and os.path.realpath(file.parent) == real
            if os.path.realpath(file) == real or whole_folder:
                return str(file)
    return None
