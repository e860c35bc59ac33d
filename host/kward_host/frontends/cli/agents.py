"""`kward-host hook`, `install` and `uninstall`."""

from __future__ import annotations

import copy
import difflib
import json
from collections.abc import Callable

import click

from kward_host.base.home import workspace_at
from kward_host.foreign.known import AGENTS
from kward_host.frontends.cli.opening import chosen_workspace, host_options
from kward_host.frontends.guard import hook_command, installing
from kward_host.frontends.shared.terminal.output import safe, write

client_argument = click.argument("client", type=click.Choice(list(AGENTS)))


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
    next_step = AGENTS[client].after_install
    if _change(client, project, dry_run, install=True) and next_step:
        write(next_step)


@_edits_settings
def uninstall(client: str, project: bool, dry_run: bool) -> None:
    """Take kward-host out of an agent's settings."""
    _change(client, project, dry_run, install=False)


def _change(client: str, project: bool, dry_run: bool, *, install: bool) -> bool:
    path = installing.settings_file(AGENTS[client], workspace_at(chosen_workspace()) if project else None)
    before = installing.read_settings(path)
    after = copy.deepcopy(before)
    installing.edit(after, AGENTS[client], install=install)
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
