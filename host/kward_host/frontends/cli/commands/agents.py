"""`kward-host hook`, `install` and `uninstall`."""

from __future__ import annotations

import copy
import difflib
import os
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import click
from click.core import ParameterSource

from kward_host.base.config import Document
from kward_host.base.errors import Diagnostic, HostError
from kward_host.base.files import read_bytes
from kward_host.base.home import Home, workspace_at
from kward_host.foreign.known import AGENTS
from kward_host.foreign.protocol import ForeignAgent
from kward_host.foreign.settings import Settings, our_entries
from kward_host.frontends.cli.commands.doctor import check_everything
from kward_host.frontends.cli.commands.rules import switch_rules
from kward_host.frontends.cli.support.options import chosen_workspace, host_options
from kward_host.frontends.git import installing as git_hook
from kward_host.frontends.hook.client import command as hook_command
from kward_host.frontends.hook.install import settings_files
from kward_host.frontends.hook.install.entries import LAUNCHER
from kward_host.frontends.hook.install.problems import switched_off
from kward_host.frontends.shared.terminal.output import show_diagnostic, write, write_table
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


def _edits_settings(command: Callable[..., int]) -> click.Command:
    project = click.option("--project", is_flag=True, help="Use the workspace's settings, and not the user's.")
    dry_run = click.option("--dry-run", is_flag=True, help="Show the change, and make none.")
    client = click.argument("client", type=click.Choice([*AGENTS, _GIT]), required=False)
    return click.command()(client(project(dry_run(host_options(command)))))


@_edits_settings
@click.option(
    "--timeout",
    type=click.IntRange(hook_command.MARGIN_SECONDS + 1, 10**6),
    metavar="SECONDS",
    help="How long the agent waits for all the hooks of one event. Default: as it is now, or 60.",
)
def install(client: str | None, project: bool, dry_run: bool, timeout: int | None) -> int:
    """Make your hooks guard each agent on this machine, or the one that you name, or this repository's commits.

    An agent's first install turns the built-in rules on, unless your config says which are.
    With no name it ends with `hooks doctor`, and has its exit status.
    """
    _refuse_dropped_options()
    if client == _GIT:
        _install_for_git(dry_run, timeout)
        return 0
    if client:
        if _install_for(AGENTS[client], project, dry_run, timeout):
            _turn_on_the_rules(dry_run)
        return 0
    agents = _announce_agents(project)
    were_first, status = _for_each(agents, lambda agent: _install_for(agent, project, dry_run, timeout))
    if any(were_first):
        _turn_on_the_rules(dry_run)
    return status if dry_run else max(status, check_everything(as_json=False))


@_edits_settings
def uninstall(client: str | None, project: bool, dry_run: bool) -> int:
    """Take kward-host out of every agent's settings, or out of one agent's, or out of this repository's Git hooks."""
    if client == _GIT:
        write(safe(git_hook.uninstall(git_hook.hook_of(workspace_at(chosen_workspace())), dry_run=dry_run)))
        return 0

    def remove(agent: ForeignAgent) -> bool:
        owner = _owner_of_entries(agent)
        edit = partial(settings_files.remove_entries, layout=owner.layout)
        return _change(owner, _settings_file(agent, project), edit, done=None if dry_run else "Removed from")

    if client:
        remove(AGENTS[client])
        return 0
    installed = [
        agent
        for agent in _one_for_each_file(AGENTS.values(), project)
        if settings_files.may_hold_entries(_settings_file(agent, project))
    ]
    if not installed:
        write(f"kward-host is in no agent's settings for {'this project' if project else 'this user'}.")
    return _for_each(installed, remove)[1]


def _owner_of_entries(agent: ForeignAgent) -> ForeignAgent:
    return AGENTS[agent.installed_as or agent.name]


def _announce_agents(project: bool) -> list[ForeignAgent]:
    """Those to install for."""
    found = [agent for agent in AGENTS.values() if agent.is_on_this_machine()]
    if not found:
        raise HostError(f"No agent was found on this machine. Install one, or name it: {', '.join(AGENTS)}.")
    files = [[agent.title, _settings_file(agent, project)] for agent in found]
    write_table(("FOUND", "ITS ENTRIES GO IN"), files)
    return _one_for_each_file(found, project)


def _one_for_each_file(agents: Iterable[ForeignAgent], project: bool) -> list[ForeignAgent]:
    by_file: dict[Path, ForeignAgent] = {}
    for agent in agents:
        by_file.setdefault(_settings_file(agent, project), agent)
    return list(by_file.values())


def _for_each(agents: list[ForeignAgent], step: Callable[[ForeignAgent], bool]) -> tuple[list[bool], int]:
    """What the steps return, and the exit status. One agent's broken file does not keep the others from it."""
    results = []
    for agent in agents:
        try:
            results.append(step(agent))
        except HostError as error:
            show_diagnostic(Diagnostic(f"{agent.title} is left as it was: {error}", level="error"))
    return results, int(len(results) < len(agents))


def _install_for(named: ForeignAgent, project: bool, dry_run: bool, timeout: int | None) -> bool:
    """Returns whether the file had none of our entries before."""
    agent, path = _owner_of_entries(named), _settings_file(named, project)
    is_first = not our_entries(settings_files.read_settings(path, agent.layout), agent.layout)
    edit = partial(settings_files.add_entries, path=path, agent=agent, shared=project, seconds=timeout)
    changed = _change(agent, path, edit, done=None if dry_run else "Installed in")
    if project and not dry_run:
        settings_files.save_launcher()
    for problem in () if dry_run else switched_off(agent, workspace_at(chosen_workspace())):
        show_diagnostic(problem)
    for line in _next_steps(named, project) if changed else ():
        write(line)
    return is_first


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


def _settings_file(agent: ForeignAgent, project: bool) -> Path:
    return agent.project_file(workspace_at(chosen_workspace())) if project else agent.user_settings()


def _change(agent: ForeignAgent, path: Path, edit: Callable[[Settings], None], done: str | None) -> bool:
    """Returns whether the file was written. With no words for `done`, the change is only shown."""
    layout = agent.layout
    before = settings_files.read_settings(path, layout)
    after = copy.deepcopy(before)
    edit(after)
    has_other_code = settings_files.has_other_code(path, before, layout)
    if after == before and not has_other_code:
        write(safe(f"Nothing to change in {path}."))
        return False
    content = settings_files.content_for(after, layout)
    if done is None:
        old = read_bytes(path) if layout.script else settings_files.content_for(before, layout)
        lines = [(each or b"").decode(errors="replace").split("\n") for each in (old, content)]
        write(safe("\n".join(difflib.unified_diff(lines[0], lines[1], str(path), str(path), lineterm="", n=0))))
        return False
    backup = settings_files.save(path, content, with_backup=has_other_code or not layout.is_our_file)
    write(safe(f"{done} {path}." + (f" Backup: {backup}" if backup else "")))
    return True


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
