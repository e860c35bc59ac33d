"""`kward-host mcp`."""

from __future__ import annotations

import click

from kward_host.base.extras import require
from kward_host.frontends.cli.opening import chosen_folders, chosen_workspace, host_options
from kward_host.frontends.shared.terminal.output import show_diagnostic
from kward_host.frontends.shared.terminal.running import run_loop


@click.command()
@host_options
def mcp() -> None:
    """Offer plugin tools, through the hooks, as an MCP server on stdio."""
    require("mcp")
    from kward_host.frontends.mcp.server import serve

    run_loop(lambda: serve(chosen_folders(), chosen_workspace(), show_diagnostic))
