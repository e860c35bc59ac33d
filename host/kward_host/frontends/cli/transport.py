"""`kward-host transport`."""

from __future__ import annotations

import asyncio
from contextlib import suppress

import click

from kward_host.frontends.cli.opening import chosen_folders, chosen_workspace, host_options, inspect, json_option
from kward_host.frontends.shared.remote.gateway import Gateway
from kward_host.frontends.shared.terminal.output import complain, show_diagnostic, write, write_json, write_table
from kward_host.frontends.shared.terminal.running import run_loop
from kward_host.generations.sources import UNATTENDED
from kward_host.host import Host
from kward_host.plugins.identity import TransportScope
from kward_host.plugins.operations import find
from kward_host.plugins.transports import Transport

_CHECK_SECONDS = 0.5


@click.group()
def transport() -> None:
    """List and run the transports of plugins, which connect outside messaging to the agent."""


@transport.command("list")
@json_option
@host_options
def list_transports(as_json: bool) -> None:
    """List the transports."""
    declared = inspect(lambda generation, _: list(generation.registry.extensions["transport"].values()))
    found = [{"name": each.name, **each.options, "path": each.handler.plugin.path} for each in declared]
    if as_json:
        write_json(found)
    elif found:
        rows = [(e["name"], e["id"], (e["execution_profile"] or {}).get("id", "none"), e["path"]) for e in found]
        write_table(("NAME", "ID", "PROFILE", "FROM"), rows)
    else:
        write("No plugin has a transport.")


@transport.command("run")
@click.argument("name")
@click.argument("folder", metavar="[WORKSPACE]", required=False, type=click.Path())
@host_options
def run_transport(name: str, folder: str | None) -> None:
    """Run a transport, by its name or id, until Ctrl-C."""
    folders, chosen = chosen_folders(), folder or chosen_workspace()

    async def serve() -> None:
        async with Host(on_diagnostic=show_diagnostic, plugin_dirs=folders, mode=UNATTENDED) as host:
            generation = host.internals.generation
            named = generation.registry.extensions["transport"]
            declared = find({each.options["id"]: each for each in named.values()} | named, name, "transport")
            config = generation.environment.config.section("transports").get(declared.options["id"])
            configured = config.get("workspace") if isinstance(config, dict) and chosen == "." and not folder else None
            session = host.session(configured if isinstance(configured, str) else chosen)
            gateway = Gateway(host, declared, session.workspace)
            own = TransportScope(declared.handler.plugin, declared.options["id"], gateway)
            running = Transport(
                declared, own, generation.registry, session.internals.scope, generation.settings.load_timeout_seconds
            )
            try:
                await running.open()
                complain("notice", f"The transport {declared.name} is running. Ctrl-C stops it.")
                while True:
                    await asyncio.sleep(_CHECK_SECONDS)
                    await running.keep_alive()
            finally:
                await gateway.close()

    with suppress(click.Abort, KeyboardInterrupt):
        run_loop(serve)
