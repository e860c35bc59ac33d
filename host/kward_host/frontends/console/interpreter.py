"""What a line typed in the console does."""

from __future__ import annotations

import asyncio
import concurrent.futures
from collections.abc import Awaitable, Callable, Coroutine, Mapping
from contextlib import suppress
from typing import Any

import click

from kward_host.agent.conversation import Conversation
from kward_host.agent.turn import Declined
from kward_host.base.errors import HostError, UsageError, describe_os_error
from kward_host.base.spelling import suggest
from kward_host.base.values import valid_text
from kward_host.frontends.console.replaying import ReplayAfterSaves
from kward_host.frontends.console.sessions import CONVERSATION_COMMANDS, run_conversation_command, words_of
from kward_host.frontends.console.shell import run_typed_command
from kward_host.frontends.console.tabs import TabBar
from kward_host.frontends.shared.lines import first_word
from kward_host.frontends.shared.terminal.output import complain, write, write_foreign, write_table
from kward_host.frontends.shared.terminal.running import NOT_ALLOWED, ConsoleHost
from kward_host.frontends.shared.terminal.stream import Stream
from kward_host.frontends.shared.terminal.text import safe
from kward_host.frontends.shared.terminal.turns import run_command, take_turn, typed_prompt
from kward_host.frontends.shared.terminal.usage import asks_for_help, show_usage
from kward_host.host import Host
from kward_host.session import Session

# Each built-in command's argument hint and description.
BUILT_IN = {
    **CONVERSATION_COMMANDS,
    "emit": ("EVENT [KEY=VALUE]... [--explain]", "Try an event, with a sample payload"),
    "tool": ("[NAME] [KEY=VALUE]...", "Call a plugin tool through the hooks"),
    "action": ("[ID] [KEY=VALUE]...", "Run a plugin action"),
    "hooks": ("list|events|logs|stats|doctor|trust|untrust|disable|enable", "Inspect and manage hooks"),
    "plugins": ("", "Show what each file registered"),
    "context": ("", "Show the prompt context"),
    "tab": ("open TYPE|list|close|NUMBER", "Open, close and switch plugin tabs"),
    "reload": ("", "Load plugins and config afresh"),
    "replay": ("[on|off] [--since TIME]", "Show which past calls the hooks would now decide otherwise"),
    "undo": ("[last|ID]", "List the calls whose files were kept, or bring them back"),
    "help": ("", "Show this"),
    "exit": ("", "Leave"),
    "quit": ("", "Leave"),
}
FROM_THE_CLI = ("emit", "tool", "action", "hooks", "plugins", "replay", "undo")
_OURS = "host:"  # Before a built-in command's name, it reaches that command even if a plugin has taken the name.
_NEVER_GIVEN_TO_A_TAB = ("tab", "exit", "quit")
_ALSO_IN_TABS = ("reload", "help")
_NEED_NO_RELOAD = ("reload", "exit", "quit")

# The command line's own commands that the console offers too, by name. The command line hands them in.
CliCommands = Mapping[str, click.Command]
PlayCanvas = Callable[[Session, str, str], Awaitable[None]]


class LineInterpreter:
    """Runs the lines of one console, with its conversation and tabs."""

    def __init__(self, host: Host, session: Session, cli: CliCommands, canvas: PlayCanvas | None) -> None:
        self.host = host
        self.session = session
        self.tabs = TabBar(host, session)
        self.replays = ReplayAfterSaves(session)
        self.conversation = Conversation(session)
        if self.conversation.resume_last_if_wanted():
            complain("notice", "Your last session goes on. /new begins another.")
        self.done = False
        self._cli = cli
        self._canvas = canvas

    def known(self) -> dict[str, tuple[str, str]]:
        """Each command that can be typed now, with its argument hint and description."""
        tab = self.tabs.current
        if tab:
            ours = {name: BUILT_IN[name] for name in (*_NEVER_GIVEN_TO_A_TAB, *_ALSO_IN_TABS)}
            return ours | tab.commands
        return self._in_main()

    async def run(self, line: str) -> bool:
        """Whether it succeeded. A failure has been shown."""
        try:
            return await self._run(valid_text(line).strip())
        except HostError as error:
            complain("not allowed" if isinstance(error, Declined) else "error", str(error))
        except click.ClickException as error:
            complain("error", error.format_message())
        except OSError as error:
            complain("error", describe_os_error(error))
        return False

    async def steer(self, line: str) -> bool:
        """Whether a turn that is running took the line."""
        return await self.tabs.steer(line) if self.tabs.current else await self.conversation.steer(valid_text(line))

    def _in_main(self) -> dict[str, tuple[str, str]]:
        theirs = self._of_plugins()
        return theirs | {(_OURS + name if name in theirs else name): about for name, about in BUILT_IN.items()}

    def built_in(self, name: str) -> str | None:
        """The built-in command that `/name` runs, if it runs one."""
        plain = name.removeprefix(_OURS)
        is_taken = name in self._of_plugins() and not self.tabs.current
        return plain if plain in BUILT_IN and not is_taken else None

    def _of_plugins(self) -> dict[str, tuple[str, str]]:
        registry = self.host.generation.registry
        canvases = {name: each.options for name, each in registry.extensions["interactive_command"].items()}
        return {
            **{name: (each.argument_hint, each.description) for name, each in registry.commands.items()},
            **{name: (options["argument_hint"], options["description"]) for name, options in canvases.items()},
        }

    async def _run(self, line: str) -> bool:
        first, rest = first_word(line)
        name = first[1:] if first.startswith("/") else None
        if (name or "").removeprefix(_OURS) not in _NEED_NO_RELOAD:
            await self.host.catch_up()  # So that the line meets what was saved a moment ago.
        built_in = self.built_in(name) if name else None
        if self.tabs.current and line and built_in not in _NEVER_GIVEN_TO_A_TAB:
            if name and await self.tabs.command(line):
                return True
            if not built_in and name not in self._of_plugins():
                await self.tabs.submit(line)
                return True
            if built_in not in _ALSO_IN_TABS:
                raise UsageError(f"/{name} is not available in a tab. Go back with /tab 1.")
        if built_in:
            return await self._built_in_command(built_in, rest)
        if name is not None:
            await self._plugin_command(name, rest)
            return True
        if line.startswith("!"):
            return await run_typed_command(self.session, line[1:].strip())
        if line:
            await take_turn(self.conversation, typed_prompt(line, self.session.workspace), Stream("Assistant"))
        return True

    async def _built_in_command(self, name: str, rest: str) -> bool:
        if name == "replay" and rest.strip() in ("on", "off"):
            self.replays.switch(on=rest.strip() == "on")
            return True
        if name in self._cli:
            words = words_of(rest)
            if name == "hooks" and not words:
                words = ["list"]
            if name == "emit":
                words = ["--sample", *words]
            status = await self._through_the_cli([name, *words])
            # For these two, a denial is an answer, and not a failure of the command.
            return status == 0 or (name in ("emit", "replay") and status == NOT_ALLOWED)
        if name == "tab":
            await self.tabs.manage(words_of(rest))
        elif name in CONVERSATION_COMMANDS:
            await run_conversation_command(self.conversation, name, rest)
        elif name == "reload":
            write(safe(f"Reloaded: {await self.host.reload()}."))
            await self.tabs.follow_reload()
            await self.replays.follow_reload()
        elif name == "context":
            write_foreign(await self.session.prompt_context() or "No plugin adds prompt context.")
        elif name == "help":
            self._help()
        elif name in ("exit", "quit"):
            self.done = True
        return True

    async def _plugin_command(self, name: str, rest: str) -> None:
        if name not in self._of_plugins():
            nearest = suggest(f"/{name}", (f"/{each}" for each in self._in_main()))
            help_name = "help" if self.built_in("help") else f"{_OURS}help"
            raise UsageError(f"Unknown command /{name}.{nearest or f' See /{help_name}.'}")
        command = self.host.commands.get(name)
        if command is None:
            if self._canvas is None:
                raise UsageError(f"/{name} draws on a canvas, so it needs a terminal.")
            await self._canvas(self.session, name, rest)
        elif command.schema and asks_for_help(rest.split(), command):
            show_usage(command, "/")
        else:
            await run_command(self.conversation, command, rest, Stream("Assistant"))

    def _help(self) -> None:
        rows = [(f"/{name} {hint}"[:44], text) for name, (hint, text) in self.known().items() if name != "quit"]
        others = [("!COMMAND", "Run a shell command through the hooks"), ("TEXT", "Ask the model")]
        write_table((), rows if self.tabs.current else rows + others)

    async def _through_the_cli(self, words: list[str]) -> int:
        """Click blocks, so it runs in a thread, and hands its work back to this loop."""
        loop = asyncio.get_running_loop()
        running: list[concurrent.futures.Future[Any]] = []

        def wait_for(work: Coroutine[Any, Any, Any]) -> Any:
            running.append(asyncio.run_coroutine_threadsafe(work, loop))
            return running[-1].result()

        def invoke() -> int:
            command, live = self._cli[words[0]], ConsoleHost(self.host, self.session, wait_for)
            try:
                with (
                    suppress(concurrent.futures.CancelledError),
                    command.make_context(f"/{words[0]}", words[1:], obj=live) as context,
                ):
                    return int(command.invoke(context) or 0)
            except click.exceptions.Exit as end:
                return end.exit_code
            return 1

        try:
            return await asyncio.to_thread(invoke)
        finally:
            for work in running:
                work.cancel()
