"""Run a command's work with a host."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypeVar

from kward_host.base.errors import Diagnostic, Report
from kward_host.frontends.cli.support.options import chosen_folders, chosen_workspace, running_console
from kward_host.frontends.shared.terminal.output import private_stdout, show_diagnostic
from kward_host.frontends.shared.terminal.prompts import terminal_frontend
from kward_host.frontends.shared.terminal.running import run_loop
from kward_host.generations.generation import Generation
from kward_host.generations.sources import ATTENDED, INSPECTING
from kward_host.host import Host
from kward_host.session import Session

if TYPE_CHECKING:
    from kward_host.pipeline.recording.call import RecordedCall

T = TypeVar("T")


def with_host(work: Callable[[Host, Session], Awaitable[T]], *, stdout_is_taken: bool = False) -> T:
    """Start the plugins, do the work, and stop them. With `stdout_is_taken`, what plugins say goes to stderr."""
    console = running_console()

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
    if running_console() is None:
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


def tried_in_console() -> list[RecordedCall]:
    console = running_console()
    return list(console.host.use_recorder().in_memory or ()) if console else []


def run_work(serve: Callable[[], Coroutine[Any, Any, T]]) -> T:
    """On the console's loop, or else on one of its own."""
    console = running_console()
    if console:
        result: T = console.wait_for(serve())
        return result
    with private_stdout():
        return run_loop(serve)
