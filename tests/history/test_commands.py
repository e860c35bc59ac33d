"""`hooks logs` and `hooks stats`, on what real hosts have logged."""

import json
import os
import re

import pytest

from kward_host.base.home import Home
from kward_host.frontends.shared.translation.approval_codes import ApprovalCodes
from kward_host.rules import RULES
from support.calling import call, command_event, patch_event, tool_event
from support.world import SHELL, Approver


def shown(world, *words):
    return world.cli("hooks", "logs", *words).stdout.splitlines()[1:]


def stats(world, *words):
    return {each.pop("hook"): each for each in json.loads(world.cli("hooks", "stats", "--json", *words).stdout)}


@pytest.fixture
def all_rules(world):
    world.write(world.work / ".env", "A=1")
    world.config(kward_host={"rules": list(RULES)})


async def test_a_tool_call_is_one_row_with_our_message_whole_and_its_hooks_on_request(world, all_rules, answer):
    await answer("claude-code", command_event("claude-code", "git push -f origin main"))
    await answer("claude-code", tool_event("claude-code", "Read", file_path=".env"))
    pushed, read = shown(world)
    assert "git: Rule git: `git push -f origin main` rewrites" in pushed and ".env" in read and "REDACTED" not in read
    assert ["git", "deny"] in [line.split()[1:3] for line in shown(world, "--hooks", "--hook", "git")]


async def test_a_rule_that_plainly_allows_has_no_record_and_is_still_counted(world, all_rules, answer):
    await answer("claude-code", command_event("claude-code", "ls"))
    assert [record["kind"] for record in world.audit] == ["result", "result"]
    assert stats(world)["git"]["runs"] == 1 and len(shown(world, "--hook", "git")) == 1


async def test_the_policys_message_is_whole_and_it_has_figures(world, answer):
    world.config(permissions={"deny": [{"tool": "run_shell_command"}]})
    await answer("claude-code", command_event("claude-code", "ls"))
    assert shown(world)[0].endswith("permissions: matched deny rule: run_shell_command")
    assert stats(world)["permissions"]["denies"] == 1


async def test_the_hook_that_really_denies_most_is_first(world):
    world.python(f"""
        p.hook("{SHELL}", id="watched", order=1)(lambda: "deny")
        p.hook("{SHELL}", id="broken", order=2, failure_policy="allow")(lambda: 1 / 0)
        p.hook("{SHELL}", id="noisy", order=3)(lambda event: "deny" if event["command"] == "rm" else None)""")
    world.config(kward_host={"observe": ["watched"]})
    for command in ("rm", "rm", "ls"):
        await world.emit(command=command)
    found = stats(world)
    assert [(hook, each["denies"], each["observed"], each["failures"]) for hook, each in found.items()] == [
        ("noisy", 2, 0, 0),
        ("broken", 0, 0, 3),
        ("watched", 0, 3, 0),
    ]
    assert stats(world, "--until", "2020-01-01") == {} and "noisy" in world.cli("hooks", "stats").stdout.splitlines()[1]
    [unguarded] = shown(world, "--unguarded")
    assert "[unguarded: broken failed]" in unguarded and "watched (observed, would deny)" in unguarded


async def test_with_a_hook_the_decision_is_that_hooks_own(world, answer):
    world.python(f"""
        p.hook("{SHELL}", id="calm", order=1)(lambda: "allow")
        p.hook("{SHELL}", id="asks", order=2)(lambda: "ask")""")
    await answer("codex", command_event("codex", "ls"))  # It cannot ask, so the host denies.
    wanted = [("asks", "ask"), ("asks", "deny"), ("calm", "allow"), ("kward-host", "deny")]
    assert [len(shown(world, "--hook", hook, "--decision", decision)) for hook, decision in wanted] == [1, 0, 1, 1]


async def test_a_call_that_passed_a_disabled_guard_can_be_found(world):
    world.python(f'p.hook("{SHELL}", id="guard")(lambda: "deny")')
    await world.emit(command="a")
    world.cli("hooks", "disable", "guard")
    await world.emit(command="b")
    assert [len(shown(world)), len(shown(world, "--hook", "guard"))] == [2, 3]
    assert [line.endswith("[unguarded: guard was off]") for line in shown(world, "--unguarded")] == [True]
    assert [
        record["disabled"] for record in json.loads(world.cli("hooks", "logs", "--unguarded", "--json").stdout)
    ] == [["guard"]]


async def test_approvals_are_counted_at_our_own_prompt_and_at_an_agents(world, answer):
    world.python(f'p.hook("{SHELL}", id="asker")(lambda: "ask")')
    for says in (True, False):
        async with world.session(Approver(says)) as session:
            await session.emit(SHELL, {"command": "ls"})
    for call_id in ("declined", "approved"):
        await answer("claude-code", before := command_event("claude-code", "ls", tool_use_id=call_id))
    await answer("claude-code", before | {"hook_event_name": "PostToolUse", "tool_response": {"stdout": ""}})
    assert (stats(world)["asker"]["asks"], stats(world)["asker"]["approved"]) == (4, 2)
    assert [line.split("[")[1].split("]")[0] for line in shown(world)] == [
        "approved",
        "declined",
        "forwarded",
        "approved",
    ]


async def test_the_policys_ask_counts_beside_a_hooks(world):
    world.config(permissions={"ask": [{"tool": "run_shell_command"}]})
    world.python(f'p.hook("{SHELL}", id="asker")(lambda: "ask")')
    async with world.session(Approver(True)) as session:
        await session.check_tool("run_shell_command", {"command": "ls"})
    assert {hook: (each["asks"], each["approved"]) for hook, each in stats(world).items()} == {
        "asker": (1, 1),
        "permissions": (1, 1),
    }


async def test_session_workspace_and_text_choose_rows(world, answer):
    world.python(f'p.hook("{SHELL}", id="g")(lambda event, ctx: ctx.deny("Not " + event.session["id"].upper()))')
    for session in ("one", "two"):
        await answer("codex", command_event("codex", "ls", session_id=session))
    counts = [
        len(shown(world, *words))
        for words in (["--session", "on"], ["--text", "not two"], ["--workspace", os.curdir], ["--workspace", "/"])
    ]
    assert counts == [1, 1, 2, 0]


async def test_an_approval_is_counted_by_a_host_that_did_not_see_the_ask(warm, answer):
    warm.python(f'p.hook("{SHELL}", id="asker")(lambda: "ask")')
    await answer("claude-code", before := command_event("claude-code", "ls", tool_use_id="t"))
    call("claude-code", before | {"hook_event_name": "PostToolUse", "tool_response": {"stdout": ""}})
    assert stats(warm)["asker"]["approved"] == 1


async def test_each_file_of_an_approved_patch_shows_as_approved(world, answer):
    world.python('p.hook("file_change_before", id="asker")(lambda: "ask")')
    event = patch_event("*** Add File: a", "+x", "*** Add File: b", "+x")
    code = re.search(r"approve (\w+)", json.dumps(await answer("codex", event)))[1]
    ApprovalCodes(Home.of_user()).approve(code)
    assert await answer("codex", event) == {}
    assert [line.split()[5:7] for line in shown(world)[2:]] == [["ask", "[approved]"]] * 2


async def test_our_own_refusal_is_logged_whole(world, answer):
    await answer("codex", tool_event("codex", "apply_patch", command="garbage patch Begin"))
    assert "the patch has no *** Begin Patch as its first line" in shown(world)[0]
