"""The group `kward-host hooks`."""

from __future__ import annotations

import click

from kward_host.frontends.cli.support.groups import LazyGroup
from kward_host.frontends.cli.support.options import host_options

_MODULES = {
    **dict.fromkeys(("list", "events", "trust", "untrust"), "hook_lists"),
    **dict.fromkeys(("logs", "stats"), "logs"),
    **dict.fromkeys(("disable", "enable"), "switches"),
    "doctor": "doctor",
}


@click.group(cls=LazyGroup, modules=_MODULES)
@host_options
def hooks() -> None:
    """Inspect, check, trust and disable hooks."""
