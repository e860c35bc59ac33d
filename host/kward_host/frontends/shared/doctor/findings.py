"""What `doctor` looks for beyond the checks that every load makes."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from kward_host.base.errors import Diagnostic
from kward_host.base.spelling import nearest, suggest
from kward_host.base.values import to_list, to_text
from kward_host.foreign.known import AGENTS
from kward_host.generations.generation import Generation
from kward_host.handlers.command import CommandHook
from kward_host.handlers.mcp import McpHook
from kward_host.handlers.model import ModelHook
from kward_host.pipeline.catalog import BUILT_IN_TOOLS, Catalog
from kward_host.pipeline.hook import Hook
from kward_host.pipeline.ignored_decisions import why_it_cannot_stop
from kward_host.pipeline.table import HookTable
from kward_host.plugins.registry import Registry
from kward_host.session import Session

_FRONTENDS = ("cli", "console", "rpc", "transport", "mcp", "git")
# By a selector's key and the kind of event.
_ONLY_VALUES = {
    ("tool", "shell_command"): ("run_shell_command",),
    ("tool", "file_change"): ("write_file", "edit_file"),
    ("operation", "file_change"): ("write", "edit", "delete"),
}


def find_problems(session: Session) -> tuple[Sequence[Hook], list[Diagnostic]]:
    """The workspace's hooks, and the findings."""
    generation, workspace = session.generation, session.workspace
    entries, faults = generation.read_workspace(workspace)
    table = generation.table_with(entries, faults)
    hooks = table.hooks
    findings = [*generation.entries.advice, *generation.turn_entries.advice, *entries.advice]
    for hook in hooks:
        findings += _about_hook(hook, generation.registry.catalog, workspace)
        findings += _values_that_never_come(hook, generation)
    findings += _blind_spots(hooks)
    for file in generation.registry.files:
        if not (file.records or file.error or file.disabled):
            findings.append(Diagnostic("registers nothing.", file.path, level="notice"))
    findings += _misspelt_ids(generation.registry)
    findings += _observed(generation.settings.observe, table)
    findings += _storage_server(generation)
    if os.environ.get("KWARD_CONFIG_PATH") and (config := session.config_file) and not config.exists():
        findings.append(Diagnostic("KWARD_CONFIG_PATH names this file, which does not exist.", str(config)))
    home = generation.environment.home
    if home and not _can_write_in(home.logs):
        findings.append(Diagnostic("the audit log cannot be written here.", str(home.logs), level="notice"))
    return hooks, findings


def _storage_server(generation: Generation) -> Iterator[Diagnostic]:
    server = generation.environment.stores.server
    if server is None:
        return
    if fault := server.fault():
        advice = "Start it, or correct kward_host.storage. Until then, each hook that uses storage fails by its policy."
        yield Diagnostic(f"{fault} {advice}", level="error")
        return
    yield from (Diagnostic(clash, level="error") for clash in generation.environment.stores.clashes())
    for way in server.ways_to_forget():
        yield Diagnostic(f"The storage server {server.name} {way}", level="notice")


def _observed(names: Sequence[str], table: HookTable) -> Iterator[Diagnostic]:
    """A default id among the names stays with its hook, which may have another number by now."""
    ids = {hook.id for hook in table.hooks}
    observed = dict.fromkeys(hook.id for hook in table.hooks if hook in table.observed)
    states = [f"{name} is only observed: it runs, and decides nothing." for name in observed]
    if len(observed) < len(set(names)):
        states += [f"{name} is no hook.{suggest(name, ids - {name})}" for name in names if name not in observed]
    return (Diagnostic(f"kward_host.observe: {state}", level="notice") for state in states)


def _values_that_never_come(hook: Hook, generation: Generation) -> Iterator[Diagnostic]:
    """Any program may have a tool or a frontend of its own, so only a near miss of a known name is taken for a slip."""
    tools = {*BUILT_IN_TOOLS, *generation.registry.tools, *generation.settings.tools}
    tools |= {name for agent in AGENTS.values() for name in (*agent.readers, *agent.other_tools)}
    for key, wanted in hook.match.items():
        is_tool = key in ("tool", "tool_name")
        only = _ONLY_VALUES.get(("tool" if is_tool else key, hook.event.rpartition("_")[0]))
        known = tools if is_tool else {*_FRONTENDS, *AGENTS} if key == "frontend" else set()
        values = [value for value in map(to_text, to_list(wanted)) if value.replace("-", "_").isidentifier()]
        for value in values:
            if is_tool and generation.registry.catalog.from_other_tool(value):
                continue  # Every load reports it.
            if only and len(values) == len(set(values) - set(only)):
                problem = f"but {hook.event} has only: {', '.join(only)}."
            elif value not in known and (meant := nearest(value, only or known)) and meant != value:
                problem = f"which is not known. Did you mean {meant}?"
            else:
                continue
            yield Diagnostic(f"hook {hook.id} matches on the {key} {value}, {problem}", hook.path, hook.line)


def _misspelt_ids(registry: Registry) -> Iterator[Diagnostic]:
    """Config that nothing reads, beside a plugin or transport with nearly that id and no config."""
    config = registry.environment.config
    loaded = {
        "plugins": {plugin.id for plugin in registry.plugins if plugin.id},
        "transports": {each.options["id"] for each in registry.extensions["transport"].values()},
    }
    for section, ids in loaded.items():
        given = config.values.get(section)
        configured = set(given) if isinstance(given, dict) else set()
        for name in sorted(configured - ids):
            meant = nearest(name, ids - configured, cutoff=0.9)  # Ids often share a long start.
            if meant:
                message = f"{section}.{name} is not read, since nothing has that id. Did you mean {meant}?"
                yield config.fault(message, section, name, level="notice")


def _about_hook(hook: Hook, catalog: Catalog, workspace: Path) -> Iterator[Diagnostic]:
    target = hook.target
    if isinstance(target, CommandHook | McpHook | ModelHook) and (obstacle := target.why_unusable(str(workspace), {})):
        yield Diagnostic(f"hook {hook.id} cannot start: {obstacle}", hook.path, hook.line, "error")
    event = catalog.known.get(hook.event)
    if event is None and not catalog.meant(hook.event):
        message = f"hook {hook.id} waits for the unknown event {hook.event}, so it runs only if a program emits that."
        yield Diagnostic(message, hook.path, hook.line, "warning" if hook.is_guard else "notice")
    if event and (cannot_stop := why_it_cannot_stop(hook.failure_policy, event)):
        message = f"hook {hook.id}: its failure policy, {hook.failure_policy}, stops nothing, because {cannot_stop}"
        yield Diagnostic(message, hook.path, hook.line, "notice")


def _blind_spots(hooks: Sequence[Hook]) -> Iterator[Diagnostic]:
    judges = [hook for hook in hooks if isinstance(hook.target, ModelHook)]
    agents = [hook for hook in judges if hook.target.consult]
    for hook in judges:
        if hook.event == "tool_call_before" and (other := next((each for each in agents if each is not hook), None)):
            message = (
                f"hook {hook.id} asks a model, so it does not judge what the agent of {other.id} reads. "
                "To keep a file from that agent, use another kind of hook or a permission rule."
            )
            yield Diagnostic(message, hook.path, hook.line, "notice")


def _can_write_in(folder: Path) -> bool:
    existing = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    return existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)
