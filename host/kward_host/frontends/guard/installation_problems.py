"""The ways in which an agent that has our hook installed would still not run it."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from kward_host.base.errors import Diagnostic, HostError
from kward_host.foreign.known import AGENTS
from kward_host.foreign.protocol import ForeignAgent
from kward_host.foreign.settings import Settings, handlers, is_our_entry, matches_all
from kward_host.frontends.guard.hook_command import INSTALLED_TIMEOUT_SECONDS
from kward_host.frontends.guard.installing import OR_BLOCK, read_settings


def installation_problems(workspace: Path) -> Iterator[Diagnostic]:
    for agent in AGENTS.values():
        files: dict[Path, Settings] = {}
        for path in dict.fromkeys(agent.settings_files(workspace)):
            try:
                files[path] = read_settings(path)
            except HostError as error:
                yield Diagnostic(f"{agent.title}'s hooks cannot be checked: {error}", level="notice")
        installed = [
            path for path, settings in files.items() if any(is_our_entry(each) for *_, each in handlers(settings))
        ]
        if not installed:
            continue
        yield Diagnostic(f"kward-host is installed for {agent.title}.", str(installed[0]), level="notice")
        if len(installed) > 1:
            yield Diagnostic(f"it is in {installed[0]} too, so hooks may run twice. Uninstall one.", str(installed[1]))
        for path, settings in files.items():
            faults = [
                *(_in_our_entries(agent, settings) if path in installed else ()),
                *agent.settings_problems(settings),
            ]
            yield from (Diagnostic(fault, str(path)) for fault in faults)
        yield from agent.trust_problems(installed[0], workspace)


def _in_our_entries(agent: ForeignAgent, settings: Settings) -> Iterator[str]:
    again = f"Run: kward-host install {agent.name}"
    ours = {event: (group, handler) for event, group, handler in handlers(settings) if is_our_entry(handler)}
    missing = [event for event in agent.events if event not in ours]
    if missing:
        yield f"there is no entry for {', '.join(missing)}. {again}"
    for event, (group, handler) in ours.items():
        command, timeout = handler["command"], handler.get("timeout")
        with suppress(ValueError):
            program = shlex.split(command)[0]
            if not (os.path.isabs(program) and os.access(program, os.X_OK)):
                yield f"the hook's program {program} is missing, or not an absolute path. {again}"
        if f" hook {agent.name}" not in command:
            yield f"the {event} entry answers in another agent's words. {again}"
        if (
            isinstance(timeout, int | float)
            and timeout < INSTALLED_TIMEOUT_SECONDS * agent.timeout_unit
            and "--timeout" not in command
        ):
            yield f"the {event} entry may time out before we answer, and {agent.title} then goes ahead. {again}"
        if agent.role_of(event) != "before_tool":
            if handler.get("onFailure") == "block" or OR_BLOCK in command:
                yield f"the {event} entry blocks if it fails, which can break or loop a session. {again}"
        elif OR_BLOCK not in command or (agent.obeys_on_failure and handler.get("onFailure") != "block"):
            yield f"the {event} entry lets a tool run if kward-host crashes. {again}"
        elif not matches_all(group) or handler.get("async"):
            yield f"the {event} entry does not stop every tool. {again}"
