"""`kward-host bundle`: the life cycle of reviewed plugins. It loads no host, so it works whatever is broken."""

from __future__ import annotations

import json
import os
import shlex
from typing import Any

import click

from kward_host.base.errors import Diagnostic, HostError
from kward_host.base.home import Home
from kward_host.bundles import store
from kward_host.bundles.diff import diff_lines
from kward_host.bundles.revision import SHOWN_DIGITS, Revision, differences
from kward_host.bundles.stack import unloaded_plugins
from kward_host.frontends.cli.support.opening import json_option
from kward_host.frontends.shared.terminal.output import show_diagnostic, write, write_json, write_table
from kward_host.frontends.shared.terminal.text import one_line, safe
from kward_host.pipeline.audit.switches import audit_switch

_name_argument = click.argument("name")


@click.group()
def bundle() -> None:
    """Install, review and activate a stack of plugins, or a Kairo Code plugin."""


@bundle.command()
@click.argument("source", metavar="FOLDER")
def install(source: str) -> None:
    """Copy a folder, or a git URL#REVISION, as a new revision. Nothing in it runs yet.

    REVISION is a tag, a branch or a commit, as in https://git.example.org/team/guards.git#v1.2.0.
    """
    revision, entry = store.install(Home.of_user(), source)
    step = "activate" if revision.id in entry.reviewed else "review"
    then = "It is active." if entry.active == revision.id else f"Next: kward-host bundle {step} {revision.name}"
    write(f"Installed {_title(revision)}. {then}")
    if not os.path.isdir(entry.source):
        write(f"To install this very commit elsewhere: kward-host bundle install {one_line(shlex.quote(entry.source))}")


@bundle.command()
@_name_argument
def review(name: str) -> None:
    """Show what the last installed revision would do, and its diff. None of it runs. It can then be activated."""
    home = Home.of_user()
    with store.reviewing(home, name) as (revision, entry):
        write(f"{_title(revision)}, from {one_line(entry.source)}")
        is_active = entry.active == revision.id
        active = None if is_active else _readable(home, name, entry.active)
        _show_plugins(revision)
        _show_actions(revision)
        _show_files(revision, active)
        if not is_active:
            write()
            for line in diff_lines(active, revision):
                write(safe(line).replace("\n", "\\n"))
        for note in revision.bundle.notes:
            show_diagnostic(note)
    write("\nIt will run with your rights, in every project. Read its files, then run:")
    write(f"kward-host bundle activate {name}")


def _show_plugins(revision: Revision) -> None:
    if revision.plugins:
        write("\nThese load as plugins, and can do all that a program can.")
    for name in revision.plugins:
        write(one_line(f"  {name}"))
    for name in unloaded_plugins(revision.folder, revision.files, revision.plugins):
        message = "it declares a plugin, but is not loaded unless one requires it. Move it beside the others."
        show_diagnostic(Diagnostic(message, name))


def _show_actions(revision: Revision) -> None:
    if revision.bundle.actions:
        write("\nEach action is sent its event: prompts, answers, and tools' inputs and results.")
    for action in revision.bundle.actions:
        write(one_line(f"  {action.event} {action.matcher.source or '*'}: {action.kind}"))
        for key, value in action.fields.items():
            if key != "type":
                write(one_line(f"    {key}: {json.dumps(value, ensure_ascii=False)}"))
    for server in revision.bundle.servers.values():
        started = {"command": server.argv, "env": dict(server.env)}
        write(one_line(f"  MCP server {server.name}: {json.dumps(started, ensure_ascii=False)}"))


def _show_files(revision: Revision, active: Revision | None) -> None:
    write(f"\nFiles, in {one_line(str(revision.folder))}")
    changes = differences(active.files, revision.files) if active else {}
    names = sorted({*revision.files, *changes})
    write_table((), [(name, revision.files.get(name, "").split(" ")[0], changes.get(name)) for name in names], "  ")
    if active:
        write(f"Changes are from the active revision, in {one_line(str(active.folder))}")


@bundle.command()
@_name_argument
def activate(name: str) -> None:
    """Run the last installed revision, which must have been reviewed."""
    _announce(store.activate(Home.of_user(), name))


@bundle.command()
@_name_argument
def rollback(name: str) -> None:
    """Run the revision that was active before."""
    _announce(store.rollback(Home.of_user(), name))


@bundle.command()
@_name_argument
def disable(name: str) -> None:
    """Stop running a bundle, and keep it."""
    home = Home.of_user()
    store.disable(home, name)
    audit_switch(home, show_diagnostic, "disable", f"kairo:{name}")
    write(f"Disabled {name}.")


@bundle.command()
@_name_argument
def remove(name: str) -> None:
    """Delete a bundle's revisions and its data."""
    home = Home.of_user()
    store.remove(home, name)
    audit_switch(home, show_diagnostic, "disable", f"kairo:{name}")
    write(f"Removed {name}.")


@bundle.command("list")
@json_option
def list_bundles(as_json: bool) -> None:
    """List the bundles, with the active and the last installed revision of each."""
    home = Home.of_user()
    found: list[dict[str, Any]] = [
        {
            "name": name,
            "active": _describe(home, name, entry.active),
            "installed": _describe(home, name, entry.installed),
            "reviewed": entry.installed in entry.reviewed,
            "source": entry.source,
        }
        for name, entry in store.read_entries(home).items()
    ]
    if as_json:
        write_json(found)
    elif found:
        rows = [
            (b["name"], _cell(b["active"]), _cell(b["installed"]), "yes" if b["reviewed"] else "no", b["source"])
            for b in found
        ]
        write_table(("BUNDLE", "ACTIVE", "INSTALLED", "REVIEWED", "FROM"), rows)
    else:
        write("No bundles. Add one with: kward-host bundle install FOLDER")


def _describe(home: Home, name: str, id: str | None) -> dict[str, Any] | None:
    revision = _readable(home, name, id)
    intact = revision is not None and not revision.fault()
    return {"revision": id, "version": revision and revision.bundle.version, "intact": intact} if id else None


def _cell(revision: dict[str, Any] | None) -> str:
    if revision is None:
        return "no"
    return f"{revision['version'] if revision['intact'] else 'damaged'} ({revision['revision'][:SHOWN_DIGITS]})"


def _readable(home: Home, name: str, id: str | None) -> Revision | None:
    try:
        return Revision(home, name, id) if id else None
    except HostError:
        return None


def _announce(revision: Revision) -> None:
    audit_switch(Home.of_user(), show_diagnostic, "enable", f"kairo:{revision.name}")
    write(f"Activated {_title(revision)}.")


def _title(revision: Revision) -> str:
    return f"{revision.name} {revision.bundle.version} ({revision.id[:SHOWN_DIGITS]})"
