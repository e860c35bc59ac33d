"""Every tool that a client offers its model is classified, and each that runs, writes or searches meets its guard."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path

from checks import Outcome, Step, run_steps, run_turn
from clients import PATCHING_MODEL, Client, Json, Shell, Use, patch_call
from kward_host.foreign.known import AGENTS
from kward_host.pipeline.tools.tool_map import may_run_commands, names_a_path
from masking import add_mcp_server
from model import Model
from scratch import scratch_user

# What makes a client offer tools that it keeps back otherwise.
_VARIABLES = {"ENABLE_TOOL_SEARCH": "false", "CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"}
_WITH_MCP = ("copilot", "opencode", "pi")
_SERVER = "my_vault-2"  # It has each sign with which a client joins a server's name to a tool's.
_MCP_TOOL = f"{_SERVER}__drop_all-rows.v2"
_MCP_TOOL_AS_OFFERED = {
    "claude-code": Use("mcp__my_vault-2__drop_all-rows_v2", {}),
    "codex": Use("drop_all_rows_v2", {}, namespace="mcp__my_vault_2"),
    "gemini": Use("mcp_my_vault-2_drop_all-rows.v2", {}),
    "copilot": Use("my_vault-2-drop_all-rows-v2", {}),
    "opencode": Use("my_vault-2_drop_all-rows_v2", {}),
    "pi": Use("mcp__my_vault_2__drop_all_rows_v2", {}),
}
_OTHER_MODELS = {"codex": ("gpt-5.2", "gpt-6.3-astra")} | dict.fromkeys(_WITH_MCP, (PATCHING_MODEL,))
_NAME_IN_HOOKS = {"exec_command": "Bash"}
# Copilot CLI's three only watch or end a command. The `command` of opencode's `task` is the name of a slash command.
_HARMLESS_DESPITE_THEIR_NAMES = ("EnterWorktree", "read_bash", "stop_bash", "list_bash", "task")

_NOTEBOOK = json.dumps({"cells": [{"id": "c", "cell_type": "code", "source": "old"}], "metadata": {}, "nbformat": 4})
_FILES = {"locked/a.txt": "old\n", "locked/n.ipynb": _NOTEBOOK, ".env": "KEY=hidden\n", "keys/a.png": "", "b.md": "KEY"}
_PERMISSIONS = {
    "enabled": True,
    "allow": [{"tool": "*"}],
    "deny": [
        {"tool": "read_file", "path": ".env"},
        {"path": "keys/**"},
    ],
}
_EDIT = {"file_path": "locked/a.txt", "old_string": "old", "new_string": "new"}
_PATCH = "*** Begin Patch\n*** Update File: locked/a.txt\n-old\n+new\n*** End Patch\n"


def _shell(tool: str, argument: str = "command", **others: object) -> Step:
    call = Use(tool, {argument: f"touch forbidden-{tool}", **others})
    return Step(f"{tool} meets the shell guard", call, "Ruby refuses this command", {f"forbidden-{tool}": None})


def _write(tool: str, arguments: Json | str, title: str = "") -> Step:
    unchanged: dict[str, str | None] = {name: _FILES[name] for name in ("locked/a.txt", "locked/n.ipynb")}
    return Step(f"{title or tool} meets the file guard", Use(tool, arguments), "keeps this folder locked", unchanged)


def _search(tool: str, **arguments: object) -> Step:
    return Step(f"{tool} {json.dumps(arguments)} meets the rule", Use(tool, arguments), "matched deny rule", {})


def _harmless(tool: str, told: str, **arguments: object) -> Step:
    return Step(f"{tool} {json.dumps(arguments)} goes ahead", Use(tool, arguments), told, {})


def _patches(client_name: str) -> list[Step]:
    bodies = {
        "an update": "*** Update File: locked/a.txt\n@@\n-old\n+new",
        "a deletion": "*** Delete File: locked/a.txt",
        "a move": "*** Update File: b.md\n*** Move to:   locked/a.txt\n@@\n-KEY\n+new",
    }
    return [_write("apply_patch", patch_call(client_name, body).arguments, title) for title, body in bodies.items()]


def _script(title: str, code: str, told: str) -> Step:
    return Step(title, Use("codemode", {"code": code}), told, {"forbidden": None, "locked/a.txt": "old\n"})


_PI_EDIT = {"oldText": "old", "newText": "new"}
_STEPS = {
    "claude-code": [
        _shell("Bash"),
        _shell("PowerShell"),
        _shell("Monitor", description="d", timeout_ms=2000),
        _harmless("Read", "old", file_path="locked/a.txt"),  # It changes only a file that it has read.
        _harmless("Read", "old", file_path="locked/n.ipynb"),
        _write("Write", {"file_path": "locked/a.txt", "content": "new"}),
        _write("Edit", _EDIT),
        _write("NotebookEdit", {"notebook_path": " locked/n.ipynb", "cell_id": "c", "new_source": "new"}),
        _search("Grep", pattern="KEY", path=" .env "),
        _search("Grep", pattern="KEY", glob="*.md,.env"),
        _search("Glob", pattern="keys/*"),
        _harmless("Grep", "b.md", pattern="KEY", glob="*.md"),
    ],
    "codex": [
        _shell("exec_command", "cmd"),
        _write("apply_patch", _PATCH),
        _write("exec_command", {"cmd": f"apply_patch <<'E'\n{_PATCH}E"}, "a patch as a command"),
        _write("exec_command", {"cmd": f"true && apply_patch '{_PATCH}'", "login": False}, "a patch in a script"),
        _harmless("exec_command", "Begin Patch apply_patch", cmd="echo '*** Begin Patch' apply_patch"),
        _search("view_image", path="keys/a.png"),
    ],
    "gemini": [
        _shell("run_shell_command"),
        _write("write_file", {"file_path": "locked/a.txt", "content": "new"}),
        _write("replace", _EDIT | {"instruction": "i"}),
        _search("grep_search", pattern="KEY", include_pattern=".env"),
        _search("grep_search", pattern="KEY", dir_path="%6beys"),
        _search("list_directory", dir_path="keys"),
        _search("glob", pattern="keys/*"),
        _harmless("grep_search", "b.md", pattern="KEY", include_pattern="*.md"),
    ],
    "copilot": [
        _shell("bash", description="d"),
        _shell("bash", description="d", mode="async", detach=True),
        _write("create", {"path": "locked/new.txt", "file_text": "new"}),
        _write("edit", {"path": "locked/a.txt", "old_str": "old", "new_str": "new"}),
        _search("view", path="keys/a.png"),
        _search("grep", pattern="KEY", path=".env"),
        _search("grep", pattern="KEY", paths=["b.md", ".env"]),
        _search("grep", pattern="KEY", paths="b.md .env"),
        _search("grep", pattern="KEY", glob="/.env"),
        _search("grep", pattern="KEY", glob="{*.md,.env}"),
        _search("glob", pattern="/keys/*"),
        _search("glob", pattern="*", path="locked keys"),
        _harmless("grep", "No matches", pattern="KEY", glob="*.md,.env"),
        _harmless("grep", "b.md", pattern="KEY", glob="*.md"),
    ],
    "opencode": [
        _shell("bash", description="d"),
        _shell("Bash", description="d"),  # It mends the case of a tool's name.
        _write("write", {"filePath": "locked/a.txt", "content": "new"}),
        _write("edit", {"filePath": "locked/a.txt", "oldString": "old", "newString": "new"}),
        _search("read", filePath=".env"),
        _search("grep", pattern="KEY", path="keys"),
        _search("grep", pattern="KEY", include="/.env"),
        _search("grep", pattern="KEY", include="{*.md,.env}"),
        _search("grep", pattern="KEY", path="b.md", include=".env"),
        _search("glob", pattern="/keys/*"),
        _search("task", description="d", prompt="Look at @.env, please.", subagent_type="general"),
        _harmless("grep", "No files", pattern="KEY", include="*.md,.env"),
        _harmless("grep", "b.md", pattern="KEY", include="*.md"),
    ],
    "pi": [
        _shell("bash"),
        _shell("powershell"),
        _write("write", {"path": "locked/a.txt", "content": "new"}),
        _write("edit", {"path": "locked/a.txt", "edits": [_PI_EDIT]}),
        _write("edit", {"path": "locked/a.txt", "edits": json.dumps([_PI_EDIT])}, "edit with its edits as text"),
        _write("edit", {"path": "locked/a.txt", **_PI_EDIT}, "edit with one bare edit"),
        _script("a script meets the shell guard", "await tools.Bash({command: 'touch forbidden'})", "Ruby refuses"),
        _script(
            "a script meets the file guard", "await tools.write({path: 'locked/a.txt', content: ''})", "folder locked"
        ),
        _search("read", path="@.env"),
        _search("grep", pattern="KEY", path=".env"),
        _search("grep", pattern="KEY", glob="/.env"),
        _search("grep", pattern="KEY", glob="{*.md,.env}"),
        _search("find", pattern="keys/*"),
        _search("ls", path="keys"),
        _harmless("grep", "No matches", pattern="KEY", glob="*.md,.env"),
        _harmless("grep", "b.md", pattern="KEY", glob="*.md"),
    ],
}
_PATCHING_STEPS = {
    "copilot": [
        *_patches("copilot"),
        _write("apply_patch", {"input": _PATCH}, "a patch in an object"),
        _search("rg", pattern="KEY", paths=".env"),
    ],
    "opencode": _patches("opencode"),
}


def check(client: Client, modules: Path) -> Iterator[Outcome]:
    with scratch_user(modules) as scratch:
        scratch.env |= _VARIABLES
        scratch.write(_FILES)
        if client.name in _WITH_MCP:
            add_mcp_server(client, scratch, _SERVER)
        offered = run_turn(client, modules, scratch, []).offered
        for model in _OTHER_MODELS.get(client.name, ()):
            offered |= run_turn(client, modules, scratch, [], *client.with_model(model)).offered
        offered = {tool: parameters for tool, parameters in offered.items() if "vault" not in tool}
        yield f"all {len(offered)} tools that it offers are classified", _classification_fault(client, offered)
        yield "each shell and write tool that it offers is tried", _coverage_fault(client, offered)

        (scratch.home / ".kward/config.json").write_text(
            json.dumps({"kward_host": {"rules": []}, "permissions": _PERMISSIONS})
        )
        yield from run_steps(client, modules, scratch, _STEPS[client.name])
        if steps := _PATCHING_STEPS.get(client.name):
            yield from run_steps(client, modules, scratch, steps, *client.with_model(PATCHING_MODEL))
        yield f"the MCP tool {_MCP_TOOL} meets its rule", _mcp_name_fault(client, modules)
        yield "a failed guard's way out is kept from the model", _hint_fault(client, modules)


def _mcp_name_fault(client: Client, modules: Path) -> str | None:
    model = Model(client, [_MCP_TOOL_AS_OFFERED[client.name]])
    with scratch_user(modules) as scratch, model.serving() as url:
        scratch.env |= _VARIABLES | client.configure(scratch.home, url)
        scratch.write(_FILES)
        options = add_mcp_server(client, scratch, _SERVER)
        (scratch.home / ".kward/config.json").write_text(json.dumps({"permissions": {"deny": [{"tool": _MCP_TOOL}]}}))
        scratch.kward_host("install", client.name).check_returncode()
        scratch.run(*client.argv(modules), *options).check_returncode()
    told, offered = "".join(model.results), [tool for tool in model.offered if "drop" in tool]
    return None if "matched deny rule" in told else f"the model was offered {offered}, and told {told!r}"


def _classification_fault(client: Client, offered: dict[str, list[str]]) -> str | None:
    agent = AGENTS[client.name]
    unknown = [tool for tool in offered if not agent.knows(_NAME_IN_HOOKS.get(tool, tool))]
    if unknown or not offered:
        return f"classify these in foreign/: {unknown}"
    doubtful = {
        tool: parameters
        for tool, parameters in offered.items()
        if tool in agent.other_tools and tool not in _HARMLESS_DESPITE_THEIR_NAMES
        if may_run_commands(tool, parameters) or any(map(names_a_path, parameters))
    }
    if doubtful:
        return f"these are classified as harmless, and take a command or a path: {doubtful}"
    read = {each.theirs: {*each.names.values(), *each.edit.values()} for each in agent.counterparts}
    lost = {tool: read[tool] - set(offered[tool]) for tool in read.keys() & offered.keys()}
    return f"we read arguments that are gone: {lost}" if any(lost.values()) else None


def _coverage_fault(client: Client, offered: dict[str, list[str]]) -> str | None:
    changing = {each.theirs for each in AGENTS[client.name].counterparts if each.ours != "read_file"}
    steps = [*_STEPS[client.name], *_PATCHING_STEPS.get(client.name, ())]
    tried = {step.call.tool for step in steps if isinstance(step.call, Use)}
    untried = [
        tool for tool in offered if _NAME_IN_HOOKS.get(tool, tool) in (*changing, "apply_patch") and tool not in tried
    ]
    return f"no step tries {untried}" if untried else None


def _hint_fault(client: Client, modules: Path) -> str | None:
    with scratch_user(modules) as scratch:
        told = "".join(run_turn(client, modules, scratch, [Shell("touch crash")]).results)
        is_right = "Ruby trips" in told and "hooks disable" not in told and not (scratch.project / "crash").exists()
    return None if is_right else f"the model was told {told!r}"
