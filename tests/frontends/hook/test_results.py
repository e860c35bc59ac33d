"""A rewritten result, in the form that each agent obeys."""

import json

import pytest

from kward_host.foreign.fallback import UndecidedEvent
from kward_host.foreign.results import result_text, with_text
from support.calling import command_event

MASK = """p.hook("tool_call_after", failure_policy="deny")(
    lambda e, ctx: ctx.modify(content=e["content"].replace("s3", "*")))"""
STREAMS = {"stdout": "a\ns3", "stderr": "b s3", "interrupted": False}
AFTER = {
    "claude-code": {"hook_event_name": "PostToolUse", "tool_response": STREAMS},
    "codex": {"hook_event_name": "PostToolUse", "tool_response": "a\ns3\nb s3"},
    "gemini": {"hook_event_name": "AfterTool", "tool_response": {"llmContent": "a\ns3\nb s3", "returnDisplay": "s3"}},
}


def after(client, **fields):
    return command_event(client, "ls") | AFTER[client] | fields


async def test_each_agent_gets_its_own_form(world, answer):
    world.python(MASK)
    own = (await answer("claude-code", after("claude-code")))["hookSpecificOutput"]
    assert own["updatedToolOutput"] == {"stdout": "a\n*", "stderr": "b *", "interrupted": False}
    for client in ("codex", "gemini"):
        said = await answer(client, after(client))
        assert said["decision"] == "block" and said["reason"].endswith(":\na\n*\nb *")
    assert await answer("codex", after("codex", tool_response="plain")) == {}


async def test_hooks_and_the_user_learn_that_claude_code_keeps_a_failure(world, answer):
    world.python(f"""{MASK}
p.hook("tool_call_before")(lambda e, ctx: ctx.say(f"errors {{e.turn['can_rewrite_errors']}}"))
p.hook("tool_call_after")(lambda e, ctx: ctx.say(f"result {{e.turn['can_rewrite_result']}}"))""")
    before = command_event("claude-code", "ls")
    assert "errors False" in (await answer("claude-code", before))["systemMessage"]
    said = await answer("claude-code", before | {"hook_event_name": "PostToolUseFailure", "error": "s3"})
    assert "result False" in said["systemMessage"] and "got the original" in said["systemMessage"]


@pytest.mark.parametrize("client", AFTER)
@pytest.mark.parametrize("policy", ["deny", "warn"])
async def test_an_event_that_cannot_be_checked_is_withheld_only_for_a_guard(world, answer, client, policy):
    world.python(MASK.replace("deny", policy))
    await answer(client, command_event(client, "ls"))
    said = await answer(client, after(client, tool_input=None))
    assert ("The tool ran, but its result is withheld" in json.dumps(said)) == (policy == "deny")


def test_a_cut_event_is_withheld_in_the_shape_of_its_tool():
    cut = json.dumps(after("claude-code")).encode()[:-20]
    said = UndecidedEvent("claude-code", "PostToolUse", cut).withholding_answer("it is cut.")
    assert "withheld" in said["hookSpecificOutput"]["updatedToolOutput"]["stdout"]


@pytest.mark.parametrize(
    ("response", "text", "expected"),
    [
        ({"stdout": "k\ney", "stderr": "e"}, "*\ne", {"stdout": "*", "stderr": "e"}),
        ({"stdout": "o", "stderr": "k\ney"}, "o\n*", {"stdout": "o", "stderr": "*"}),
        ({"stdout": "", "stderr": ""}, "new", {"stdout": "new", "stderr": ""}),
        (
            {"mode": "content", "filenames": [], "content": "x"},
            "y",
            {"mode": "content", "filenames": [], "content": "y"},
        ),
        ([{"type": "text", "text": "a"}, {"type": "text", "text": "b"}], "c", [{"type": "text", "text": "c"}]),
        ({"type": "image", "file": {"base64": "AAAA", "type": "image/png"}}, "new", None),
    ],
)
def test_a_rewrite_keeps_the_shape(response, text, expected):
    assert with_text(response, text) == expected
    assert expected is None or result_text(expected) == text


def test_an_mcp_servers_own_json_is_seen_whole():
    assert result_text({"content": [], "structuredContent": {"type": "abc", "pin": 12}}) == '{"type": "abc", "pin": 12}'
