"""`kward-host hook`, `install` and `uninstall`."""

from __future__ import annotations

import copy
import difflib
import json
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import click
from click.core import ParameterSource

from kward_host.base.config import Document
from kward_host.base.errors import Diagnostic, HostError
from kward_host.base.home import Home, workspace_at
from kward_host.foreign.known import AGENTS
from kward_host.foreign.protocol import ForeignAgent
from kward_host.foreign.settings import Settings, has_our_entries
from kward_host.frontends.cli.commands.rules import switch_rules
from kward_host.frontends.cli.support.opening import chosen_workspace, host_options
from kward_host.frontends.git import installing as git_hook
from kward_host.frontends.hook.client import command as hook_command
from kward_host.frontends.hook.install import settings_files
from kward_host.frontends.hook.install.entries import LAUNCHER
from kward_host.frontends.hook.install.problems import switched_off
from kward_host.frontends.shared.terminal.output import show_diagnostic, write
from kward_host.frontends.shared.terminal.text import safe
from kward_host.rule_settings import built_in_rules

_INSTEAD_OF_OPTION = {
    "plugins": "Link the folder into ~/.kward/plugins instead.",
    "model": "Set kward_host.model in the config instead.",
}

_GIT = "git"


@click.command()
@click.argument("client", type=click.Choice(list(AGENTS)))
@click.option("--event", default="", help="The event's name, for when stdin cannot be read.")
@click.option(
    "--timeout", default=hook_command.INSTALLED_TIMEOUT_SECONDS, help="The client's timeout for this hook, in seconds."
)
def hook(client: str, event: str, timeout: int) -> None:
    """Answer one hook event of another agent, given on stdin. `install` sets this up."""
    _refuse_dropped_options()
    hook_command.answer(client, event, timeout)


def _edits_settings(command: Callable[..., None]) -> click.Command:
    project = click.option("--project", is_flag=True, help="Use the workspace's settings, and not the user's.")
    dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and make none.")
    client = click.argument("client", type=click.Choice([*AGENTS, _GIT]))
    return click.command()(client(project(dry_run(host_options(command)))))


@_edits_settings
@click.option(
    "--timeout",
    type=click.IntRange(hook_command.MARGIN_SECONDS + 1, 10**6),
    metavar="SECONDS",
    help="How long the agent waits for all the hooks of one event. Default: as it is now, or 60.",
)
def install(client: str, project: bool, dry_run: bool, timeout: int | None) -> None:
    """Make your hooks guard Claude Code, Codex or Gemini CLI, or this repository's commits.

    An agent's first install turns the built-in rules on, unless your config says which are.
    """
    _refuse_dropped_options()
    if client == _GIT:
        _install_for_git(dry_run, timeout)
        return
    agent, path = AGENTS[client], _settings_file(client, project)
    is_first = not has_our_entries(settings_files.read_settings(path))
    changed = _change(
        path,
        lambda settings: settings_files.add_entries(settings, path, agent, shared=project, seconds=timeout),
        done=None if dry_run else "Installed in",
    )
    if is_first:
        _turn_on_the_rules(dry_run)
    if project and not dry_run:
        settings_files.save_launcher()
    if not dry_run:
        _warn_if_switched_off(agent)
    if changed:
        for line in _next_steps(agent, project):
            write(line)


@_edits_settings
def uninstall(client: str, project: bool, dry_run: bool) -> None:
    """Take kward-host out of an agent's settings, or out of this repository's Git hooks."""
    if client == _GIT:
        write(safe(git_hook.uninstall(git_hook.hook_of(workspace_at(chosen_workspace())), dry_run=dry_run)))
        return
    _change(_settings_file(client, project), settings_files.remove_entries, done=None if dry_run else "Removed from")


def _install_for_git(dry_run: bool, timeout: int | None) -> None:
    if timeout:
        raise click.UsageError("Git waits for as long as the hooks take. Leave out --timeout.")
    place = git_hook.hook_of(workspace_at(chosen_workspace()))
    if not dry_run:
        settings_files.save_launcher()
    write(safe(git_hook.install(place, LAUNCHER, dry_run=dry_run)))


def _refuse_dropped_options() -> None:
    """The hook that an agent calls loads what the config names, so these would be lost without a word."""
    context: click.Context | None = click.get_current_context()
    while context:
        for name, instead in _INSTEAD_OF_OPTION.items():
            if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
                raise click.UsageError(f"--{name} does not reach the hook that an agent calls. {instead}")
        context = context.parent


def _settings_file(client: str, project: bool) -> Path:
    agent = AGENTS[client]
    return workspace_at(chosen_workspace()) / agent.project_settings if project else agent.user_settings()


def _change(path: Path, edit: Callable[[Settings], None], done: str | None) -> bool:
    """Returns whether the file was written. With no words for `done`, the change is only shown."""
    before = settings_files.read_settings(path)
    after = copy.deepcopy(before)
    edit(after)
    if after == before:
        write(safe(f"Nothing to change in {path}."))
    elif done is None:
        old, new = (json.dumps(each, indent=2, ensure_ascii=False).split("\n") for each in (before, after))
        write(safe("\n".join(difflib.unified_diff(old, new, str(path), str(path), lineterm="", n=0))))
    else:
        backup = settings_files.save(path, after)
        write(safe(f"{done} {path}." + (f" Backup: {backup}" if backup else "")))
    return after != before and done is not None


def _warn_if_switched_off(agent: ForeignAgent) -> None:
    files = {}
    for path in agent.settings_files(workspace_at(chosen_workspace())):
        with suppress(HostError):  # `doctor` reports it.
            files[path] = settings_files.read_settings(path)
    for problem in switched_off(agent, files):
        show_diagnostic(problem)


def _next_steps(agent: ForeignAgent, project: bool) -> Iterator[str]:
    if agent.after_install:
        yield agent.after_install
    if project:
        yield "You can commit this file. Its tools are denied to a teammate until they have kward-host too."
        yield f"Start {agent.title} in this folder. To guard it wherever it starts, install without --project instead."
    if os.environ.get("KWARD_CONFIG_PATH"):
        yield f"The hook reads KWARD_CONFIG_PATH from {agent.title}'s environment, so set it there too."


def _turn_on_the_rules(dry_run: bool) -> None:
    """With no rule and no plugin, the entries would guard nothing."""
    try:
        if Document.read(Home.of_user().config, lambda _: None).section("kward_host").get("rules") is not None:
            return
        names = list(built_in_rules())
        if not dry_run:
            switch_rules(names, turn_on=True)
    except HostError as error:
        show_diagnostic(Diagnostic(f"The built-in rules stay off until you run `kward-host rules on all`: {error}"))
        return
    write(f"{'Would turn' if dry_run else 'Turned'} on the built-in rules {', '.join(names)}. See: kward-host rules")
