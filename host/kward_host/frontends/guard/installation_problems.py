"""The ways in which an agent that has our hook installed would still not run it."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from kward_host.base.errors import Diagnostic, HostError
from kward_host.foreign.clients import CLIENTS, Client
from kward_host.frontends.guard.hook_command import INSTALLED_TIMEOUT_SECONDS
from kward_host.frontends.guard.installing import (
    OR_BLOCK,
    Settings,
    handlers,
    is_ours,
    matches_all,
    read_settings,
    settings_file,
)

_CODEX_SECONDS = 15


def installation_problems(workspace: Path) -> Iterator[Diagnostic]:
    for client in CLIENTS.values():
        paths = [settings_file(client, None), settings_file(client, workspace)]
        paths += [workspace / ".claude/settings.local.json"] * (client.name == "claude-code")
        files: dict[Path, Settings] = {}
        for path in dict.fromkeys(paths):
            try:
                files[path] = read_settings(path)
            except HostError as error:
                yield Diagnostic(f"{client.title}'s hooks cannot be checked: {error}", level="notice")
        installed = [path for path, settings in files.items() if any(is_ours(each) for *_, each in handlers(settings))]
        if not installed:
            continue
        yield Diagnostic(f"kward-host is installed for {client.title}.", str(installed[0]), level="notice")
        if len(installed) > 1:
            yield Diagnostic(f"it is in {installed[0]} too, so hooks may run twice. Uninstall one.", str(installed[1]))
        for path, settings in files.items():
            faults = [
                *(_in_our_entries(client, settings) if path in installed else ()),
                *_around_them(client, settings),
            ]
            yield from (Diagnostic(fault, str(path)) for fault in faults)
        if client.name == "codex":
            yield from _codex_trust(installed[0], workspace)


def _in_our_entries(client: Client, settings: Settings) -> Iterator[str]:
    again = f"Run: kward-host install {client.name}"
    ours = {event: (group, handler) for event, group, handler in handlers(settings) if is_ours(handler)}
    missing = [event for event in client.events if event not in ours]
    if missing:
        yield f"there is no entry for {', '.join(missing)}. {again}"
    for event, (group, handler) in ours.items():
        command, timeout = handler["command"], handler.get("timeout")
        with suppress(ValueError):
            program = shlex.split(command)[0]
            if not (os.path.isabs(program) and os.access(program, os.X_OK)):
                yield f"the hook's program {program} is missing, or not an absolute path. {again}"
        if f" hook {client.name}" not in command:
            yield f"the {event} entry answers in another client's words. {again}"
        if (
            isinstance(timeout, int | float)
            and timeout < INSTALLED_TIMEOUT_SECONDS * client.timeout_unit
            and "--timeout" not in command
        ):
            yield f"the {event} entry may time out before we answer, and {client.title} then goes ahead. {again}"
        if client.events.get(event) != "before_tool":
            if handler.get("onFailure") == "block" or OR_BLOCK in command:
                yield f"the {event} entry blocks if it fails, which can break or loop a session. {again}"
        elif OR_BLOCK not in command or (client.name != "gemini" and handler.get("onFailure") != "block"):
            yield f"the {event} entry lets a tool run if kward-host crashes. {again}"
        elif not matches_all(group) or handler.get("async"):
            yield f"the {event} entry does not stop every tool. {again}"


def _around_them(client: Client, settings: Settings) -> Iterator[str]:
    switches = settings.get("hooksConfig")
    if settings.get("disableAllHooks") is True or (isinstance(switches, dict) and switches.get("enabled") is False):
        yield f"this file switches off all of {client.title}'s hooks, ours too."
    if client.name == "codex" and any(handler.get("type") == "http" for *_, handler in handlers(settings)):
        yield "an http hook makes Codex ignore this whole file. Remove that hook."


def _codex_trust(path: Path, workspace: Path) -> Iterator[Diagnostic]:
    fix = "Codex skips such a hook in silence. Trust it under /hooks in Codex."
    try:
        listed = [hook for entry in _ask_codex(workspace)["data"] for hook in entry["hooks"] if is_ours(hook)]
    except (OSError, ValueError, LookupError, TypeError):
        yield Diagnostic(f"Codex could not be asked whether it trusts the hook. {fix}", str(path), level="notice")
        return
    if not listed or any(hook.get("trustStatus") not in ("trusted", "managed") for hook in listed):
        yield Diagnostic(f"Codex does not trust the hook. {fix}", str(path))


def _ask_codex(workspace: Path) -> Any:
    requests = [
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "kward-host", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(workspace)]}},
    ]
    argv, pipe = ["codex", "app-server"], subprocess.PIPE
    with subprocess.Popen(
        argv, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True, process_group=0
    ) as codex:
        assert codex.stdin and codex.stdout

        def end() -> None:
            with suppress(OSError):
                os.killpg(codex.pid, 9)

        timer = threading.Timer(_CODEX_SECONDS, end)
        timer.start()
        try:
            print(*map(json.dumps, requests), sep="\n", file=codex.stdin, flush=True)
            return next((reply["result"] for reply in map(json.loads, codex.stdout) if reply.get("id") == 2), None)
        finally:
            timer.cancel()
            end()
