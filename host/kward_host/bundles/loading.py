"""Build the hooks of the active bundles, and list their plugins."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from kward_host.backends.mcp import McpServer
from kward_host.base.config import deadline
from kward_host.base.errors import Diagnostic, HostError
from kward_host.base.home import Home
from kward_host.base.secrets.variables import secrets_in
from kward_host.bundles.checkouts import checkout_at
from kward_host.bundles.contents import Contents
from kward_host.bundles.hook import MODEL_ANSWERS, KairoHook
from kward_host.bundles.revision import Revision
from kward_host.bundles.store import Entry, read_entries
from kward_host.bundles.variables import filled
from kward_host.dialects.fields import args_in, env_in, headers_in
from kward_host.dialects.handler_factory import HandlerFactory
from kward_host.dialects.kairo.events import EVENTS
from kward_host.dialects.kairo.manifest import HOOKS, Action
from kward_host.dialects.kward.config_mistakes import permission_slips
from kward_host.dialects.kward.entries import read_hooks
from kward_host.dialects.pinned import PinnedPlugin, checked
from kward_host.dialects.protocol import HookFile, Reading
from kward_host.dialects.replies import ReplyNotes
from kward_host.handlers.runners import Handler, HandlerRunner
from kward_host.pipeline.hook import Hook

_FAIL_CLOSED = ("tool_call_before", "turn_start", "session_compact_before", "turn_end")
_NO_BYTECODE = {"PYTHONDONTWRITEBYTECODE": "1"}  # It would be a change to the bundle.


def read_bundles(home: Home, reading: Reading, into: HookFile) -> None:
    """It reads every active file. Raises HostError if it cannot be known what was activated."""
    for name, entry in read_entries(home).items():
        if entry.active != entry.installed and entry.installed not in entry.reviewed:
            waits = f"The bundle {name} has a revision that does not run yet. See: kward-host bundle review {name}"
            into.advice.append(Diagnostic(waits, level="notice"))
        active = reading.on_trial.get(name, entry.active)
        if active is None:
            continue
        checkout, folders = _checkout_among(reading.plugin_dirs, home, name, entry)
        if checkout:
            into.plugin_dirs += folders
            reading.report(Diagnostic(f"{checkout.folder} stands in for the bundle {name}.", level="notice"))
        _read(checkout or Revision(home, name, active), reading, into)


def _checkout_among(folders: Sequence[Path], home: Home, name: str, entry: Entry) -> tuple[Contents | None, list[Path]]:
    """The first checkout of the bundle, and the folders that name it."""
    found = {folder: checkout for folder in folders if (checkout := checkout_at(folder, home, name, entry))}
    first = next(iter(found.values()), None)
    return first, [folder for folder, each in found.items() if first and each.folder == first.folder]


def _read(contents: Contents, reading: Reading, into: HookFile) -> None:
    name, config, fault = contents.name, contents.config, contents.fault()
    if fault and contents.plugins:  # Only running that code could tell which hooks it has.
        raise HostError(f"The plugins of the bundle {name} cannot be loaded: {fault}")
    if fault:
        reading.report(Diagnostic(f"every hook of {name} fails: {fault}", str(contents.folder / HOOKS), level="error"))
    into.plugins += [
        PinnedPlugin(contents.folder / file, f"bundle {name}: {file}", contents.fault, config.defaults)
        for file in contents.plugins
    ]
    entries = HookFile()
    read_hooks(contents.config_hooks, reading, entries)
    into.hooks += [checked(replace(hook, source=config.document.name), contents.fault) for hook in entries.hooks]
    into.hooks += _Builder(contents, reading.factory, reading.secrets).hooks()
    into.configs.append(config.document)
    into.advice += [*contents.notes, *entries.advice, *permission_slips(config.document, reading.factory.catalog)]


@dataclass(frozen=True)
class _Builder:
    """Makes one revision's hooks, and for each run the handler, whose paths depend on the workspace."""

    revision: Contents
    factory: HandlerFactory
    secrets: set[str]

    def hooks(self) -> list[Hook]:
        actions, path, hooks = self.revision.bundle.actions, str(self.revision.folder / HOOKS), []
        digits = max(3, len(str(len(actions))))  # Ids are padded, so that hooks run in the file's order.
        for number, action in enumerate(actions, 1):
            if action.event not in EVENTS:
                continue
            hook_id = f"kairo:{self.revision.name}:{number:0{digits}}"
            notes = ReplyNotes(hook_id, path, action.line)
            decider = KairoHook(action.event, self.revision, partial(self._handler, action), notes)
            target = None
            with suppress(ValueError):  # It fails when it runs.
                target = self._handler(action, ".")
            hooks += [
                Hook(
                    id=hook_id,
                    event=event,
                    order=100,
                    description=f"Kairo Code's {action.event} {action.matcher.source}".strip(),
                    failure_policy="deny" if event in _FAIL_CLOSED else "warn",
                    source=path,
                    path=path,
                    line=action.line,
                    selector=action.matcher,
                    runner=HandlerRunner(decider),
                    target=target,
                )
                for event in EVENTS[action.event].kward_events
            ]
        return hooks

    def _handler(self, action: Action, project: str) -> Handler:
        fields, seconds, fill = action.fields, deadline(action.seconds), partial(self._fill, project)
        if action.kind in ("prompt", "agent"):
            return self.factory.model_hook(action.kind, fields, seconds, MODEL_ANSWERS)
        if action.kind == "mcp_tool":
            own = self.revision.bundle.servers.get(fields["server"])
            return self.factory.mcp_hook(fields, seconds, (lambda: self._servers(own, project)) if own else None)
        if action.kind == "http":
            headers = {name: fill(value) for name, value in headers_in(fields).items()}
            return self.factory.http_hook({"url": fill(fields["url"]), "headers": headers}, seconds, self.secrets)
        if action.kind != "command":
            raise ValueError(f"There is no adapter for the type {action.kind}.")
        words, shell = (fields["command"], *args_in(fields)), fields.get("shell")
        argv = (shell, "-c", fill(" ".join(words), for_shell=True)) if shell else map(fill, words)
        env = self._env(env_in(fields), project)
        self.secrets.update(secrets_in(env))
        return self.factory.command_hook(argv, env, seconds)

    def _servers(self, own: McpServer, project: str) -> Mapping[str, McpServer]:
        argv = tuple(self._fill(project, word) for word in own.argv)
        return {own.name: replace(own, argv=argv, env=tuple(self._env(dict(own.env), project).items()))}

    def _env(self, env: Mapping[str, str], project: str) -> dict[str, str]:
        return _NO_BYTECODE | {name: self._fill(project, value) for name, value in env.items()}

    def _fill(self, project: str, text: str, for_shell: bool = False) -> str:
        return filled(text, root=self.revision.folder, data=self.revision.data, project=project, for_shell=for_shell)
