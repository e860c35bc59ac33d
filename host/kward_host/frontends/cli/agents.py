"""`kward-host hook`, `install`, `uninstall`, `daemon` and `mcp`."""

from __future__ import annotations

import copy
import difflib
import fcntl
import json
import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import click

from kward_host.base.extras import require
from kward_host.base.home import workspace_at
from kward_host.foreign.clients import CLIENTS
from kward_host.frontends.cli.opening import chosen_folders, chosen_workspace, host_options, json_option
from kward_host.frontends.guard import hook_command, installing, link
from kward_host.frontends.shared.terminal.output import safe, show_diagnostic, write, write_json, write_table
from kward_host.frontends.shared.terminal.running import run_loop

_GRACE_SECONDS = 10

client_argument = click.argument("client", type=click.Choice(list(CLIENTS)))


@click.command()
@client_argument
@click.option("--event", default="", help="The event's name, for when stdin cannot be read.")
@click.option(
    "--timeout", default=hook_command.INSTALLED_TIMEOUT_SECONDS, help="The client's timeout for this hook, in seconds."
)
def hook(client: str, event: str, timeout: int) -> None:
    """Answer one hook event of another agent, given on stdin. `install` sets this up."""
    hook_command.answer(client, event, timeout)


def _edits_settings(command: Callable[..., None]) -> click.Command:
    project = click.option("--project", is_flag=True, help="Use the workspace's settings, and not the user's.")
    dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and make none.")
    return click.command()(client_argument(project(dry_run(host_options(command)))))


@_edits_settings
def install(client: str, project: bool, dry_run: bool) -> None:
    """Make your hooks guard Claude Code, Codex or Gemini CLI."""
    if _change(client, project, dry_run, install=True) and client == "codex":
        write("Codex skips a hook in silence until you trust it: open Codex and type /hooks.")


@_edits_settings
def uninstall(client: str, project: bool, dry_run: bool) -> None:
    """Take kward-host out of an agent's settings."""
    _change(client, project, dry_run, install=False)


def _change(client: str, project: bool, dry_run: bool, *, install: bool) -> bool:
    path = installing.settings_file(CLIENTS[client], workspace_at(chosen_workspace()) if project else None)
    before = installing.read_settings(path)
    installing.edit(after := copy.deepcopy(before), CLIENTS[client], install=install)
    if after == before:
        write(safe(f"Nothing to change in {path}."))
    elif dry_run:
        old, new = (json.dumps(each, indent=2, ensure_ascii=False).split("\n") for each in (before, after))
        write(safe("\n".join(difflib.unified_diff(old, new, str(path), str(path), lineterm="", n=0))))
    else:
        backup = installing.save(path, after)
        write(
            safe(f"{'Installed in' if install else 'Removed from'} {path}." + (f" Backup: {backup}" if backup else ""))
        )
    return after != before and not dry_run


@click.group()
def daemon() -> None:
    """The warm hosts behind `hook`: one for each config and workspace in use."""


@daemon.command()
@json_option
def status(as_json: bool) -> None:
    """List the warm hosts that are running."""
    hosts = [about for _, about in _running()]
    if as_json:
        write_json(hosts)
    elif hosts:
        write_table(("PID", "WORKSPACE", "CONFIG", "LOG"), [list(about.values()) for about in hosts])
    else:
        write("No warm host is running. One starts with the next hook call.")


@daemon.command()
def stop() -> None:
    """Stop them all. One that does not end by itself is killed."""
    running = _running()
    for number in (signal.SIGTERM, signal.SIGKILL):
        for lock, about in running:
            if _is_held(lock):
                with suppress(ProcessLookupError):
                    os.kill(about["pid"], number)
        deadline = time.monotonic() + _GRACE_SECONDS
        while any(_is_held(lock) for lock, _ in running) and time.monotonic() < deadline:
            time.sleep(0.02)
    write(f"Stopped {len(running)}.")


def _running() -> list[tuple[Path, dict[str, Any]]]:
    """A host holds its lock for as long as it lives, so the pid in a held lock is never a stranger's."""
    found = []
    for lock in sorted(Path(link.run_folder()).glob("*.lock")):
        pid, _, rest = os.fsdecode(lock.read_bytes()).partition("\n")
        workspace, _, config = rest.rpartition("\n")
        if pid.isdecimal() and lock.stem == link.key_of(workspace, config) and _is_held(lock):
            about = {"pid": int(pid), "workspace": workspace, "config": config, "log": str(lock.with_suffix(".log"))}
            found.append((lock, about))
    return found


def _is_held(lock: Path) -> bool:
    with lock.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False


@click.command()
@host_options
def mcp() -> None:
    """Offer plugin tools, through the hooks, as an MCP server on stdio."""
    require("mcp")
    from kward_host.frontends.mcp.server import serve

    run_loop(lambda: serve(chosen_folders(), chosen_workspace(), show_diagnostic))
