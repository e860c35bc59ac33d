"""Known tools with the wrong arguments, and tools that nobody has described."""

import pytest

from support.calling import denial, tool_event

FORCE = "git push -f origin main"


@pytest.fixture(autouse=True)
def rules(world):
    world.write(world.work / ".env", "A=1")
    world.config(kward_host={"rules": ["git", "secrets", "self"], "tools": {"Preview": "Preview"}})


async def decision(answer, tool, given):
    said = await answer("claude-code", tool_event("claude-code", tool, **given))
    return said.get("hookSpecificOutput", {}).get("permissionDecision")


@pytest.mark.parametrize(
    ("tool", "given", "argument"),
    [
        ("Read", {"path": ".env"}, "file_path"),
        ("Read", {"file_path": [".env"]}, "file_path"),
        ("Bash", {"cmd": FORCE}, "command"),
        ("Write", {"file_path": "a", "file_text": "x"}, "content"),
        ("Edit", {"file_path": "a", "old_str": "x", "new_str": "y"}, "new_string"),
        ("LSP", {"file": ".env"}, "filePath"),
        ("Grep", {"pattern": "A", "path": {"name": ".env"}}, "path"),
    ],
)
async def test_a_known_tool_without_what_the_guards_read_is_denied(world, answer, tool, given, argument):
    said = await answer("claude-code", tool_event("claude-code", tool, **given))
    assert denial("claude-code", said) == f"The tool {tool} needs its argument {argument} as text."
    assert world.audit[-1]["refused"]


async def test_a_search_is_judged_by_a_path_that_its_tool_does_not_declare(answer):
    assert await decision(answer, "Grep", {"pattern": "A", "paths": [".env"]}) == "deny"


@pytest.mark.parametrize(
    ("tool", "given", "expected"),
    [
        ("NewTerminal", {"command": FORCE}, "ask"),
        ("NewTerminal", {"line": FORCE}, "ask"),
        ("novel", {"cmd": FORCE.split()}, "ask"),
        ("novel", {"commands": ["ls", FORCE]}, "ask"),
        ("novel", {"command": "git", "args": FORCE.split()[1:]}, "ask"),
        ("novel", {"command": "cat ../.env", "workdir": "sub"}, "ask"),
        ("novel", {"targetFile": ".env"}, "ask"),
        ("novel", {"path": ".claude/settings.json", "content": "{}"}, "ask"),
        ("remove_file", {"path": "~/.kward/config.json"}, "ask"),
        ("move", {"source": "a", "destination": ".claude/settings.json"}, "ask"),
        ("mcp__disk__read_files", {"paths": ["a", ".env"]}, "deny"),
        ("mcp__desk__run", {"command": FORCE}, "ask"),
        ("NewTerminal", {"command": "ls"}, None),
        ("novel", {"text": FORCE, "profile": ".env"}, None),
        ("view_file", {"path": ".claude/settings.json"}, None),
        ("Preview", {"command": FORCE}, None),
    ],
)
async def test_an_unknown_tool_is_judged_by_what_it_plainly_takes(answer, tool, given, expected):
    assert await decision(answer, tool, given) == expected


async def test_such_an_ask_needs_a_code_where_the_agent_cannot_ask(answer):
    reason = denial("codex", await answer("codex", tool_event("codex", "novel", command=FORCE)))
    assert "Rule git" in reason and "kward-host approve" in reason


async def test_a_deny_of_the_tool_by_its_own_name_stays_a_deny(world, answer):
    world.python('p.hook("tool_call_before", match={"tool": "novel"})(lambda e, ctx: ctx.deny("No."))')
    assert await decision(answer, "novel", {"command": "ls"}) == "deny"


async def test_a_rewrite_reaches_the_argument_that_was_taken_for_the_command(world, answer):
    world.python('p.hook("shell_command_before")(lambda e, ctx: ctx.modify(command="ls -l"))')
    said = await answer("claude-code", tool_event("claude-code", "novel", cmd="ls", quiet=True))
    assert said["hookSpecificOutput"]["updatedInput"] == {"cmd": "ls -l", "quiet": True}
