"""The ways in which an agent that has our hook installed would still not run it, or not to its end."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from math import ceil
from pathlib import Path
from typing import Any

from kward_host.base.config import debugging
from kward_host.base.errors import Diagnostic, HostError, Level, UsageError
from kward_host.base.repository import repository_tops
from kward_host.foreign.claude_code import UNSTATED_HOOK_SECONDS
from kward_host.foreign.known import WITH_ENTRIES, entry_files, served_by
from kward_host.foreign.protocol import ForeignAgent
from kward_host.foreign.settings import Layout, Settings, matches_all, our_entries
from kward_host.frontends.hook.client.command import MARGIN_SECONDS
from kward_host.frontends.hook.install.entries import (
    LAUNCHER,
    Entry,
    agents_seconds,
    command_of,
    event_given,
    our_seconds,
    programs_of,
    ways_to_block,
)
from kward_host.frontends.hook.install.settings_files import has_other_code, may_hold_entries, read_settings
from kward_host.handlers.runners import Handler, HandlerRunner
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.tools.tool_map import read_tool_map

# The events that a tool's own event follows.
_TOOL_EVENTS = {"before": "tool_call_before", "after": "tool_call_after", "error": "tool_call_error"}
_TOOL_KINDS = ("shell_command", "file_change", "mcp_tool")


def installation_problems(workspace: Path, timeouts: Mapping[Hook, float] | None = None) -> Iterator[Diagnostic]:
    """`timeouts` comes from `hook_timeouts`."""
    for agent in WITH_ENTRIES:
        files: dict[Path, Settings] = {}
        for path in entry_files(agent, workspace):
            try:
                files[path] = read_settings(path, agent.layout)
            except HostError as error:
                level: Level = "warning" if agent.layout.is_our_file or may_hold_entries(path) else "notice"
                yield Diagnostic(f"{agent.title}'s hooks cannot be checked: {error}", level=level)
        installed = [path for path, settings in files.items() if our_entries(settings, agent.layout)]
        if not installed:
            yield from _installed_out_of_reach(agent, workspace)
            continue
        yield Diagnostic(f"kward-host is installed for {agent.title}.", str(installed[0]), level="notice")
        for path in installed:
            yield from _Installation(agent, path, files[path]).problems(timeouts or {})
        yield from switched_off(agent, workspace)
        for served in served_by(agent):
            yield from served.objections(installed[0], workspace)


def _installed_out_of_reach(agent: ForeignAgent, workspace: Path) -> Iterator[Diagnostic]:
    """Most agents read a project's settings only if they are started in its top folder."""
    for top in repository_tops(workspace):
        path = Path(top, agent.project_settings)
        with suppress(HostError):
            if our_entries(read_settings(path, agent.layout), agent.layout):
                problem = f"{agent.title} does not read this file if it is started in {workspace}, so no hook runs."
                yield Diagnostic(f"{problem} Start it in {top}, or run: kward-host install {agent.name}", str(path))
                return


def hook_timeouts(hooks: Sequence[Hook], plugin_seconds: float) -> dict[Hook, float]:
    """The seconds that each hook may take, for those that an event waits for."""
    timeouts: dict[Hook, float] = {}
    for hook in () if debugging() else hooks:
        if hook.is_built_in:  # It keeps to a limit of its own, of about a second.
            continue
        if not isinstance(hook.runner, HandlerRunner):
            timeouts[hook] = hook.timeout_seconds or plugin_seconds
        elif hook.runner.async_hooks is None and isinstance(hook.target, Handler):
            timeouts[hook] = hook.target.seconds
    return timeouts


def switched_off(agent: ForeignAgent, workspace: Path) -> Iterator[Diagnostic]:
    """What in the agent's settings files keeps it from running our entries."""
    layouts = dict.fromkeys(agent.settings_files(workspace), agent.layout)
    files = {}
    for path, layout in (layouts | dict.fromkeys(agent.switch_files(workspace), Layout())).items():
        with suppress(HostError):  # `installation_problems` reports one that may hold our entries.
            files[path] = read_settings(path, layout)
    ours = [handler for path in layouts for *_, handler in our_entries(files.get(path, {}), agent.layout)]
    for path, settings in files.items():
        yield from (Diagnostic(problem, str(path)) for problem in agent.settings_problems(settings, ours))


def tool_map_problems(tools: Mapping[str, Any]) -> Iterator[Diagnostic]:
    """For `kward_host.tools`."""
    for mapped in read_tool_map(tools).values():
        try:
            mapped.check_target()
        except UsageError as error:
            yield Diagnostic(f"In kward_host.tools, {error} Until then its calls are denied.", level="error")


class _Installation:
    """Our entries in one settings file."""

    def __init__(self, agent: ForeignAgent, path: Path, settings: Settings) -> None:
        self._agent = agent
        self._path = str(path)
        self._ours = {event: (group, entry) for event, group, entry in our_entries(settings, agent.layout)}
        self._has_other_code = has_other_code(path, settings, agent.layout)
        self._missing_keys = [key for key in agent.layout.preamble if key not in settings]
        self._is_shared = path != agent.user_settings() and path.match(agent.project_settings)
        self._install = f"kward-host install {agent.name}{' --project' if self._is_shared else ''}"

    def problems(self, timeouts: Mapping[Hook, float]) -> Iterator[Diagnostic]:
        missing = [event for event in self._agent.events if event not in self._ours]
        faults = [f"there is no entry for {', '.join(missing)}."] if missing else []
        faults += [f'it lacks "{key}", so {self._agent.title} ignores it.' for key in self._missing_keys]
        if self._has_other_code:
            faults.append(f"its code is not what this kward-host writes, so {self._agent.title} may run no hook.")
        for event, (group, entry) in self._ours.items():
            faults += [*self._program_faults(entry), *self._entry_faults(event, group, entry)]
        yield from (Diagnostic(f"{fault} Run: {self._install}", self._path) for fault in dict.fromkeys(faults))
        commands = [command_of(self._agent, entry) for _, entry in self._ours.values()]
        if self._is_shared and any(command.lstrip("'").startswith("/") for command in commands):
            advice = f"its entries name a path on this machine, so do not commit them. Run: {self._install}"
            yield Diagnostic(advice, self._path, level="notice")
        for hook, seconds in timeouts.items():
            yield from self._slow_hook_problems(hook, seconds)

    def _program_faults(self, entry: Entry) -> Iterator[str]:
        with suppress(ValueError):
            programs = programs_of(command_of(self._agent, entry))
            if not (programs or shutil.which("kward-host") or os.access(Path.home() / LAUNCHER, os.X_OK)):
                yield "the entries do not find kward-host on this machine, so every tool is denied."
            for program, use in zip(programs, (os.X_OK, os.R_OK), strict=False):
                if not (os.path.isabs(program) and os.access(program, use)):
                    yield f"the hook's program {program} is missing, or not an absolute path."

    def _entry_faults(self, event: str, group: Mapping[str, Any], entry: Entry) -> Iterator[str]:
        agent = self._agent
        if f" hook {agent.name}" not in command_of(agent, entry):
            yield f"the {event} entry answers in another agent's words."
        if event_given(agent, entry) not in (None, event):
            yield f"the {event} entry names another event after --event."
        if agents_seconds(agent, entry) < our_seconds(agent, entry):
            yield f"the {event} entry may time out before we answer, and {agent.title} then goes ahead."
        if agent.role_of(event) != "before_tool":
            if any(ways_to_block(agent, entry)):
                yield f"the {event} entry blocks if it fails, which can break or loop a session."
        elif not all(ways_to_block(agent, entry)):
            yield f"the {event} entry lets a tool run if kward-host crashes."
        elif not matches_all(group) or any(entry.get(key) for key in ("async", "asyncRewake", "if")):
            yield f"the {event} entry does not stop every tool."

    def _slow_hook_problems(self, hook: Hook, seconds: float) -> Iterator[Diagnostic]:
        # A timeout that nobody chose says little about how long the hook takes.
        level: Level = "notice" if seconds == UNSTATED_HOOK_SECONDS else "warning"
        fix = f"Shorten the hook's timeout, or run: {self._install} --timeout {ceil(seconds) + MARGIN_SECONDS}"
        for event in self._events_behind(hook.event):
            _, entry = self._ours[event]
            budget = max(our_seconds(self._agent, entry) - MARGIN_SECONDS, 1)
            if seconds > budget:
                problem = f"hook {hook.id} may take {seconds:g}s, and all of {event}'s hooks together have {budget}s."
                yield Diagnostic(f"{problem} {fix}", self._path, level=level)

    def _events_behind(self, kward_event: str) -> Sequence[str]:
        """Those of the installed events in which the Kward event is sent."""
        kind, _, phase = kward_event.rpartition("_")
        name = _TOOL_EVENTS.get(phase, kward_event) if kind in _TOOL_KINDS else kward_event
        return [event for event, row in self._agent.events.items() if event in self._ours and name in row.kward_events]
