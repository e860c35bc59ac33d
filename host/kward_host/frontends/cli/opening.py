"""The options that choose what to load, and running a command's work with a host."""

from __future__ import annotations

import asyncio
import signal
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

import click

from kward_host.base.errors import Diagnostic
from kward_host.frontends.cli.output import complain, private_stdout
from kward_host.frontends.cli.terminal import terminal_frontend
from kward_host.host import Host, Inspection
from kward_host.session import Session

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

NOT_ALLOWED = 2

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


def host_options(command: F) -> F:
    """They count the same before a subcommand and after it."""

    def keep(context: click.Context, option: click.Parameter, values: tuple[str, ...]) -> None:
        context.meta.setdefault(str(option.name), []).extend(values)

    for flag, text in (
        ("--workspace", "The project's folder. Default: the current one."),
        ("--plugins", "Load this plugin folder too. May be repeated."),
    ):
        folder = click.Path(file_okay=False)
        option = click.option(
            flag, type=folder, metavar="DIR", help=text, multiple=True, expose_value=False, callback=keep
        )
        command = option(command)
    return command


def chosen_folders() -> list[str]:
    return list(click.get_current_context().meta.get("plugins", ()))


def chosen_workspace() -> str:
    return str([".", *click.get_current_context().meta.get("workspace", ())][-1])


def show_diagnostic(diagnostic: Diagnostic) -> None:
    complain(diagnostic.level, str(diagnostic))


def with_host(work: Callable[[Host, Session], Awaitable[T]], *, as_json: bool = False) -> T:
    """Start the plugins, do the work, and stop them."""

    async def serve() -> T:
        async with Host(on_diagnostic=show_diagnostic, plugin_dirs=chosen_folders()) as host:
            session = host.session(chosen_workspace())
            session.frontend = terminal_frontend(stdout_is_taken=as_json)
            return await work(host, session)

    return _run(serve)


def inspect(look: Callable[[Inspection, Session], T], report: Callable[[Diagnostic], object] = show_diagnostic) -> T:
    """Load the plugins without starting them."""

    async def serve() -> T:
        async with Inspection(on_diagnostic=report, plugin_dirs=chosen_folders()) as host:
            return look(host, host.session(chosen_workspace()))

    return _run(serve)


def _run(serve: Callable[[], Awaitable[T]]) -> T:
    async def until_told_to_end() -> T:
        task = asyncio.current_task()
        assert task
        for number in (signal.SIGTERM, signal.SIGHUP):  # As Ctrl-C does, so that no hook's process is left behind.
            if signal.getsignal(number) is signal.SIG_DFL:
                task.get_loop().add_signal_handler(number, task.cancel)
        return await serve()

    try:
        with private_stdout():
            return asyncio.run(until_told_to_end())
    except asyncio.CancelledError:
        raise click.Abort from None
