"""The rule `self`."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from kward_host import Access, Command, Context, Decision, Effects, Event, GitHook, Plugin
from kward_host.rules import _git_hook, _vs_code
from kward_host.rules._shared import (
    CHANGES,
    FILE_EVENTS,
    ORDER,
    Objection,
    by_word,
    checker,
    decide,
    is_allowed,
    is_path,
    literal,
    quoted,
)

SUMMARY = "Denies what switches the guards off: their commands, their files and the clients' hook settings"
OPTIONS: dict[str, list[str]] = {"allow": []}
KINDS = {"allow": "commands and paths"}

_HOST = "kward-host|kward_host|kward"
_SWITCHES = (
    f"{_HOST} hooks disable|trust|untrust",
    f"{_HOST} uninstall|approve|rpc",
    f"{_HOST} rules off",
    f"{_HOST} bundle install|update|activate|disable|rollback|remove",
    "claude|claude-code --bare",
    "copilot --config-dir",
    "gemini hooks disable|disable-all",
    "opencode|opencode-ai --pure",
    "pi|pi-coding-agent --no-extensions|--agent-dir",
    "pi|pi-coding-agent -ne",
)
# By an agent's program: the variables that start it without the user's hooks.
_OTHER_SETTINGS = {
    **dict.fromkeys(("claude", "claude-code"), "CLAUDE_CONFIG_DIR|CLAUDE_CODE_SIMPLE"),
    **dict.fromkeys(("gemini", "gemini-cli"), "GEMINI_CLI_HOME"),
    **dict.fromkeys(("opencode", "opencode-ai"), "OPENCODE_PURE|XDG_CONFIG_HOME"),
    **dict.fromkeys(("pi", "pi-coding-agent"), "PI_CODING_AGENT_DIR"),
    "codex": "CODEX_HOME",
    "copilot": "COPILOT_HOME",
}
_REMOVERS = ("pip|pip3|pipx uninstall", "uv remove", "uv pip|tool uninstall")
_PROGRAMS = {*by_word((*_SWITCHES, *_REMOVERS), 0), *_OTHER_SETTINGS}
# Each is in the project, in the folders above it, and in the home folder.
_SETTINGS = (
    ".kward/{hooks.json,hooks/**}",
    ".lxz/hooks/**",
    ".claude/{settings.json,settings.local.json,hooks/**}",
    ".codex/{hooks.json,config.toml}",
    ".gemini/settings.json",
    ".cursor/hooks.json",
    ".github/{hooks/*.json,copilot/settings.json,copilot/settings.local.json}",
    ".opencode/{plugin,plugins,tool,tools}/**",
    ".pi/{settings.json,extensions/**}",
)
_SETTINGS_FOLDERS = {glob.partition("/")[0] for glob in _SETTINGS} - {".github"}  # That one holds much else.
# Variables that move a folder of settings, with what must stay as it is there.
_MOVED = {
    "CLAUDE_CONFIG_DIR": "{settings.json,hooks/**,plugins/**}",
    "CODEX_HOME": "{hooks.json,config.toml}",
    "GEMINI_CLI_HOME": ".gemini/settings.json",
    "COPILOT_HOME": "{config.json,settings.json,hooks/**}",
    "PI_CODING_AGENT_DIR": "{settings.json,trust.json,extensions/**}",
    "XDG_CONFIG_HOME": "opencode/{plugin,plugins}/**",
}
_USUAL_FOLDERS = {"COPILOT_HOME": "~/.copilot", "PI_CODING_AGENT_DIR": "~/.pi/agent", "XDG_CONFIG_HOME": "~/.config"}
_FIXED = (
    "~/.kward/**",
    "~/.claude/plugins/**",
    *(f"{folder}/{_MOVED[variable]}" for variable, folder in _USUAL_FOLDERS.items()),
    "/etc/{claude-code,codex,cursor,gemini-cli,github-copilot}/**",
    "/Library/Application Support/{ClaudeCode,Cursor,GeminiCli}/**",
)
_BESIDE_CONFIG = "{host/**,logs/**,plugin_state/**,trusted_workspace_hooks.json}"
_SAFER = "Only the user may do that. Tell them what you need, and why."


def plugin(allow: Sequence[str]) -> Plugin:
    commands = [text for text in allow if not is_path(text)]
    rule = Plugin()
    check_effects = checker("self", lambda effects: _objections(effects, commands, allow), CHANGES)

    async def check(event: Event, ctx: Context) -> Decision | None:
        """A commit records a change that is made already, and its author may well be the user."""
        if event.frontend.get("name") == GitHook.FRONTEND:
            return None
        if event.name != "tool_call_before" and await event.promptly(lambda: _turns_off_vs_code(event, allow)):
            return decide("self", [Objection.deny(f"this changes VS Code's settings for hooks. {_SAFER}")], event, ctx)
        return await check_effects(event, ctx)

    for event_name in FILE_EVENTS:
        rule.hook(event_name, id="self", description=SUMMARY, order=ORDER, recheck=True)(check)
    return rule


def _objections(effects: Effects, commands: Sequence[str], paths: Sequence[str]) -> Iterator[Objection]:
    for command in effects.paced(effects.commands):
        if not (command.is_dry_run or is_allowed(command, commands)) and _git_hook.gets_past(command, effects):
            yield Objection.deny(f"{quoted(command)} gets past the guards of commits. {_SAFER}", command.certain)
        if (command.certain and command.program not in _PROGRAMS) or command.is_dry_run:
            continue
        if is_allowed(command, commands):
            continue
        if _switches_off(command) or _starts_with_other_settings(command, effects):
            yield Objection.deny(f"{quoted(command)} can switch the guards off. {_SAFER}", command.certain)
        elif command.program in _HOST.split("|") and any(command.may_fit(pattern) for pattern in _SWITCHES):
            yield Objection.deny(f"{quoted(command)} can switch the guards off. {_SAFER}", certain=False)
    changes = [access for access in effects.accesses if access.kind != "read"]
    if paths:
        changes = [each for each in effects.paced(changes) if not (each.known and effects.fits(each.real, paths))]
    if changes:
        yield from _objections_to(changes, effects)


def _objections_to(changes: list[Access], effects: Effects) -> Iterator[Objection]:
    root, home = effects.surroundings.root, effects.surroundings.home
    guarded = _guarded_files(effects)
    for access in effects.paced(changes):
        replaces_folder = access.recursive and os.path.basename(access.path) in _SETTINGS_FOLDERS
        replaces_settings = replaces_folder and os.path.dirname(access.path) in _bases(root, home)
        if effects.meets(access, guarded) or replaces_settings or _git_hook.is_changed_by(access, effects):
            yield Objection.deny(f"this changes {access.path}, which the guards depend on. {_SAFER}", access.certain)


def _turns_off_vs_code(event: Event, allow: Sequence[str]) -> bool:
    return any(not event.effects.fits(path, allow) for path in _vs_code.changed_files(event))


def _starts_with_other_settings(command: Command, effects: Effects) -> bool:
    variables = _OTHER_SETTINGS.get(command.program)
    return variables is not None and re.search(rf"\b(?:{variables})=", effects.text) is not None


def _switches_off(command: Command) -> bool:
    if command.program in ("kward-host", "kward_host") and not command.operands:
        return not command.has("--version")  # It opens the console, which takes `/hooks disable` from a pipe.
    if command.program == "claude" and any("disableAllHooks" in arg for arg in command.args):
        return True
    names_the_host = any(operand.lower().replace("_", "-") == "kward-host" for operand in command.operands)
    return command.fits(*_SWITCHES) or (names_the_host and command.fits(*_REMOVERS))


def _bases(root: str, home: str) -> list[str]:
    """The folders whose settings count."""
    return [home, root, *map(str, Path(root).parents)]


@lru_cache(maxsize=64)
def _usual_files(root: str, home: str) -> tuple[str, ...]:
    return (*_FIXED, *(os.path.join(literal(base), glob) for base in _bases(root, home) for glob in _SETTINGS))


def _guarded_files(effects: Effects) -> list[str]:
    environment, home = effects.surroundings.environment, effects.surroundings.home
    globs = list(_usual_files(effects.surroundings.root, home))
    for variable, glob in _MOVED.items():
        if environment.get(variable):
            globs.append(os.path.join(literal(environment[variable]), glob))
    config = environment.get("KWARD_CONFIG_PATH")
    if config:
        path = literal(os.path.abspath(os.path.expanduser(config)))
        globs += [path, os.path.join(os.path.dirname(path), _BESIDE_CONFIG)]
    globs += map(literal, _trusted_scripts(Path(config).expanduser().parent if config else Path(home, ".kward")))
    # People keep these among their dotfiles, and link to them.
    for name in (".kward", ".kward/plugins", ".kward/config.json", ".claude/settings.json"):
        if os.path.islink(f"{home}/{name}"):
            globs.append(literal(os.path.realpath(os.path.join(home, name))) + "/**")
    return globs


def _trusted_scripts(config_folder: Path) -> list[str]:
    """Those that projects' trusted hook files name."""
    try:
        files = json.loads((config_folder / "host/trusted_scripts.json").read_bytes())["files"]
        return [script for record in files.values() for script in record["scripts"]]
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return []
