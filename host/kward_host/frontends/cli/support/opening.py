"""The options that choose what to load, and running a command's work with a host."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

import click

from kward_host.backends.models import MODEL_VARIABLE
from kward_host.base.config import DEBUG_VARIABLE
from kward_host.base.errors import Diagnostic, Report
from kward_host.frontends.shared.terminal.output import private_stdout, show_diagnostic
from kward_host.frontends.shared.terminal.prompts import terminal_frontend
from kward_host.frontends.shared.terminal.running import ConsoleHost, run_loop
from kward_host.generations.generation import Generation
from kward_host.generations.sources import ATTENDED, INSPECTING
from kward_host.host import Host
from kward_host.session import Session

if TYPE_CHECKING:
    from kward_host.pipeline.recording.call import RecordedCall

F = TypeVar("F", bound=Callable[..., Any])
T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for programs.")


def host_options(command: F) -> F:
    """Add the options that choose what to load. They work both before and after a subcommand."""

    def keep(context: click.Context, option: click.Parameter, given: Any) -> None:
        if given and context.obj:
            raise click.UsageError(f"--{option.name} is for starting kward-host, and cannot change in the console.")
        if option.name in ("plugins", "workspace"):
            context.meta.setdefault(str(option.name), []).extend(given)
        elif given:
            os.environ.update({DEBUG_VARIABLE: "1"} if option.name == "debug" else {MODEL_VARIABLE: given})

    folder: dict[str, Any] = {"type": click.Path(), "metavar": "DIR", "multiple": True}
    for flag, text, kind in (
        ("--debug", "Stop at breakpoints, lift hooks' timeouts, and print whole backtraces.", {"is_flag": True}),
        ("--model", "PROVIDER:NAME, or the URL of an OpenAI-compatible server.", {"metavar": "MODEL"}),
        ("--workspace", "The project's folder. Default: the current one.", folder),
        ("--plugins", "Load this plugin folder, or file, too. May be repeated.", folder),
    ):
        command = click.option(flag, help=text, expose_value=False, callback=keep, **kind)(command)
    return command


def chosen_folders() -> list[str]:
    console = _console()
    if console:
        return [str(folder) for folder in console.host.plugin_dirs]
    return list(click.get_current_context().meta.get("plugins", ()))


def chosen_workspace() -> str:
    console = _console()
    if console:
        return str(console.session.workspace)
    return given_workspace() or "."


def given_workspace() -> str | None:
    """The one on the command line, if any."""
    return next(reversed(click.get_current_context().meta.get("workspace", ())), None)


def with_host(work: Callable[[Host, Session], Awaitable[T]], *, stdout_is_taken: bool = False) -> T:
    """Start the plugins, do the work, and stop them. With `stdout_is_taken`, what plugins say goes to stderr."""
    console = _console()

    async def serve() -> T:
        if console:
            return await work(console.host, console.session)
        folders, workspace = chosen_folders(), chosen_workspace()
        async with Host(on_diagnostic=show_diagnostic, plugin_dirs=folders, workspace=workspace, mode=ATTENDED) as host:
            session = host.session()
            session.frontend = terminal_frontend(stdout_is_taken=stdout_is_taken)
            return await work(host, session)

    return run_work(serve)


def inspect(look: Callable[[Generation, Session], T], report: Report = show_diagnostic) -> T:
    """Look at what is loaded, without starting it."""
    if _console() is None:
        return inspect_files(look, report, plugin_dirs=chosen_folders())

    async def look_in_console(host: Host, session: Session) -> T:
        return look(host.generation, session)

    return with_host(look_in_console)


def inspect_files(
    look: Callable[[Generation, Session], T], report: Callable[[Diagnostic], object], **options: Any
) -> T:
    """Load the files as they are now, even in the console."""

    async def look_at_once(generation: Generation, session: Session) -> T:
        return look(generation, session)

    return examine_files(look_at_once, report, **options)


def examine_files(
    look: Callable[[Generation, Session], Awaitable[T]], report: Callable[[Diagnostic], object], **options: Any
) -> T:
    """As `inspect_files`, for an async `look`."""
    workspace = chosen_workspace()
    has_home = options.get("home", True) is not None  # Without the user's files, plugins get no server either.
    mode = replace(INSPECTING, shares_storage=has_home)

    async def serve() -> T:
        async with Host(on_diagnostic=report, workspace=workspace, mode=mode, **options) as host:
            return await look(host.generation, host.session())

    return run_work(serve)


def in_console() -> bool:
    return _console() is not None


def tried_in_console() -> list[RecordedCall]:
    console = _console()
    return list(console.host.use_recorder().in_memory or ()) if console else []


def _console() -> ConsoleHost | None:
    return click.get_current_context().find_object(ConsoleHost)


def run_work(serve: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """On the console's loop, or else on one of its own."""
    console = _console()
    if console:
        result: T = console.wait_for(serve())
        return result
    with private_stdout():
        return run_loop(serve)
