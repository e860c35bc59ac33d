"""`kward-host bundle`: the life cycle of reviewed plugins. It needs no working host to turn one off."""

from __future__ import annotations

import json
import os
import shlex
from typing import Any

import click

from kward_host.base.errors import Diagnostic, HostError
from kward_host.base.home import Home
from kward_host.bundles import store
from kward_host.bundles.config import CONFIG
from kward_host.bundles.diff import diff_lines
from kward_host.bundles.revision import SHOWN_DIGITS, Revision, differences
from kward_host.bundles.stack import unloaded_plugins
from kward_host.dialects.kward.config_mistakes import permission_slips
from kward_host.frontends.cli.commands.deps import install_for
from kward_host.frontends.cli.support.bundle_trial import check_that_it_loads
from kward_host.frontends.cli.support.options import json_option
from kward_host.frontends.shared.terminal.output import show_diagnostic, write, write_json, write_table
from kward_host.frontends.shared.terminal.text import one_line, safe
from kward_host.pipeline.audit.switches import audit_switch
from kward_host.pipeline.catalog import Catalog
from kward_host.plugins.files.discovery import plugin_files
from kward_host.rule_settings import chosen_rules

_name_argument = click.argument("name")


@click.group()
def bundle() -> None:
    """Install, review and activate a stack of plugins, or a Kairo Code plugin."""


@bundle.command()
@click.argument("source", metavar="FOLDER")
def install(source: str) -> None:
    """Copy a folder, or a git URL, as a new revision. Nothing in it runs yet.

    A URL gives its default branch. Name a tag, a branch or a commit as in https://git.example.org/guards.git#v1.2.0.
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
    _review(Home.of_user(), name)
    write("\nIt will run with your rights, in every project. Read its files, then run:")
    write(f"kward-host bundle activate {name}")


def _review(home: Home, name: str) -> Revision:
    with store.reviewing(home, name) as (revision, entry):
        write(f"{_title(revision)}, from {one_line(entry.source)}")
        is_active = entry.active == revision.id
        active = None if is_active else _readable(home, name, entry.active)
        _show_plugins(revision)
        _show_actions(revision)
        _show_config(revision)
        _show_files(revision, active)
        if not is_active:
            write()
            for line in diff_lines(active, revision):
                write(safe(line).replace("\n", "\\n"))
        for note in (*revision.notes, *permission_slips(revision.config.document, Catalog())):
            show_diagnostic(note)
    return revision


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


def _show_config(revision: Revision) -> None:
    config = revision.config.document
    hooks = revision.config_hooks.section("hooks")
    permissions = config.section("permissions")
    parts = {
        "Hooks, each of which is sent its event": [(event, each) for event in hooks for each in hooks[event]],
        "Rules, which add to yours": list(chosen_rules(config).items()),
        "Permissions, which add to yours": [(key, value) for key, value in permissions.items() if key != "allow"],
        "Defaults for this bundle's own plugins, which yield to your config": list(revision.config.defaults.items()),
    }
    for title, rows in parts.items():
        if rows:
            write(f"\n{title}:")
        for key, value in rows:
            write(one_line(f"  {key}: {json.dumps(value, ensure_ascii=False)}"))


def _show_files(revision: Revision, active: Revision | None) -> None:
    write(f"\nFiles, in {one_line(str(revision.folder))}")
    changes = differences(active.files, revision.files) if active else {}
    names = sorted({*revision.files, *changes})
    write_table((), [(name, revision.files.get(name, "").split(" ")[0], changes.get(name)) for name in names], "  ")
    if active:
        write(f"Changes are from the active revision, in {one_line(str(active.folder))}")
    for name in revision.submodules:
        show_diagnostic(Diagnostic("it is a submodule, so its files are not in the bundle.", name))


@bundle.command()
@_name_argument
def activate(name: str) -> None:
    """Run the last installed revision, which must have been reviewed.

    Its libraries are installed and it is loaded first. If that fails, the active revision stays.
    """
    _announce(store.activate(Home.of_user(), name, _prepare))


@bundle.command()
@_name_argument
@click.argument("source", required=False)
@click.option("--yes", is_flag=True, help="Activate it without asking.")
def update(name: str, source: str | None, yes: bool) -> int:
    """Fetch a bundle again, show what has changed, ask once, and activate it.

    With SOURCE, a folder or a git URL, the bundle comes from there from now on. Exit status: 1 if you decline.
    """
    home = Home.of_user()
    revision, entry = store.fetch_again(home, name, source)
    if entry.active == revision.id:
        write(f"{_title(revision)} is up to date with {one_line(entry.follows or entry.source)}")
        return 0
    revision = _review(home, name)
    if not (yes or click.confirm(f"\nIt will run with your rights, in every project. Activate {_title(revision)}?")):
        write(f"Not activated. To do so later: kward-host bundle activate {name}")
        return 1
    _announce(store.activate(home, name, _prepare, revision.id))
    return 0


def _prepare(revision: Revision) -> None:
    if not (revision.plugins or CONFIG in revision.files):
        return  # Actions were checked when they were read.
    home = Home.of_user()
    try:
        others = [*plugin_files(home.plugins, lambda _: None), *store.active_plugin_files(home, besides=revision.name)]
        if revision.plugins:
            install_for([*others, *(revision.folder / file for file in revision.plugins)])
        check_that_it_loads(revision)
    except HostError as error:
        raise HostError(f"{_title(revision)} is not activated, and what was active stays.\n{error}") from None


@bundle.command()
@_name_argument
def rollback(name: str) -> None:
    """Run the revision that was active before."""
    _announce(store.rollback(Home.of_user(), name, _prepare))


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
