"""`kward-host hooks`: list, events, trust and untrust."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

import click

from kward_host.base.errors import place
from kward_host.base.home import Home, absolute, workspace_at
from kward_host.dialects import workspace
from kward_host.frontends.cli.support.opening import inspect, with_host
from kward_host.frontends.cli.support.options import chosen_workspace, host_options, in_console, json_option
from kward_host.frontends.shared.terminal.output import show_diagnostic, write, write_json, write_table
from kward_host.frontends.shared.terminal.text import one_line, safe
from kward_host.generations.generation import Generation
from kward_host.host import Host
from kward_host.pipeline.catalog import KWARD_EVENTS, phase_of
from kward_host.pipeline.dispatch import is_off
from kward_host.pipeline.hook import Hook
from kward_host.session import Session

# By the start of the event's name. The first that fits counts.
_FIRED_BY = {
    "session_create": "/new",
    **{f"session_{name}": f"/{name}" for name in ("resume", "clone", "fork", "rename", "export", "compact")},
    "git_": "/git",
    "worker_": "subagents",
    "tool_output_": "turns",
    **dict.fromkeys(("tool_", "mcp_", "shell_", "file_"), "tool calls"),
    "": "turns",
}


@click.command("list")
@json_option
@host_options
def list_hooks(as_json: bool) -> None:
    """List each event's hooks in run order."""

    def look(generation: Generation, session: Session) -> list[dict[str, Any]]:
        observed = session.hook_table().observed
        return [_describe(hook, generation, observed) for hook in sorted(session.hooks, key=lambda hook: hook.event)]

    found = inspect(look)
    if as_json:
        write_json(found)
    elif found:
        columns = ("event", "order", "id", "language", "failure_policy", "state")
        rows = [
            [*(hook[key] for key in columns), place(hook["path"], hook["line"]), hook["description"]] for hook in found
        ]
        write_table(("EVENT", "ORDER", "HOOK", "LANGUAGE", "ON FAILURE", "STATE", "FROM", "DESCRIPTION"), rows)
    else:
        write(safe(f"No hooks. Put a plugin in {Home.of_user().plugins}, or an entry in {Home.of_user().config}."))


def _describe(hook: Hook, generation: Generation, observed: Collection[Hook]) -> dict[str, Any]:
    names = ("id", "event", "order", "description", "language", "failure_policy", "match", "recheck", "source", "path")
    state = "disabled" if is_off(hook, generation.disabled.current()) else "observed" if hook in observed else "on"
    return {name: getattr(hook, name) for name in names} | {"line": hook.line, "state": state}


@click.command()
@json_option
@host_options
def events(as_json: bool) -> None:
    """List the known events, with their defaults, their fields and what fires them."""
    if as_json:
        write_json(
            [
                {
                    "name": event.name,
                    "phase": phase_of(event.name),
                    "failure_policy": event.failure_policy,
                    "can_stop": event.stops,
                    "fired_by": fired_by(event.name),
                    "modifiable_fields": event.modifiable,
                    "fields": event.fields,
                }
                for event in KWARD_EVENTS
            ]
        )
        return
    rows = [
        (
            e.name,
            e.failure_policy,
            "yes" if e.stops else "no",
            fired_by(e.name),
            " ".join(f"{f}*" if f in (e.modifiable or ()) else f for f in e.fields),
        )
        for e in KWARD_EVENTS
    ]
    write_table(("EVENT", "ON FAILURE", "CAN STOP", "FIRED BY", "PAYLOAD (* may be modified)"), rows)


@click.command()
@click.argument("file", required=False, type=click.Path())
@host_options
def trust(file: str | None) -> None:
    """Let the workspace's .kward/hooks.json and .lxz/hooks/*.json run, until they or their scripts change.

    FILE is one of them alone, or a project's Claude Code settings.
    """
    for path in _change_trust(workspace.trust, file):
        write(f"Trusted {one_line(str(path))} as it is now.")


@click.command()
@click.argument("file", required=False, type=click.Path())
@host_options
def untrust(file: str | None) -> None:
    """Stop the workspace's hook files, or FILE, from running."""
    for path in _change_trust(workspace.untrust, file) or [file or "The workspace"]:
        write(f"{one_line(str(path))} is not trusted.")


def _change_trust(change: Callable[..., Sequence[Path]], file: str | None) -> Sequence[Path | str]:
    """Nothing is loaded, so this works whatever is broken."""
    root = workspace_at(chosen_workspace())
    paths = change(Home.of_user(), root, show_diagnostic, absolute(file) if file else None)

    async def put_in_force(host: Host, _session: Session) -> None:
        host.read_workspaces_again()

    if in_console():
        with_host(put_in_force)
    return paths


def fired_by(event: str) -> str:
    return next(source for start, source in _FIRED_BY.items() if event.startswith(start))
