"""`kward-host transport`."""

from __future__ import annotations

import asyncio
import json
from contextlib import suppress
from typing import Any

import click

from kward_host.base.home import Home
from kward_host.base.values import to_text
from kward_host.frontends.cli.support.opening import inspect
from kward_host.frontends.cli.support.options import chosen_folders, chosen_workspace, host_options, json_option
from kward_host.frontends.cli.support.transport_status import StatusFile
from kward_host.frontends.shared.remote.gateway import Gateway
from kward_host.frontends.shared.terminal.output import complain, show_diagnostic, write, write_json, write_table
from kward_host.frontends.shared.terminal.running import run_loop
from kward_host.generations.generation import Generation
from kward_host.generations.sources import UNATTENDED
from kward_host.host import Host
from kward_host.plugins.extensions.transports import STOP_SECONDS, Transport
from kward_host.plugins.identity import TransportScope
from kward_host.plugins.operations import find
from kward_host.plugins.records import Extension
from kward_host.session import Session

_CHECK_SECONDS = 0.5
_SLOW_STOP_SECONDS = 2
_NONE = "No plugin has a transport."


@click.group()
def transport() -> None:
    """List, run and inspect the transports of plugins, which connect outside messaging to the agent."""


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
        write(_NONE)


@transport.command("status")
@click.argument("name", required=False)
@json_option
@host_options
def show_status(name: str | None, as_json: bool) -> None:
    """Show whether each transport, or the one with this name or id, is running, and its health."""

    def look(generation: Generation, _session: Session) -> list[Extension]:
        return [_find(generation, name)] if name else list(generation.registry.extensions["transport"].values())

    found = [{"name": each.name, **each.options, **_status_file(each).read()} for each in inspect(look)]
    if as_json:
        write_json(found)
    elif found:
        rows = [(each["name"], each["id"], each["state"], each["error"] or _brief(each["health"])) for each in found]
        write_table(("NAME", "ID", "STATE", "HEALTH"), rows)
    else:
        write(_NONE)


@transport.command("run")
@click.argument("name")
@click.argument("folder", metavar="[WORKSPACE]", required=False, type=click.Path())
@host_options
def run_transport(name: str, folder: str | None) -> None:
    """Run a transport, by its name or id, until Ctrl-C."""
    folders, chosen = chosen_folders(), folder or chosen_workspace()
    is_chosen = bool(folder) or chosen != "."

    async def serve() -> None:
        async with Host(on_diagnostic=show_diagnostic, plugin_dirs=folders, workspace=chosen, mode=UNATTENDED) as host:
            generation = host.generation
            declared = _find(generation, name)
            config = generation.environment.config.section("transports").get(declared.options["id"])
            configured = config.get("workspace") if isinstance(config, dict) and not is_chosen else None
            await _run(host, declared, host.session(configured if isinstance(configured, str) else chosen), is_chosen)

    with suppress(click.Abort, KeyboardInterrupt):
        run_loop(serve)


async def _run(host: Host, declared: Extension, session: Session, overrides_config: bool) -> None:
    generation, options = host.generation, declared.options
    gateway = Gateway(host, declared, session.workspace)
    workspace = str(session.workspace) if overrides_config else None
    own = TransportScope(declared.handler.plugin, options["id"], gateway, options["execution_profile"], workspace)
    seconds = generation.settings.load_timeout_seconds
    running = Transport(declared, own, generation.registry, session.scope, seconds)
    with _status_file(declared).kept(show_diagnostic) as status:
        try:
            await running.open()
            status.note(state="running")
            complain("notice", f"The transport {declared.name} is running. Ctrl-C stops it.")
            while True:
                if status.is_asked:
                    status.answer(await running.health())
                await asyncio.sleep(_CHECK_SECONDS)
                await running.keep_alive()
        finally:
            status.note(state="stopping")
            await gateway.close()
            await _stop(running)
            await gateway.close()  # The last poll may have begun another turn.


async def _stop(running: Transport) -> None:
    """It is done here and not as the host closes, so that a second Ctrl-C can end the wait."""
    slow = f"Waiting up to {STOP_SECONDS}s for the transport to stop. Ctrl-C ends it now."
    notice = asyncio.get_running_loop().call_later(_SLOW_STOP_SECONDS, complain, "notice", slow)
    try:
        await running.close()
    finally:
        notice.cancel()


def _find(generation: Generation, name: str) -> Extension:
    named = generation.registry.extensions["transport"]
    return find({each.options["id"]: each for each in named.values()} | named, name, "transport")


def _status_file(declared: Extension) -> StatusFile:
    return StatusFile(Home.of_user().own / "transports" / declared.options["id"])


def _brief(health: Any) -> str:
    return json.dumps(health, ensure_ascii=False) if isinstance(health, dict | list) else to_text(health)
