"""`kward-host undo`."""

from __future__ import annotations

import os
from collections.abc import Sequence
from datetime import datetime

import click

from kward_host.base.errors import HostError
from kward_host.base.home import Home, workspace_at
from kward_host.effects import Surroundings
from kward_host.frontends.cli.support.options import chosen_workspace, host_options, json_option
from kward_host.frontends.shared.terminal.output import complain, write, write_json, write_table
from kward_host.frontends.shared.terminal.text import one_line
from kward_host.rules._undo.entry import Entry
from kward_host.rules._undo.restore import Restored, read_entry, restore
from kward_host.rules._undo.store import Store

_NAMES_IN_A_ROW = 3


@click.command()
@click.argument("call", metavar="[last|ID]", required=False)
@json_option
@host_options
def undo(call: str | None, as_json: bool) -> None:
    """List the calls whose files the rule undo has kept, or bring one call's files back.

    `last` is the latest call whose files now differ from their copies. What is replaced is kept first.
    """
    project = Surroundings(str(workspace_at(chosen_workspace())), os.environ).project
    store = Store(Home.of_user().undo, project)
    if call is None:
        _list(store, project, as_json)
    else:
        _report(restore(store, call), project, as_json)


def _list(store: Store, project: str, as_json: bool) -> None:
    entries = []
    for file in store.files():
        try:
            entries.append(read_entry(file))
        except HostError as error:
            complain("warning", str(error))
        except FileNotFoundError:  # A host has just dropped it.
            continue
    if as_json:
        write_json([_described(entry) for entry in entries])
    elif entries:
        rows = [
            (each.id, f"{_time(each):%F %T}", each.agent, _some([copy.path for copy in each.copies], project))
            for each in entries
        ]
        write_table(("ID", "TIME", "AGENT", "FILES"), rows)
    else:
        write("No call is kept for this workspace. The rule undo keeps them: see `kward-host rules`.")


def _report(restored: Restored, project: str, as_json: bool) -> None:
    entry, paths, replaced, set_aside = restored
    if as_json:
        aside = [str(path) for path in set_aside]
        write_json({"id": entry.id, "restored": paths, "replaced": replaced and replaced.id, "set_aside": aside})
        return
    for path in paths:
        write(f"Restored {_shown(path, project)}")
    for moved in set_aside:
        write(f"What stood in the way is now {_shown(str(moved), project)}")
    if replaced:
        write(f"To get back what this replaced: kward-host undo {replaced.id}")
    if not paths:
        write(f"The files of {entry.id} are already as they were.")


def _described(entry: Entry) -> dict[str, object]:
    files = [copy.path for copy in entry.copies]
    time = _time(entry).isoformat(timespec="seconds")
    return {"id": entry.id, "time": time, "agent": entry.agent, "files": files, "undone": entry.is_undone}


def _time(entry: Entry) -> datetime:
    return datetime.fromtimestamp(entry.time).astimezone()


def _some(paths: Sequence[str], project: str) -> str:
    more = len(paths) - _NAMES_IN_A_ROW
    names = ", ".join(_shown(path, project) for path in paths[:_NAMES_IN_A_ROW])
    return f"{names} and {more:,} more" if more > 0 else names


def _shown(path: str, project: str) -> str:
    return one_line(path.removeprefix(f"{project}/"))
