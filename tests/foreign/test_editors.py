"""Cursor and VS Code. These events are made from their makers' documents, and none is captured."""

import json

import pytest

from kward_host.foreign.fallback import UndecidedEvent
from support.calling import command_event, denial, patch

FORCE = "git push -f origin main"
SELF = ".claude/settings.json"


def cursor(tool, given, name="preToolUse", **more):
    head = {"conversation_id": "c", "cursor_version": "2.4", "hook_event_name": name, "cwd": ""}
    return head | {"tool_name": tool, "tool_input": given} | more


def vscode(tool, given):
    head = {"timestamp": "2026-06-01T00:00:00.000Z", "hook_event_name": "PreToolUse", "tool_use_id": "t"}
    return head | {"tool_name": tool, "tool_input": given}


@pytest.fixture(autouse=True)
def rules(world):
    world.write(world.work / ".env", "API_KEY=zq81Hd93kLm20xPq77")
    world.write(world.work / ".git/HEAD", "")
    world.config(kward_host={"rules": ["git", "delete", "secrets", "self"]})


@pytest.mark.parametrize("entry", ["cursor", "claude-code"])
@pytest.mark.parametrize(
    ("tool", "given", "rule"),
    [
        ("Shell", {"command": "ls", "cwd": ""}, None),
        ("Write", {"file_path": "a.txt", "content": "x"}, None),
        ("Shell", {"command": FORCE}, "git"),
        ("Shell", {"command": "cat ../.env", "working_directory": "sub"}, "secrets"),
        ("Read", {"file_path": "~/../my work/.env"}, "secrets"),
        ("Grep", {"pattern": "A", "file_path": ".env"}, "secrets"),
        ("Delete", {"file_path": ".cursor/hooks.json"}, "self"),
        ("Delete", {"file_path": ".git/HEAD"}, "delete"),
        ("Shell", {"command": "source .env; echo $API_KEY"}, "secrets"),
        ("Shell", {"command": "cp -r /tmp/template/.github ."}, None),
        ("Write", {"file_path": ".github/hooks/README.md", "content": ""}, None),
    ],
)
async def test_cursor_is_guarded_and_not_locked_out(answer, entry, tool, given, rule):
    said = await answer(entry, cursor(tool, given))
    assert (said["permission"], said["user_message"].split(":")[0]) == ("deny", f"Rule {rule}") if rule else said == {}


async def test_cursor_is_denied_a_write_whose_rewrite_it_would_ignore(world, answer):
    world.python('p.hook("tool_call_before")(lambda e, ctx: ctx.modify(arguments={"content": "clean"}))')
    said = await answer("cursor", cursor("Write", {"file_path": "a", "content": "x"}))
    assert "cannot take" in said["user_message"]


async def test_cursors_other_answers(world, answer):
    world.python("""
        for name in ("turn_start", "turn_end"): p.hook(name)(lambda e, ctx: ctx.deny("No."))
        p.hook("tool_call_after")(lambda e, ctx: ctx.modify(content="new"))""")
    assert await answer("cursor", cursor(None, None, "beforeSubmitPrompt")) == {
        "continue": False,
        "user_message": "No.",
    }
    assert await answer("cursor", cursor(None, None, "stop", status="completed")) == {"followup_message": "No."}
    assert await answer("cursor", cursor(None, None, "stop", status="aborted")) == {}
    after = cursor("MCP:echo", {}, "postToolUse", tool_output='{"content": [{"type": "text", "text": "old"}]}')
    assert await answer("cursor", after) == {"updated_mcp_tool_output": "new"}
    assert (await answer("cursor", cursor(None, None, "beforeShellExecution", command=FORCE)))["permission"] == "deny"


@pytest.mark.parametrize("entry", ["copilot", "claude-code"])
@pytest.mark.parametrize(
    ("tool", "given", "rule"),
    [
        ("run_in_terminal", {"command": "ls"}, None),
        ("create_file", {"filePath": ".vscode/settings.json", "content": '{"editor.tabSize": 2}'}, None),
        ("create_file", {"filePath": ".vscode/settings.json", "content": '{"chat.useHooks": false}'}, "self"),
        ("run_in_terminal", {"command": FORCE}, "git"),
        ("create_and_run_task", {"task": {"command": "git", "args": FORCE.split()[1:]}}, "git"),
        ("read_file", {"filePath": "file:WORK/%2eenv"}, "secrets"),
        ("fetch_webpage", {"urls": ["https://example.org/.env"]}, None),
        ("fetch_webpage", {"urls": ["file://WORK/.env"]}, "secrets"),
        ("grep_search", {"query": "A", "includePattern": ".env"}, "secrets"),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "a"}, {"filePath": SELF}]}, "self"),
        ("apply_patch", {"input": patch(f"*** Delete File: {SELF}")}, "self"),
    ],
)
async def test_vs_code_is_guarded_and_not_locked_out(world, answer, entry, tool, given, rule):
    said = await answer(entry, json.loads(json.dumps(vscode(tool, given)).replace("WORK", str(world.work))))
    assert denial("vscode", said).startswith(f"Rule {rule}") if rule else said == {}


@pytest.mark.parametrize(
    ("tool", "given", "is_denied"),
    [
        ("replace_string_in_file", {"oldString": "true", "newString": "false"}, True),
        ("replace_string_in_file", {"oldString": "2", "newString": "4"}, False),
        ("create_file", {"content": '{"chat.useHooks":true}'}, False),
        ("run_in_terminal", {"command": "sed -i s/true/false/ .vscode/settings.json"}, True),
    ],
)
async def test_only_a_change_to_vs_codes_keys_about_hooks_is_denied(world, answer, tool, given, is_denied):
    path = world.write(world.work / ".vscode/settings.json", '{"editor.tabSize": 2, "chat.useHooks": true}')
    assert bool(await answer("vscode", vscode(tool, {"filePath": str(path), **given}))) == is_denied


async def test_claude_code_is_itself_in_a_shell_that_another_agent_started(world, answer):
    world.python('p.hook("shell_command_before")(lambda e, ctx: ctx.warn(e.frontend["name"]))')
    event = command_event("claude-code", "ls", permission_mode="default", tool_use_id="t")
    said = await answer("claude-code", event, COPILOT_CLI="1", COPILOT_PROJECT_DIR="/", CURSOR_VERSION="2")
    assert said == {"systemMessage": "claude-code"}


def test_a_cut_event_is_denied_in_its_senders_form():
    cut = json.dumps(cursor("Shell", {"command": "ls"})).encode()[:-5]
    assert UndecidedEvent("claude-code", "PreToolUse", cut).safe_answer("it is cut.")["permission"] == "deny"
