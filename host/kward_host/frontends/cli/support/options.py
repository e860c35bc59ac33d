"""The options that choose what to load. A command that needs no host is spared its import."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any, TypeVar

import click

from kward_host.backends.models import MODEL_VARIABLE
from kward_host.base.config import DEBUG_VARIABLE
from kward_host.frontends.shared.terminal.running import ConsoleHost

F = TypeVar("F", bound=Callable[..., Any])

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
    console = running_console()
    if console:
        return [str(folder) for folder in console.host.plugin_dirs]
    return list(click.get_current_context().meta.get("plugins", ()))


def chosen_workspace() -> str:
    console = running_console()
    if console:
        return str(console.session.workspace)
    return given_workspace() or "."


def given_workspace() -> str | None:
    """The one on the command line, if any."""
    return next(reversed(click.get_current_context().meta.get("workspace", ())), None)


def in_console() -> bool:
    return running_console() is not None


def running_console() -> ConsoleHost | None:
    return click.get_current_context().find_object(ConsoleHost)
