"""`kward-host mcp`."""

from __future__ import annotations

import os

import click

from kward_host.base.extras import require
from kward_host.frontends.cli.support.options import chosen_folders, chosen_workspace, host_options
from kward_host.frontends.shared.terminal.output import private_stdin, private_stdout, show_diagnostic
from kward_host.frontends.shared.terminal.running import run_loop


@click.command()
@host_options
def mcp() -> None:
    """Offer plugin tools, through the hooks, as an MCP server on stdio."""
    require("mcp")
    from kward_host.frontends.mcp.server import serve

    folders, workspace, sink = chosen_folders(), chosen_workspace(), os.dup(1)
    with private_stdin() as source, private_stdout():
        run_loop(lambda: serve(source.fileno(), sink, folders, workspace, show_diagnostic))
