"""`kward-host serve`."""

from __future__ import annotations

import click

from kward_host.base.errors import UsageError
from kward_host.base.extras import require
from kward_host.base.home import absolute
from kward_host.base.network import is_loopback
from kward_host.base.tasks.own_loop import run_own_loop
from kward_host.frontends.cli.support.options import chosen_folders, chosen_workspace, host_options
from kward_host.frontends.shared.terminal.log import FORMAT_VARIABLE, FORMATS, Log
from kward_host.frontends.shared.terminal.output import write
from kward_host.generations.sources import UNATTENDED


@click.command()
@click.option("--bind", default="127.0.0.1", metavar="ADDRESS", help="Listen on this address. Default: 127.0.0.1.")
@click.option("--port", type=click.IntRange(0, 65535), default=9393, metavar="N", help="Default: 9393. 0 is any free.")
@click.option("--certificate", type=click.Path(), metavar="FILE", help="Speak HTTPS, with this PEM certificate.")
@click.option("--key", type=click.Path(), metavar="FILE", help="Its private key, unless that is in the same file.")
@click.option("--behind-tls-proxy", is_flag=True, help="A proxy ends TLS, so plain HTTP may leave loopback.")
@click.option("--only", multiple=True, metavar="LANGUAGE", help="Run only hooks of this language. May be repeated.")
@click.option("--token-file", type=click.Path(), metavar="FILE", help="Read the token here, not in KWARD_HOST_TOKEN.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="A name of this server. May be repeated.")
@click.option("--allow-changes", is_flag=True, help="Let callers toggle, reload and save hooks, and so run code.")
@click.option(
    "--log-format", type=click.Choice(FORMATS), default="text", envvar=FORMAT_VARIABLE, help="Of the log on stderr."
)
@host_options
def serve(
    bind: str,
    port: int,
    certificate: str | None,
    key: str | None,
    behind_tls_proxy: bool,
    only: tuple[str, ...],
    token_file: str | None,
    allow_host: tuple[str, ...],
    allow_changes: bool,
    log_format: str,
) -> None:
    """Answer Kward's and Claude Code's HTTP hooks, and show a web page of the hooks."""
    require("serve")
    from kward_host.frontends.serve.access import read_token
    from kward_host.frontends.serve.app import HookApp
    from kward_host.frontends.serve.running import listen, run, tls_context

    if key and not certificate:
        raise UsageError("--key needs --certificate.")
    tls = tls_context(certificate, key) if certificate else None
    log = Log(log_format)
    log.take_in_libraries()
    app = HookApp(
        token=None if token_file is None else read_token(absolute(token_file), log.diagnostic),
        workspace=chosen_workspace(),
        only=only,
        allow_hosts=allow_host,
        allow_changes=allow_changes,
        plugin_dirs=chosen_folders(),
        on_diagnostic=log.diagnostic,
        mode=UNATTENDED,
    )
    with listen(bind, port) as listener:
        address, port = listener.getsockname()[:2]
        if not (is_loopback(address) or tls or behind_tls_proxy):
            raise UsageError(
                f"On {address}, the token and the events would cross the network in the clear. Give --certificate "
                "and --key, or --behind-tls-proxy if a proxy in front of this server ends TLS."
            )
        url = f"{'https' if tls else 'http'}://{f'[{address}]' if ':' in address else address}:{port}/"
        log.write("info", "The server starts.", url=url)
        run_own_loop(run(app, listener, log, lambda: write(f"Serving on {url}"), tls))
