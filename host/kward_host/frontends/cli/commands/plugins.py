"""`kward-host plugins`, `run`, `action` and `tool`."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import click

from kward_host.base.home import Home
from kward_host.frontends.cli.support.opening import inspect, with_host
from kward_host.frontends.cli.support.options import host_options, json_option
from kward_host.frontends.cli.support.pairs import add_pairs, read_json
from kward_host.frontends.shared.terminal.output import coloured, write, write_foreign, write_json, write_table
from kward_host.frontends.shared.terminal.results import show_result
from kward_host.frontends.shared.terminal.running import NOT_ALLOWED
from kward_host.frontends.shared.terminal.text import one_line, safe
from kward_host.frontends.shared.terminal.usage import asks_for_help, show_usage
from kward_host.host import Host
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.tools.tool_result import ToolResult
from kward_host.plugins.operations import find
from kward_host.plugins.records import Action, Command, Handler, PluginFile, Record, Result, StatusSource, Tool
from kward_host.session import Session, check_and_call_tool


@click.command()
@json_option
@host_options
def plugins(as_json: bool) -> int:
    """Show what each plugin file registered, or why it failed.

    Exit status: 1 if a file failed to load.
    """
    files = inspect(lambda generation, _: [describe_file(file) for file in generation.registry.files])
    if as_json:
        write_json(files)
    elif not files:
        write(safe(f"No plugins in {Home.of_user().plugins}. Make one with: kward-host new NAME"))
    else:
        for file in files:
            show_file(file)
            if file["error"]:
                write("  " + safe(file["error"]).replace("\n", "\n    "))
    return int(any(file["error"] for file in files))


def show_file(file: dict[str, Any]) -> None:
    names = [f"{plugin['id']} {plugin['version']}" for plugin in file["plugins"] if plugin["id"]]
    write(f"{one_line(file['path'])}  {coloured(file['state'])}  {one_line(', '.join([file['language'], *names]))}")
    write_table(
        (), [(kind, ", ".join(filter(None, items)) or len(items)) for kind, items in file["registered"].items()], "  "
    )


def describe_file(file: PluginFile) -> dict[str, Any]:
    registered = defaultdict(list)
    for kind, name in map(_kind_and_name, file.records):
        registered[kind].append(name)
    return {
        "path": file.path,
        "language": file.language,
        "state": "failed" if file.error else "disabled" if file.disabled else "ok",
        "error": file.error and str(file.error),
        "plugins": [{"id": plugin.id, "version": plugin.version} for plugin in file.plugins],
        "registered": registered,
    }


def _kind_and_name(record: Record) -> tuple[str, str | None]:
    if isinstance(record, Hook):
        return "hook", record.id
    if isinstance(record, Handler):
        return record.kind, None
    return record.handler.kind, record.id if isinstance(record, Action | StatusSource) else record.name


@click.command(context_settings={"allow_interspersed_args": False})
@click.argument("name", metavar="[COMMAND]", required=False)
@click.argument("words", nargs=-1, metavar="[ARGS]...", type=click.UNPROCESSED)
@json_option
@host_options
def run(name: str | None, words: tuple[str, ...], as_json: bool) -> None:
    """Run a plugin command, or list them.

    Everything after COMMAND is the command's own, so give the options below before it.
    `kward-host run COMMAND --help` shows a command's flags.
    """
    if name is None:
        return _list("commands", as_json)
    name = name.removeprefix("/")
    if asks_for_help(words):
        command = inspect(lambda generation, _: find(generation.registry.commands, name, "command"))
        if asks_for_help(words, command):
            return show_usage(command, "kward-host run ")

    async def work(host: Host, session: Session) -> Result | None:
        typed = find(host.commands, name, "command").schema is not None
        return await session.run_command(name, shlex.join(words) if typed else " ".join(words))

    return show_result(with_host(work, stdout_is_taken=as_json), as_json)


def _takes_an_object(command: Callable[..., Any]) -> click.Command:
    pairs = click.argument("pairs", nargs=-1, metavar="[KEY=VALUE]...")
    given = click.option("--args", "given", metavar="JSON|-", help="The arguments as a JSON object, or - for stdin.")
    return click.command()(click.argument("name", required=False)(pairs(given(json_option(host_options(command))))))


@_takes_an_object
def action(name: str | None, pairs: tuple[str, ...], given: str | None, as_json: bool) -> None:
    """Run a plugin action, named PLUGIN_ID/ACTION, or list them."""
    if name is None:
        return _list("actions", as_json)

    async def work(host: Host, session: Session) -> Result:
        return await session.run_action(name, _arguments(find(host.actions, name, "action"), pairs, given))

    return show_result(with_host(work, stdout_is_taken=as_json), as_json)


@_takes_an_object
def tool(name: str | None, pairs: tuple[str, ...], given: str | None, as_json: bool) -> int:
    """Call a plugin tool through the hooks, as a model would, or list them.

    Exit status: 2 if the call is declined.
    """
    if name is None:
        _list("tools", as_json)
        return 0

    async def work(host: Host, session: Session) -> ToolResult:
        return await check_and_call_tool(session, name, _arguments(find(host.tools, name, "tool"), pairs, given))

    result = with_host(work, stdout_is_taken=as_json)
    if as_json:
        write_json({"text": result.text})
    else:
        write_foreign(result.text)
    return NOT_ALLOWED if result.status == "declined" else 0


def _arguments(target: Action | Tool, pairs: Sequence[str], given: str | None) -> dict[str, Any]:
    if given is None and pairs and pairs[0].lstrip().startswith("{"):
        given, pairs = pairs[0], pairs[1:]
    rules = target.schema["properties"]
    texts = [key for key, rule in rules.items() if isinstance(rule, dict) and rule.get("type") == "string"]
    return add_pairs(read_json(given, "--args"), pairs, texts)


def _list(what: str, as_json: bool) -> None:
    items: dict[str, Command | Action | Tool] = inspect(lambda generation, _: getattr(generation.registry, what))
    if as_json:
        write_json(
            [{"name": name, "description": each.description, "schema": each.schema} for name, each in items.items()]
        )
    elif items:
        write_table((), [(name, item.description) for name, item in items.items()])
    else:
        write(f"No plugin has {what}.")
