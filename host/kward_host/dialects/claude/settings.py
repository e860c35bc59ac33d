"""Hooks written for Claude Code, from the settings files and plugin folders that the user names."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kward_host.base.child import for_system
from kward_host.base.config import Document, deadline, is_positive
from kward_host.base.errors import Diagnostic, HostError, Report
from kward_host.base.files import make_private_folder
from kward_host.base.home import Home
from kward_host.base.values import to_list, to_text
from kward_host.dialects.claude.events import ENTRY_FORM, KWARD_EVENTS, entries, tool_meant
from kward_host.dialects.claude.hook import ClaudeHook, ClaudeSelector, names_in
from kward_host.dialects.fields import args_in
from kward_host.dialects.handler_factory import HandlerFactory
from kward_host.dialects.protocol import HookFile
from kward_host.dialects.trust import trusted_document
from kward_host.handlers.command import CommandHook
from kward_host.handlers.http import HttpHook
from kward_host.handlers.runners import HandlerRunner
from kward_host.pipeline.hook import Hook

OUR_OWN = re.compile(r"""kward[-_]host['"]? hook """)
_DEFAULT_SECONDS = 600


@dataclass(frozen=True)
class ClaudeSource:
    path: Path
    home: Home | None

    @property
    def is_plugin(self) -> bool:
        return self.path.is_dir()

    @property
    def file(self) -> Path:
        return self.path / "hooks" / "hooks.json" if self.is_plugin else self.path

    @property
    def project(self) -> Path | None:
        """The project whose own settings these are."""
        folder = self.path.parent
        ours = self.home and self.home.folder == folder.parent
        return folder.parent.resolve() if folder.name == ".claude" and not (ours or self.is_plugin) else None

    def claude_runs_it(self) -> bool:
        """Claude's own settings files, and the plugins that it has installed or that they enable."""
        if not self.is_plugin:
            folder = self.path.parent
            is_claudes = folder.name == ".claude" or str(folder) == os.environ.get("CLAUDE_CONFIG_DIR")
            return is_claudes and self.path.name in ("settings.json", "settings.local.json")
        claude = (self.home.folder if self.home else Path.home()) / ".claude"
        try:
            enabled = Document.read(claude / "settings.json", lambda _: None).section("enabledPlugins")
            manifest = Document.read(self.path / ".claude-plugin" / "plugin.json", lambda _: None).values
        except HostError:
            return False
        return any(
            on is True and key.partition("@")[0] == manifest.get("name", self.path.name) for key, on in enabled.items()
        )


def read_claude_hooks(
    source: ClaudeSource, into: HookFile, factory: HandlerFactory, secrets: set[str], report: Report
) -> None:
    """Raises HostError if the file is missing or cannot be parsed."""
    if not source.file.is_file():
        raise HostError(f"kward_host.claude_code names {source.path}, but {source.file} does not exist.")
    if source.project and source.home:
        document = trusted_document(source.home, source.file, report, name_the_file=True)
    else:
        document = Document.read(source.file, report)
    if document is None or document.values.get("disableAllHooks") is True:
        return
    name, twice = source.path.name if source.is_plugin else source.path.stem, source.claude_runs_it()
    for number, (event, group, entry, line) in enumerate(entries(document), 1):
        label, kward_events = f"{event} hook {number}", KWARD_EVENTS.get(event, {})
        if isinstance(entry, dict) and OUR_OWN.search(to_text(entry.get("command"))):
            continue
        if not kward_events:
            into.advice.append(
                Diagnostic(f"{label} never runs here: Kward has no such event.", document.name, line, "notice")
            )
        matcher = to_text(group.get("matcher")).strip()
        if "tool" in event.lower() and (meant := _tools_meant(matcher)):
            advice = f"{label} has the matcher {matcher}, and tool names must be exact. Did you mean {meant}?"
            report(Diagnostic(advice, document.name, line))
        if not kward_events:
            continue
        try:
            handler = _handler(entry, source, factory, secrets)
            selector = ClaudeSelector(event, matcher, twice, source.project)
            decider = ClaudeHook(event, handler)
            for kward_event in kward_events:
                into.hooks.append(
                    Hook(
                        id=f"claude:{name}:{number:03}",  # Padded, so that hooks run in the file's order.
                        event=kward_event,
                        order=100,
                        description=f"Claude Code's {event}",
                        failure_policy="deny" if entry.get("onFailure") == "block" and event != "Stop" else "warn",
                        source=document.name,
                        path=document.name,
                        line=line,
                        selector=selector,
                        runner=HandlerRunner(decider, factory.async_hooks if entry.get("async") is True else None),
                        target=handler,
                    )
                )
        except ValueError as error:
            fault = Diagnostic(f"{label} is skipped: {error}", document.name, line, "error")
            report(fault)
            for kward_event in kward_events:
                into.broken.setdefault(kward_event, []).append(fault)


def _tools_meant(matcher: str) -> str:
    return " and ".join(filter(None, (tool_meant(word, "claude-code") for word in names_in(matcher))))


def _handler(entry: Any, source: ClaudeSource, factory: HandlerFactory, secrets: set[str]) -> CommandHook | HttpHook:
    if not isinstance(entry, dict):
        raise ValueError(f"write it as {ENTRY_FORM}.")
    seconds = deadline(entry["timeout"] if is_positive(entry.get("timeout")) else _DEFAULT_SECONDS)
    if entry.get("type") == "http":
        allowed = {name: os.environ.get(name, "") for name in map(to_text, to_list(entry.get("allowedEnvVars")))}
        headers = entry.get("headers") if isinstance(entry.get("headers"), dict) else {}
        filled = {
            key: re.sub(r"\$\{?(\w+)\}?", lambda m: allowed.get(m[1], ""), to_text(text))
            for key, text in (headers or {}).items()
        }
        return factory.http_hook({**entry, "headers": filled}, seconds, secrets)
    command = entry.get("command")
    if entry.get("type") != "command":
        raise ValueError(f"its type {to_text(entry.get('type'))} is not supported. Use command or http.")
    if not isinstance(command, str) or not command.strip() or "\0" in command:
        raise ValueError("it needs a command.")
    env = {"CLAUDE_PLUGIN_ROOT": str(source.path)} if source.is_plugin else {}
    if source.is_plugin and source.home:
        data = source.home.own / "claude" / source.path.name
        env["CLAUDE_PLUGIN_DATA"] = str(data)
        make_private_folder(data)
    argv = ("/bin/sh", "-c", command) if entry.get("args") is None else (command, *args_in(entry))
    return CommandHook(tuple(map(for_system, argv)), env, seconds, factory.depth)
