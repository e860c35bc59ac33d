"""The options that choose what to load, and running a command's work with a host."""

from __future__ import annotations

import asyncio
import os
import signal
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass
from typing import Any, TypeVar

import click

from kward_host.base.config import DEBUG_VARIABLE
from kward_host.base.errors import Diagnostic
from kward_host.clients.models import MODEL_VARIABLE
from kward_host.frontends.cli.output import complain, private_stdout
from kward_host.frontends.cli.terminal import terminal_frontend
from kward_host.generations.generation import Generation
from kward_host.host import Host, Inspection, generation_of
from kward_host.session import Session

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

NOT_ALLOWED = 2

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


@dataclass(frozen=True)
class Live:
    """The console's running host. As click's `obj`, it takes the place of a host of the command's own."""

    host: Host
    session: Session
    wait_for: Callable[[Coroutine[Any, Any, Any]], Any]  # Runs work on the console's loop, from the command's thread.


def host_options(command: F) -> F:
    """They count the same before a subcommand and after it."""

    def keep(context: click.Context, option: click.Parameter, given: Any) -> None:
        if given and context.obj:
            raise click.UsageError(f"--{option.name} is for starting kward-host, and cannot change in the console.")
        if option.name in ("plugins", "workspace"):
            context.meta.setdefault(str(option.name), []).extend(given)
        elif given:
            os.environ.update({DEBUG_VARIABLE: "1"} if option.name == "debug" else {MODEL_VARIABLE: given})

    folder: dict[str, Any] = {"type": click.Path(), "metavar": "DIR", "multiple": True}
    for flag, text, kind in (
        ("--debug", "Lift hooks' deadlines, and print whole backtraces.", {"is_flag": True}),
        ("--model", "PROVIDER:NAME, or the URL of an OpenAI-compatible server.", {"metavar": "MODEL"}),
        ("--workspace", "The project's folder. Default: the current one.", folder),
        ("--plugins", "Load this plugin folder, or file, too. May be repeated.", folder),
    ):
        command = click.option(flag, help=text, expose_value=False, callback=keep, **kind)(command)
    return command


def chosen_folders() -> list[str]:
    if live := _live():
        return [str(folder) for folder in generation_of(live.host).sources.plugin_dirs]
    return list(click.get_current_context().meta.get("plugins", ()))


def chosen_workspace() -> str:
    if live := _live():
        return str(live.session.workspace)
    return str([".", *click.get_current_context().meta.get("workspace", ())][-1])


def show_diagnostic(diagnostic: Diagnostic) -> None:
    complain(diagnostic.level, str(diagnostic))


def with_host(work: Callable[[Host, Session], Awaitable[T]], *, as_json: bool = False) -> T:
    """Start the plugins, do the work, and stop them."""
    live = _live()

    async def serve() -> T:
        if live:
            return await work(live.host, live.session)
        async with Host(on_diagnostic=show_diagnostic, plugin_dirs=chosen_folders()) as host:
            session = host.session(chosen_workspace())
            session.frontend = terminal_frontend(stdout_is_taken=as_json)
            return await work(host, session)

    return _run(serve)


def inspect(look: Callable[[Generation, Session], T]) -> T:
    """Look at what is loaded, without starting it."""
    if _live() is None:
        return inspect_files(look, show_diagnostic, plugin_dirs=chosen_folders())

    async def look_at_live(host: Host, session: Session) -> T:
        return look(generation_of(host), session)

    return with_host(look_at_live)


def inspect_files(
    look: Callable[[Generation, Session], T], report: Callable[[Diagnostic], object], **options: Any
) -> T:
    """Load the files as they are now, even in the console."""
    workspace = chosen_workspace()

    async def serve() -> T:
        async with Inspection(on_diagnostic=report, **options) as host:
            return look(generation_of(host), host.session(workspace))

    return _run(serve)


def in_console() -> bool:
    return _live() is not None


def run_loop(serve: Callable[[], Awaitable[T]]) -> T:
    async def until_told_to_end() -> T:
        task = asyncio.current_task()
        assert task
        for number in (signal.SIGTERM, signal.SIGHUP):  # As Ctrl-C does, so that no hook's process is left behind.
            if signal.getsignal(number) is signal.SIG_DFL:
                task.get_loop().add_signal_handler(number, task.cancel)
        return await serve()

    try:
        return asyncio.run(until_told_to_end())
    except asyncio.CancelledError:
        raise click.Abort from None


def _live() -> Live | None:
    return click.get_current_context().find_object(Live)


def _run(serve: Callable[[], Coroutine[Any, Any, T]]) -> T:
    if live := _live():
        result: T = live.wait_for(serve())
        return result
    with private_stdout():
        return run_loop(serve)
