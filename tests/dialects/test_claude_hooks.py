"""Hooks written for Claude Code, in our pipeline."""

import json
import sys

from support.calling import CLIENTS, command_event, denial
from support.world import Listener

# It answers in each of the forms that the warden plugin does.
PROGRAM = f"""#!{sys.executable}
import json, os, sys
e = json.load(sys.stdin)
own = {{"hookEventName": e["hook_event_name"]}}
if sys.argv[1] == "SessionStart":
    print("Report:", e["source"], os.path.isdir(os.environ["CLAUDE_PLUGIN_DATA"]))
elif sys.argv[1] == "UserPromptSubmit":
    print(json.dumps({{"hookSpecificOutput": own | {{"additionalContext": "Heard " + e["prompt"]}}}}))
elif sys.argv[1] == "PreToolUse":
    reason = e["tool_name"] + json.dumps(e["tool_input"])
    print(json.dumps({{"hookSpecificOutput": own | {{"permissionDecision": "deny", "permissionDecisionReason": reason}}}}))
else:
    print(json.dumps({{"systemMessage": "Giving up."}} if e["stop_hook_active"] else {{"decision": "block", "reason": "Go on."}}))
"""


def settings(world, command, path="home/hooks.json", event="PreToolUse", **options):
    file = world.write(
        path, json.dumps({"hooks": {event: [{"hooks": [{"type": "command", "command": command, **options}]}]}})
    )
    world.config(kward_host={"claude_code": [str(file)]})
    return file


async def test_a_plugin_folder_runs(world):
    matchers = {"SessionStart": "startup|clear", "UserPromptSubmit": "", "PreToolUse": "Edit|Bash", "Stop": ""}
    program = '"${CLAUDE_PLUGIN_ROOT}/bin/gate"'
    hooks = {
        event: [{"matcher": matcher, "hooks": [{"type": "command", "command": f"{program} {event}"}]}]
        for event, matcher in matchers.items()
    }
    world.write("home/my gate/hooks/hooks.json", json.dumps({"hooks": hooks}))
    world.write("home/my gate/bin/gate", PROGRAM)
    world.config(kward_host={"claude_code": ["~/my gate"]})
    async with world.session(user := Listener()) as session:
        assert list((await session.emit("session_create")).context) == ["Report: startup True"]
        assert not (await session.emit("session_resume")).trace
        assert list((await session.emit("turn_start", {"input": "hi"})).context) == ["Heard hi"]
        outcome = await session.check_tool("run_shell_command", {"command": "ls", "timeout_seconds": 2})
        assert (outcome.allowed, outcome.message) == (False, 'Bash{"command": "ls", "timeout": 2000}')
        outcome = await session.check_tool("edit_file", {"path": "a", "edits": [{"old_text": "x", "new_text": "y"}]})
        assert json.loads(outcome.message[4:]) == {"file_path": f"{world.work}/a", "old_string": "x", "new_string": "y"}
        assert (await session.check_tool("write_file", {"path": "a", "content": ""})).allowed
        assert (await session.emit("turn_end")).message == "Go on."
        assert (await session.emit("turn_end", turn={"rounds": 1})).decision == "allow"
    assert user.said == ["Giving up."] and not world.reported


async def test_new_input_is_a_modification(world):
    settings(world, """echo '{"hookSpecificOutput": {"updatedInput": {"command": "ls -l"}}}'""")
    async with world.session() as session:
        outcome = await session.check_tool("run_shell_command", {"command": "ls"})
    assert outcome.allowed and outcome.payload["arguments"] == {"command": "ls -l"}


async def test_a_crash_warns_unless_it_is_to_block(world):
    for options, allowed in (({}, True), ({"onFailure": "block"}, False)):
        settings(world, "exit 1", **options)
        async with world.session() as session:
            outcome = await session.check_tool("run_shell_command", {"command": "ls"})
        assert (outcome.allowed, bool(outcome.warnings)) == (allowed, allowed)


async def test_claudes_own_hooks_run_for_every_client_but_claude(world, answer):
    settings(world, "echo No. >&2; exit 2", "home/.claude/settings.json")
    assert [denial(each, await answer(each, command_event(each, "ls"))) for each in CLIENTS] == [None, "No.", "No."]


async def test_our_own_entry_is_not_run(world):
    settings(world, "/bin/kward-host hook claude-code || exit 2")
    async with world.session() as session:
        assert not session.hooks


def test_a_projects_settings_need_trust(world):
    file = settings(world, "echo No. >&2; exit 2", world.work / ".claude/settings.json")
    done = world.cli("emit", "tool_call_before", "tool_name=x")
    assert done.returncode == 0 and "hooks trust" in done.stderr
    world.cli("hooks", "trust", file)
    assert world.cli("emit", "tool_call_before", "tool_name=x").returncode == 2


async def test_a_matcher_in_another_case_is_reported(world):
    file = settings(world, "true")
    file.write_text(file.read_text().replace('[{"hooks"', '[{"matcher": " Edit|bash ", "hooks"'))
    assert (await world.emit("tool_call_before", tool_name="edit_file", arguments={"path": "a"})).trace
    assert "Did you mean Bash?" in world.reported


def test_doctor_lists_what_cannot_be_honoured(world):
    settings(world, "true", event="Notification")
    assert "Kward has no such event" in world.cli("hooks", "doctor").stdout


async def test_a_shell_with_args_runs_its_script_and_not_the_event(world):
    world.write(world.work / "my check.sh", "echo No. >&2; exit 2")
    settings(world, "bash", args=["${CLAUDE_PROJECT_DIR}/my check.sh"])
    async with world.session() as session:
        outcome = await session.check_tool("run_shell_command", {"command": "echo $(touch marker)"})
    assert outcome.message == "No." and not (world.work / "marker").exists()
