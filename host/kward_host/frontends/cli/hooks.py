"""`kward-host hooks`: list, events, trust and untrust."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

import click

from kward_host.base.errors import place
from kward_host.base.home import Home, absolute, workspace_at, workspace_hook_file
from kward_host.dialects import trust as trust_file
from kward_host.frontends.cli.groups import LazyGroup
from kward_host.frontends.cli.opening import (
    chosen_workspace,
    host_options,
    in_console,
    inspect,
    json_option,
    show_diagnostic,
    with_host,
)
from kward_host.frontends.cli.output import safe, write, write_json, write_table
from kward_host.generations.generation import Generation
from kward_host.pipeline.catalog import KWARD_EVENTS, phase_of
from kward_host.pipeline.dispatch import is_off
from kward_host.pipeline.hook import Hook
from kward_host.session import Session


@click.group(cls=LazyGroup, modules={"doctor": "doctor", "logs": "logs", "disable": "switches", "enable": "switches"})
@host_options
def hooks() -> None:
    """Inspect, check, trust and disable hooks."""


@hooks.command("list")
@json_option
@host_options
def list_hooks(as_json: bool) -> None:
    """List each event's hooks in run order."""

    def look(generation: Generation, session: Session) -> list[dict[str, Any]]:
        return [_describe(hook, generation) for hook in sorted(session.hooks, key=lambda hook: hook.event)]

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


def _describe(hook: Hook, generation: Generation) -> dict[str, Any]:
    names = ("id", "event", "order", "description", "language", "failure_policy", "match", "recheck", "source", "path")
    observed = hook.id in generation.settings.observe
    state = "disabled" if is_off(hook, generation.disabled.current()) else "observed" if observed else "on"
    return {name: getattr(hook, name) for name in names} | {"line": hook.line, "state": state}


@hooks.command()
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
                    "fired_by": event.fired_by,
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
            e.fired_by,
            " ".join(f + "*" * (f in (e.modifiable or ())) for f in e.fields),
        )
        for e in KWARD_EVENTS
    ]
    write_table(("EVENT", "ON FAILURE", "CAN STOP", "FIRED BY", "PAYLOAD (* may be modified)"), rows)


@hooks.command()
@click.argument("file", required=False, type=click.Path())
@host_options
def trust(file: str | None) -> None:
    """Let the workspace's .kward/hooks.json run, until it changes. FILE is a project's Claude Code settings."""
    path = _change_trust(trust_file.trust, Session.trust, file)
    write(safe(f"Trusted {path} as it is now. The scripts that it names are not covered: they can change unnoticed."))


@hooks.command()
@click.argument("file", required=False, type=click.Path())
@host_options
def untrust(file: str | None) -> None:
    """Stop the workspace's .kward/hooks.json, or FILE, from running."""
    path = _change_trust(trust_file.untrust, Session.untrust, file)
    write(safe(f"{path} is not trusted."))


def _change_trust(
    in_file: Callable[..., None], in_session: Callable[[Session], Awaitable[None]], file: str | None
) -> Path:
    """Outside the console nothing is loaded, so this works whatever is broken."""
    path = absolute(file) if file else workspace_hook_file(workspace_at(chosen_workspace()))
    if in_console() and not file:
        with_host(lambda _host, session: in_session(session))
    else:
        in_file(Home.of_user(), path, show_diagnostic)
    return path
