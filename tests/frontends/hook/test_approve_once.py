import asyncio
import json
import re
import time

import pytest

from kward_host.base.errors import UsageError
from kward_host.base.home import Home
from kward_host.foreign.known import AGENTS
from kward_host.frontends.shared.translation import approval_codes
from support.calling import command_event, denial, patch, tool_event

ASK = 'p.hook("shell_command_before", id="careful")(lambda e, ctx: ctx.ask("Sure?"))'
PUSH = command_event("codex", "git push")


@pytest.fixture(autouse=True)
def codes(world, monkeypatch):
    for agent in AGENTS.values():
        monkeypatch.delenv(agent.shell_variable, raising=False)
    world.python(ASK)
    return approval_codes.ApprovalCodes(Home.of_user())


@pytest.fixture
def code_for(answer):
    async def code_for(event, client="codex"):
        return re.search(r"kward-host approve (\w{6})\b", denial(client, await answer(client, event)))[1]

    return code_for


@pytest.fixture
def later(monkeypatch):
    now = time.time()
    return lambda minutes: monkeypatch.setattr(approval_codes.time, "time", lambda: now + minutes * 60)


async def test_the_user_sees_the_call_and_lets_it_through_once(answer, code_for, terminal):
    code = await code_for(PUSH)
    user = terminal("approve", code.lower())
    user.see("Allow this call once?")
    assert all(words in user.text for words in ("Codex wants to use Bash", "| git push", "careful asks: Sure?"))
    user.type("y")
    assert user.end() == 0
    assert await answer("codex", PUSH) == {}
    assert await code_for(PUSH) != code


async def test_the_approval_and_its_use_are_audited(world, answer, code_for, terminal):
    code = await code_for(PUSH)
    user = terminal("approve", code)
    user.type("y")
    user.end()
    await answer("codex", PUSH)
    refused, approved, used = [record for record in world.audit if record.get("refused") or "code" in record]
    assert (approved["kind"], approved["code"], approved["event_id"]) == ("approve", code, refused["event_id"])
    assert (used["kind"], used["code"]) == ("approval_used", code)


async def test_anything_but_a_yes_approves_nothing(code_for, terminal):
    code = await code_for(PUSH)
    user = terminal("approve", code)
    user.type("")
    assert user.end() == 2
    assert await code_for(PUSH) == code


async def test_a_calls_text_cannot_repaint_the_terminal(code_for, terminal):
    user = terminal("approve", await code_for(command_event("codex", "rm x\r\x1b[2Kls\nApproved.")))
    user.see("Allow this call once?")
    assert "    | rm x\\r\\x1b[2Kls" in user.lines and "    | Approved." in user.lines


async def test_a_pipe_cannot_approve(world, code_for):
    code = await code_for(PUSH)
    done = world.cli("approve", code, input="y\n")
    assert done.returncode == 1 and "only on a terminal" in done.stderr
    assert await code_for(PUSH) == code


async def test_an_agents_own_terminal_cannot_approve(code_for, terminal, monkeypatch):
    code = await code_for(PUSH)
    monkeypatch.setenv("GEMINI_CLI", "1")
    agent = terminal("approve", code)
    assert agent.end() == 1 and "Gemini CLI started" in agent.text


@pytest.mark.parametrize(
    ("client", "other"),
    [
        ("codex", command_event("codex", "git push -f")),
        ("codex", command_event("codex", "git push", cwd="/elsewhere")),
        ("gemini", command_event("gemini", "git push")),
    ],
)
async def test_an_approval_is_for_no_other_call(codes, code_for, client, other):
    code = await code_for(PUSH)
    codes.approve(code)
    assert await code_for(other, client) != code


async def test_a_commands_description_and_session_may_differ(codes, answer, code_for):
    first, second = (tool_event("gemini", "run_shell_command", command="ls", description=words) for words in "ab")
    codes.approve(await code_for(first, "gemini"))
    assert await answer("gemini", second | {"session_id": "next"}) == {}


async def test_an_approval_never_lifts_a_deny(world, codes, answer, code_for):
    codes.approve(await code_for(PUSH))
    world.python('p.hook("shell_command_before", order=999)(lambda e, ctx: ctx.deny("No."))', name="b.py")
    assert denial("codex", await answer("codex", PUSH)) == "No."


async def test_an_approval_does_not_cover_an_ask_that_the_user_has_not_seen(world, codes, code_for):
    code = await code_for(PUSH)
    codes.approve(code)
    world.python(ASK.replace("careful", "second"), name="b.py")
    assert await code_for(PUSH) != code


async def test_the_rewritten_call_is_the_one_that_is_shown_and_runs(world, codes, answer, code_for):
    world.python('p.hook("shell_command_before")(lambda e, ctx: ctx.modify({"command": "git push -n"}))', name="b.py")
    code = await code_for(PUSH)
    assert codes.waiting_call(code).tool_input == {"command": "git push -n"}
    codes.approve(code)
    assert (await answer("codex", PUSH))["hookSpecificOutput"]["updatedInput"] == {"command": "git push -n"}


async def test_the_permission_policys_ask_can_be_approved(world, codes, answer, code_for):
    world.config(permissions={"enabled": True})
    write = tool_event("gemini", "write_file", file_path="@a", content="x")
    code = await code_for(write, "gemini")
    assert codes.waiting_call(code).path == "a"
    codes.approve(code)
    assert await answer("gemini", write) == {}


async def test_one_approval_covers_both_events_of_a_patch_in_a_command(world, codes, answer, code_for):
    world.python(ASK.replace("shell_command", "file_change"))
    text = patch("*** Add File: a", "+x")
    as_a_command = command_event("codex", f"apply_patch <<'E'\n{text}E", tool_use_id="c1")
    as_a_patch = tool_event("codex", "apply_patch", command=text)
    codes.approve(await code_for(as_a_command))
    assert await answer("codex", as_a_command) == await answer("codex", as_a_patch | {"parent_tool_use_id": "c1"}) == {}
    assert await code_for(as_a_patch | {"parent_tool_use_id": "c2"})
    assert await code_for(as_a_patch | {"parent_tool_use_id": "c1"})


async def test_a_call_that_comes_again_under_its_id_is_not_let_through_twice(codes, answer, code_for):
    event = PUSH | {"tool_use_id": "c1"}
    codes.approve(await code_for(event))
    assert await answer("codex", event) == {}
    assert await code_for(event)


async def test_of_calls_at_the_same_time_one_gets_through(codes, answer, code_for):
    codes.approve(await code_for(PUSH))
    assert (await asyncio.gather(*(answer("codex", PUSH) for _ in range(8)))).count({}) == 1


def test_a_wrong_code_says_so(terminal):
    user = terminal("approve", "nope")
    assert user.end() == 1 and "There is no code NOPE" in user.text


async def test_a_used_code_says_so(codes, answer, code_for):
    code = await code_for(PUSH)
    codes.approve(code)
    await answer("codex", PUSH)
    with pytest.raises(UsageError, match="has been used"):
        codes.approve(code)


async def test_an_expired_code_says_so_and_its_call_is_dropped(world, codes, code_for, later):
    code = await code_for(PUSH)
    later(16)
    with pytest.raises(UsageError, match="has expired"):
        codes.approve(code)
    assert "git push" not in (world.kward / "host/approvals.json").read_text()


async def test_an_approval_ends_after_five_minutes(codes, code_for, later):
    code = await code_for(PUSH)
    codes.approve(code)
    later(6)
    assert await code_for(PUSH) != code


async def test_the_waiting_calls_are_private(world, code_for):
    await code_for(PUSH)
    assert (world.kward / "host/approvals.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("text", ["{", "[]", json.dumps({"A": {"state": "approved"}})])
async def test_a_damaged_file_approves_nothing_and_is_replaced(world, codes, code_for, text):
    world.write(world.kward / "host/approvals.json", text)
    assert codes.waiting_call(await code_for(PUSH)).tool == "Bash"


async def test_a_file_that_cannot_be_written_still_denies(world, answer):
    (world.kward / "host/approvals.json").mkdir(parents=True)
    assert "No code for approving it could be saved" in denial("codex", await answer("codex", PUSH))


async def test_a_call_too_long_to_review_gets_no_code(answer):
    assert "smaller parts" in denial("codex", await answer("codex", command_event("codex", "x" * 200_001)))


async def test_claude_code_asks_by_itself_and_gets_no_code(answer):
    assert "approve" not in json.dumps(await answer("claude-code", command_event("claude-code", "ls")))
