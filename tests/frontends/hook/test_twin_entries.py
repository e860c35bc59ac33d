import asyncio

import pytest

from support.calling import command_event, denial

COUNTING = """
@p.hook("shell_command_before")
def count(event, ctx):
    with open("runs", "a") as runs:
        runs.write(event["command"] + "\\n")
    if "ask" in event["command"]:
        return ctx.ask("Sure?")
    return ctx.deny("No.") if "deny" in event["command"] else ctx.modify(command=event["command"] + " again")
"""


@pytest.fixture
def runs(world):
    world.python(COUNTING)
    return lambda: (world.work / "runs").read_text().splitlines()


def own(command):
    return {"sessionId": "s", "timestamp": 1798599500752, "toolName": "bash", "toolArgs": {"command": command}}


def borrowed(command):
    return command_event("claude-code", command, timestamp="2026-12-30T02:58:20.752Z")


async def test_entries_that_run_side_by_side_share_one_run(answer, runs):
    event = command_event("claude-code", "deny", tool_use_id="t")
    said = await asyncio.gather(answer("claude-code", event), answer("claude-code", event, PATH="/another"))
    assert [denial("claude-code", each) for each in said] == ["No.", "No."] and runs() == ["deny"]


async def test_an_entry_that_sees_the_others_rewrite_adds_none(answer, runs):
    assert (await answer("copilot", own("ls")))["modifiedArgs"] == {"command": "ls again"}
    assert await answer("claude-code", borrowed("ls again")) == {} and runs() == ["ls"]


async def test_what_somebody_elses_hook_changed_between_them_is_checked(answer, runs):
    await answer("copilot", own("ls"))
    assert denial(
        "copilot", {"hookSpecificOutput": (await answer("claude-code", borrowed("deny")))["hookSpecificOutput"]}
    )


async def test_the_user_is_not_asked_twice(answer, runs):
    assert (await answer("copilot", own("ask")))["permissionDecision"] == "ask"
    assert await answer("claude-code", borrowed("ask")) == {}


async def test_a_call_that_comes_again_through_one_entry_is_checked_again(answer, runs):
    for _ in range(2):
        await answer("copilot", own("deny"))
        await answer("claude-code", borrowed("deny"))
    assert runs() == ["deny", "deny"]


async def test_a_result_to_which_our_first_script_added_context_is_not_checked_again(world, answer):
    world.python(
        """p.hook("tool_call_after")(lambda e, ctx: {"decision": "modify", "context": "Mind.", "payload": {"content": e["content"] + "!"}})"""
    )
    call = {"tool": "bash", "sessionID": "s", "callID": "c", "args": {"command": "ls"}}
    first = await answer("opencode", {"input": call, "output": {"output": "a"}}, "tool.execute.after")
    assert (first["result"], first["context"]) == ("a!", "Mind.")
    second = await answer(
        "opencode", {"input": call, "output": {"output": "a!\n\nMind."}}, "tool.execute.after", PATH="/b"
    )
    assert second == {"decision": "allow"}
