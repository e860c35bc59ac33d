"""`kward-host daemon`."""

from __future__ import annotations

import click

from kward_host.base.errors import HostError
from kward_host.frontends.cli.support.options import json_option
from kward_host.frontends.hook.warm_host.running_hosts import running_hosts, stop_hosts
from kward_host.frontends.shared.terminal.output import write, write_json, write_table


@click.group()
def daemon() -> None:
    """The warm hosts behind `hook`, for each config and workspace in use."""


@daemon.command()
@json_option
def status(as_json: bool) -> None:
    """List the warm hosts that are running."""
    hosts = [
        {"pid": host.pid, "workspace": host.workspace, "config": host.config, "log": str(host.log)}
        for host in running_hosts()
    ]
    if as_json:
        write_json(hosts)
    elif hosts:
        write_table(("PID", "WORKSPACE", "CONFIG", "LOG"), [list(host.values()) for host in hosts])
    else:
        write("No warm host is running. One starts with the next hook call.")


@daemon.command()
def stop() -> None:
    """Stop them all. One that does not end by itself is killed."""
    hosts = running_hosts()
    survivors = stop_hosts(hosts)
    write(f"Stopped {len(hosts) - len(survivors)}.")
    if survivors:
        pids = ", ".join(str(host.pid) for host in survivors)
        raise HostError(f"These processes could not be killed, and are still running: {pids}.")
