"""What a Claude Code hook's output means. real_clients/hook_files.py holds the real client to the same rules."""

import json
import random
from contextlib import suppress

import pytest

from kward_host.base.errors import Failure
from kward_host.dialects.claude.hook import PROGRAM_REPLIES
from kward_host.dialects.claude.replies import read_reply
from kward_host.handlers.output import HookOutput
from support.claude_files import DENY, command, own, saying, settings
from support.generate import json_value
from support.hook_files import EDITS, check, run_shell, says
from support.world import Approver, Listener

CLOSED = {"onFailure": "block"}


@pytest.mark.parametrize("status", [0, 1, 2, 127])
async def test_a_deny_counts_with_every_exit_status(world, status):
    settings(world, command(f"{says(DENY)}; echo noise >&2; exit {status}"))
    outcome = await check(world)
    assert (outcome.decision, outcome.message, outcome.trace[0].failed) == ("deny", "Why.", False)


async def test_no_allow_lifts_exit_2(world):
    allow = own(permissionDecision="allow", permissionDecisionReason="Fine.")
    settings(world, command(f"{says(allow)}; echo No. >&2; exit 2"))
    outcome = await check(world)
    assert (outcome.decision, outcome.message) == ("deny", "No.")


@pytest.mark.parametrize(
    ("reply", "status", "decision"),
    [
        ("", 0, "allow"),
        ("all is well", 0, "allow"),
        (own(permissionDecision="allow"), 0, "allow"),
        (own(permissionDecision="ask"), 1, "ask"),
        (own(permissionDecision="defer"), 0, "deny"),
        ({"decision": "block"} | own(permissionDecision="allow"), 0, "deny"),
        ({"continue": False}, 0, "deny"),
        (DENY | {"systemMessage": 5, "decision": "maybe"}, 0, "deny"),
        ('{"decision":"approve","decision":"block"}', 0, "deny"),
        ("\ufeff" + json.dumps(DENY, indent=1).replace("\n", "\r\n"), 0, "deny"),
        (own(updatedInput={"command": "pwd"}), 1, "modify"),
    ],
)
async def test_a_reply_is_obeyed(world, reply, status, decision):
    settings(world, saying(reply, status))
    outcome = await check(world)
    assert (outcome.decision, outcome.trace[0].failed) == (decision, False)


@pytest.mark.parametrize("options", [{}, CLOSED], ids=["open", "closed"])
@pytest.mark.parametrize(
    ("reply", "status", "cause", "when_open"),
    [
        ("", 1, "exit 1", "warn"),
        ("{}", 1, "exit 1", "warn"),
        ("Welcome\n" + json.dumps(DENY), 0, "hides behind other output", "deny"),
        (json.dumps(DENY) + "\nBye", 0, "not one whole JSON object", "deny"),
        (json.dumps([DENY]), 0, "hides behind other output", "deny"),
        (repr(DENY), 0, "not one whole JSON object", "deny"),
        ('{"decision":"block","decision":"approve"}', 0, "repeated key", "deny"),
        (json.dumps(DENY)[:-1] + ', "hookSpecificOutput": {}}', 0, "repeated key", "deny"),
        ({"permissionDecision": "deny"}, 0, "key that is not read", "deny"),
        (own(decision={"behavior": "deny"}), 0, "key that is not read", "warn"),
        ({"ok": False}, 0, "key that is not read", "warn"),
        (own(permissionDecision="DENY"), 0, "Invalid hook decision", "deny"),
        ({"continue": "false"}, 0, "Invalid hook decision", "warn"),
        (own(updatedInput="ls"), 0, "must be an object", "warn"),
    ],
    ids=lambda value: str(value)[:24],
)
async def test_what_may_be_a_lost_refusal_fails_and_a_plain_one_denies(world, reply, status, cause, when_open, options):
    settings(world, saying(reply, status, **options))
    outcome = await check(world)
    assert outcome.decision == ("deny" if options else when_open) and cause in outcome.message


async def test_with_on_failure_block_only_a_refusal_excuses_an_exit_status(world):
    settings(world, saying({"systemMessage": "x"}, 1, **CLOSED))
    assert "exit 1" in (await check(world)).message


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ({"additionalContext": "x"}, "key additionalContext, which is not read. Did you mean hookSpecificOutput.add"),
        (own(colour="red"), "key hookSpecificOutput.colour"),
        ('{"systemMessage":"a","systemMessage":"b"}', "repeats the key systemMessage"),
        ({"decision": "deny"}, "not by Claude Code"),
        ({"hookSpecificOutput": {"permissionDecision": "deny"}}, 'Add "hookEventName": "PreToolUse"'),
        (own(updatedInput={"command": "ls", "run_in_background": True}), "changes run_in_background"),
    ],
)
async def test_what_is_not_obeyed_is_reported_once(world, reply, words):
    settings(world, saying(reply))
    async with world.session() as session:
        await run_shell(session)
        await run_shell(session)
    assert world.reported.count(words) == 1


async def test_a_system_message_is_for_the_user(world):
    settings(world, saying({"systemMessage": "Hello.", "suppressOutput": True}))
    user = Listener()
    async with world.session(user) as session:
        await run_shell(session)
    assert (user.said, world.reported) == (["Hello."], "")


async def test_an_ask_with_new_input_is_about_the_new_input(world):
    settings(world, saying(own(permissionDecision="ask", updatedInput={"command": "pwd"})))
    user = Approver(True)
    async with world.session(user) as session:
        outcome = await run_shell(session)
    assert outcome.allowed and outcome.payload["arguments"] == user.asked[0].payload["arguments"] == {"command": "pwd"}


async def test_new_input_replaces_nested_objects_too(world):
    settings(world, saying(own(updatedInput={"options": {"name": "a"}})))
    async with world.session() as session:
        outcome = await session.check_tool("s__t", {"options": {"name": "a", "token": "secret"}, "other": 1})
    assert outcome.payload["arguments"] == {"options": {"name": "a", "token": None}, "other": None}


@pytest.mark.parametrize(
    ("new", "tool", "arguments"),
    [
        ({"timeout": 1}, "run_shell_command", {"command": "ls"}),
        ({"file_path": "/f", "old_string": "x", "new_string": "y"}, "edit_file", {"path": "f", "edits": EDITS}),
    ],
)
async def test_new_input_that_cannot_be_applied_denies(world, new, tool, arguments):
    settings(world, saying(own(updatedInput=new)))
    async with world.session() as session:
        outcome = await session.check_tool(tool, arguments)
    assert outcome.decision == "deny" and "cannot be applied" in outcome.message


@pytest.mark.parametrize(
    ("theirs", "ours", "reply", "expected"),
    [
        ("SessionStart", "session_create", "Report.", ("allow", ["Report."])),
        ("SessionStart", "session_create", 'Use "decision": "block".', ("allow", ['Use "decision": "block".'])),
        ("UserPromptSubmit", "turn_start", own("UserPromptSubmit", additionalContext="C"), ("allow", ["C"])),
        ("PostToolUse", "tool_call_after", {"decision": "block", "reason": "R"}, ("warn", ["R"])),
        ("PostToolUse", "tool_call_after", own("PostToolUse", updatedToolOutput="new"), ("modify", [])),
        ("SubagentStop", "worker_job_failed", {"decision": "block", "reason": "R"}, ("warn", [])),
        ("Stop", "turn_end", {"decision": "block", "reason": "R"}, ("deny", [])),
        ("Stop", "turn_end", own("Stop", additionalContext="C"), ("deny", [])),
        ("Stop", "turn_end", {"decision": "block", "continue": False}, ("allow", [])),
    ],
)
async def test_a_reply_means_what_it_does_at_its_event(world, theirs, ours, reply, expected):
    settings(world, saying(reply), event=theirs)
    outcome = await world.emit(ours, tool_name="t", arguments={})
    assert (outcome.decision, outcome.context) == expected and not outcome.trace[0].failed


def test_no_value_crashes_the_reader_or_spoils_a_deny():
    rng = random.Random(1)
    keys = [key.rpartition(".")[2] for key in PROGRAM_REPLIES.keys] + ["hookSpecificOutput"]
    for _ in range(1000):
        stray = {rng.choice(keys): json_value(rng, 2)}
        reply = rng.choice([stray, {"hookSpecificOutput": stray}])
        with suppress(Failure):
            read_reply(HookOutput(json.dumps(reply), rng.choice([0, 1, 2])), PROGRAM_REPLIES)
        assert read_reply(HookOutput(json.dumps(reply | {"decision": "block"})), PROGRAM_REPLIES).refuses
