"""`kward-host --<flag>`: the modes that plugins add as startup options."""

from __future__ import annotations

import click

from kward_host.base.errors import Failure, HostError, UsageError
from kward_host.base.spelling import suggest
from kward_host.frontends.cli.support.opening import inspect, with_host
from kward_host.host import Host
from kward_host.ruby.streams import offered, standard_streams
from kward_host.session import Session


def startup_option(flag: str) -> click.Command:
    """Plugins are started only once it is known that one of them has the flag."""

    @click.command(flag, add_help_option=False, context_settings={"ignore_unknown_options": True})
    @click.argument("rest", nargs=-1, type=click.UNPROCESSED)
    @click.pass_context
    def mode(context: click.Context, rest: tuple[str, ...]) -> int:
        flags = inspect(lambda generation, _: list(generation.registry.extensions["startup_option"]))
        if flag not in flags:
            ours = [name for option in context.find_root().command.params for name in option.opts]
            raise UsageError(f"No such option: {flag}.{suggest(flag, [*ours, *flags]) or ' See: kward-host --help'}")
        if rest:
            raise UsageError(f"{flag} is a mode of its own, and takes nothing more.")

        async def work(host: Host, _session: Session) -> int:
            handler = host.generation.registry.extensions["startup_option"][flag].handler
            try:
                if handler.plugin.language != "ruby":
                    await handler()
                    return 0
                async with offered(streams) as address:
                    status: int | None = await handler(address)
                return status or 0
            except Failure as failure:
                raise HostError(str(failure.diagnostic(f"Kward plugin {flag} failed", handler.plugin.path))) from None

        with standard_streams() as streams:
            return with_host(work)

    return mode
