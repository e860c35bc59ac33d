"""`kward-host rpc`."""

from __future__ import annotations

import os

import click

from kward_host.frontends.cli.support.options import chosen_folders, chosen_workspace, host_options
from kward_host.frontends.rpc.server import serve
from kward_host.frontends.shared.terminal.output import private_stdin, private_stdout, show_diagnostic
from kward_host.frontends.shared.terminal.running import run_loop


@click.command()
@host_options
def rpc() -> None:
    """Speak Kward's JSON-RPC on stdin and stdout, for editors. Diagnostics go to stderr."""
    folders, workspace, sink = chosen_folders(), chosen_workspace(), os.dup(1)
    with private_stdin() as source, private_stdout():
        run_loop(lambda: serve(source.fileno(), sink, folders, workspace, show_diagnostic))
