"""Each kind of tool meets its guards, through the whole pipeline."""

import subprocess

import pytest

from support.calling import denial, tool_event

SHOW_COMMAND = 'p.hook("shell_command_before")(lambda e, ctx: ctx.deny(e["command"]))'
LOCKED = 'p.hook("file_change_before", match={"path": "locked/*"})(lambda e, ctx: ctx.deny("Locked."))'


@pytest.mark.parametrize("tool", ["Bash", "PowerShell", "Monitor"])
async def test_each_of_claudes_shells_meets_the_shell_guards(world, answer, tool):
    world.python(SHOW_COMMAND)
    assert denial("claude-code", await answer("claude-code", tool_event("claude-code", tool, command="ls"))) == "ls"


async def test_a_monitor_of_a_websocket_is_no_command(world, answer):
    world.python(SHOW_COMMAND)
    assert await answer("claude-code", tool_event("claude-code", "Monitor", ws={"url": "wss://example.org"})) == {}


async def test_a_monitors_timeout_is_rewritten_in_its_own_words(world, answer):
    world.python('p.hook("shell_command_before")(lambda e, ctx: ctx.modify({"timeout_seconds": 2}))')
    said = await answer("claude-code", tool_event("claude-code", "Monitor", command="ls", timeout_ms=9000))
    assert said["hookSpecificOutput"]["updatedInput"] == {"command": "ls", "timeout_ms": 2000}


@pytest.fixture
def secrets(world):
    for name in (".env", "keys/id.png", "src/a.py"):
        world.write(world.work / name, "x")
    rules = [{"tool": "read_file", "path": ".env"}, {"path": "keys/**"}, {"path": "~/private/**"}]
    world.config(permissions={"enabled": True, "deny": rules})


@pytest.mark.parametrize(
    ("client", "tool", "given"),
    [
        ("claude-code", "Grep", {"path": " .env "}),
        ("claude-code", "Grep", {"path": "keys"}),
        ("claude-code", "Grep", {"path": "~/private/a"}),
        ("claude-code", "Grep", {"glob": "*.md,.env *.txt"}),
        ("claude-code", "Grep", {"glob": "/.{env,x}"}),
        ("claude-code", "Glob", {"pattern": "keys/*"}),
        ("claude-code", "Artifact", {"file_paths": ["src/a.py", ".env"]}),
        ("codex", "view_image", {"path": "src/../keys/id.png"}),
        ("gemini", "grep_search", {"dir_path": "%6beys"}),
        ("gemini", "grep_search", {"include_pattern": ".e*"}),
        ("gemini", "read_many_files", {"include": ["src/*", ".ENV"]}),
        ("gemini", "read_many_files", {"include": ["keys/**"]}),
        ("gemini", "list_directory", {"dir_path": "keys"}),
        ("gemini", "glob", {"pattern": "*", "dir_path": "keys"}),
    ],
)
async def test_a_search_meets_the_permission_rules_on_paths(secrets, answer, client, tool, given):
    assert denial(client, await answer(client, tool_event(client, tool, **given))) == f"matched deny rule: {tool}"


@pytest.mark.parametrize(
    ("client", "tool", "given"),
    [
        ("claude-code", "Grep", {"pattern": ".env", "path": "src"}),
        ("claude-code", "Grep", {"glob": "*.py !.env"}),
        ("claude-code", "Glob", {"pattern": ".env"}),
        ("gemini", "read_many_files", {"include": ["src/**"]}),
        ("gemini", "list_directory", {"dir_path": "."}),
    ],
)
async def test_a_search_of_other_files_goes_ahead(secrets, answer, client, tool, given):
    assert await answer(client, tool_event(client, tool, **given)) == {}


async def test_a_search_that_a_hook_redirects_is_checked_where_it_now_goes(secrets, world, answer):
    world.python('p.hook("tool_call_before")(lambda e, ctx: ctx.modify({"arguments": {"dir_path": "keys"}}))')
    said = await answer("gemini", tool_event("gemini", "grep_search", dir_path="src"))
    assert denial("gemini", said) == "matched deny rule: grep_search"


async def test_a_tool_that_the_config_maps_to_itself_is_not_reported(world, answer):
    world.config(kward_host={"tools": {"novel": "novel"}})
    assert await answer("codex", tool_event("codex", "novel", command="ls")) == {}


@pytest.mark.parametrize("tool", ["Terminal", "mcp__desk__run"])
async def test_the_config_maps_a_tool_both_ways(world, answer, tool):
    world.config(kward_host={"tools": {tool: ["run_shell_command", {"line": "command"}]}})
    world.python('p.hook("shell_command_before")(lambda e, ctx: ctx.modify({"command": e["command"] + " -l"}))')
    said = await answer("claude-code", tool_event("claude-code", tool, line="ls", command="decoy", tab=2))
    assert said["hookSpecificOutput"]["updatedInput"] == {"line": "ls -l", "command": "decoy", "tab": 2}


async def test_a_tool_that_is_mapped_to_a_misspelt_one_is_denied(world, answer):
    world.config(kward_host={"tools": {"Terminal": "run_shell"}})
    said = await answer("claude-code", tool_event("claude-code", "Terminal", command="ls"))
    assert "Did you mean run_shell_command?" in denial("claude-code", said)


@pytest.mark.parametrize("guard", ["hook", "permission rule"])
async def test_a_glob_holds_in_a_worktree_inside_the_project(world, answer, guard):
    if guard == "hook":
        world.python(LOCKED)
    else:
        world.config(permissions={"enabled": True, "mode": "workspace-write", "deny": [{"path": "locked/*"}]})
    git = "git init -q && git -c user.name=x -c user.email=x@example.org commit -qm x --allow-empty"
    subprocess.run(f"{git} && git worktree add -q .claude/worktrees/w", shell=True, check=True)
    event = tool_event("claude-code", "Write", file_path=f"{world.work}/.claude/worktrees/w/locked/a", content="")
    assert denial("claude-code", await answer("claude-code", event))


async def test_a_write_scope_is_not_widened_to_another_repository(world, answer):
    world.config(permissions={"enabled": True, "mode": "workspace-write", "write_scopes": ["src/**"]})
    subprocess.run(["git", "init", "-q", world.root / "other"], check=True)
    event = tool_event("claude-code", "Write", file_path=f"{world.root}/other/src/a", content="")
    assert "outside write scopes" in denial("claude-code", await answer("claude-code", event))


async def test_a_write_scope_may_start_at_the_home_folder(world, answer):
    world.config(permissions={"enabled": True, "mode": "workspace-write", "write_scopes": ["~/notes/**"]})
    event = tool_event("claude-code", "Write", file_path=f"{world.home}/notes/a", content="")
    assert await answer("claude-code", event) == {}
