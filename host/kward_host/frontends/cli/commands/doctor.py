"""`kward-host hooks doctor`."""

from __future__ import annotations

from typing import Any

import click

from kward_host.base.errors import Diagnostic, HostError
from kward_host.base.home import workspace_at
from kward_host.frontends.cli.support.findings import show_findings
from kward_host.frontends.cli.support.opening import inspect_files
from kward_host.frontends.cli.support.options import chosen_folders, chosen_workspace, host_options, json_option
from kward_host.frontends.git.installing import hook_problems
from kward_host.frontends.hook.install.problems import hook_timeouts, installation_problems, tool_map_problems
from kward_host.frontends.hook.install.trial_call import trial_problems
from kward_host.frontends.shared.doctor.findings import find_problems
from kward_host.generations.generation import Generation
from kward_host.pipeline.hook import Hook
from kward_host.plugins.files.unloaded_files import workspace_plugins
from kward_host.rule_settings import unnamed_rules
from kward_host.session import Session


@click.command()
@json_option
@host_options
def doctor(as_json: bool) -> int:
    """Find what would keep a hook from running as you meant.

    It loads plugin files, and sends a harmless call through each agent's installed entry.
    Exit status: 1 if there is an error or a warning.
    """
    return check_everything(as_json)


def check_everything(as_json: bool) -> int:
    """Show the findings, and return the exit status."""
    findings: list[Diagnostic] = []
    timeouts: dict[Hook, float] = {}

    def look(generation: Generation, session: Session) -> dict[str, Any]:
        hooks, more = find_problems(session)
        findings.extend(more)
        findings.extend(workspace_plugins(session.workspace, [file.path for file in generation.registry.files]))
        bundles = [*generation.entries.configs, *generation.turn_entries.configs]
        if off := unnamed_rules(generation.environment.config, bundles):
            advice = f"your config leaves out some built-in rules. To add them: kward-host rules on {' '.join(off)}"
            findings.append(Diagnostic(advice, level="notice"))
        findings.extend(tool_map_problems(generation.settings.tools))
        timeouts.update(hook_timeouts(hooks, generation.settings.hook_timeout_seconds))
        ruby = generation.ruby and generation.ruby.process.about
        return {"hooks": len(hooks), "guards": sum(hook.is_guard for hook in hooks), "ruby": ruby}

    try:
        facts = inspect_files(look, findings.append, plugin_dirs=chosen_folders())
    except HostError as error:
        stopped = Diagnostic(f"{error}\nNo hook can run until this is fixed.", level="error")
        return show_findings([*findings, stopped], {}, "", as_json)
    findings += installation_problems(workspace_at(chosen_workspace()), timeouts)
    findings += trial_problems(workspace_at(chosen_workspace()))
    findings += hook_problems(workspace_at(chosen_workspace()))
    summary = f"Hooks: {facts['hooks']}. Guards among them: {facts['guards']}."
    ruby = facts["ruby"]
    if ruby:
        codec = "the msgpack gem" if ruby["codec"] == "gem" else "no msgpack gem"
        summary = f"Ruby {ruby['version']} at {ruby['path']}, with {codec}. {summary}"
    return show_findings(findings, facts, summary, as_json)
