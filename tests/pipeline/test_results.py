"""Hooks rewrite what a model gets from a tool, and what a guard could not check is withheld."""

import pytest

from kward_host import HostError
from kward_host.base.limits import EVENT_BYTES
from support.serving import decide, in_process

LS = ("run_shell_command", {"command": "ls"})
MASK = """
    p.hook("tool_call_after", failure_policy="deny")(lambda e, ctx: ctx.modify(content=e["content"].replace("s3", "*")))
    p.hook("tool_call_error")(lambda e, ctx: ctx.modify(error=e["error"].replace("s3", "*")))
"""


def failing(policy):
    return f'p.hook("tool_call_after", id="g", failure_policy="{policy}")(lambda e, ctx: int(e["content"]))'


async def test_the_caller_and_later_events_get_the_rewritten_text(world):
    world.python(MASK + '    p.hook("shell_command_after")(lambda e, ctx: ctx.warn(e["content"]))\n')
    async with world.session() as session:
        outcome = await session.after_tool(*LS, "a s3")
        assert (outcome.result, outcome.warnings) == ("a *", ["a *"])
        assert (await session.after_tool("db__query", {}, error="no s3")).result == "no *"


async def test_a_plugin_tools_result_and_error_are_rewritten(world):
    world.python(MASK)
    world.ruby('p.tool("good", description: "d") { "a s3" }; p.tool("bad", description: "d") { raise "no s3" }')
    async with world.session() as session:
        assert await session.call_tool("good") == "a *"
        with pytest.raises(HostError, match=r"no \*"):
            await session.call_tool("bad")


@pytest.mark.parametrize(("policy", "is_withheld"), [("deny", True), ("ask", True), ("warn", False)])
async def test_only_a_guards_failure_withholds(world, policy, is_withheld):
    world.python(failing(policy))
    async with world.session() as session:
        result = (await session.after_tool(*LS, "s3")).result
    assert ("withheld" in result, "s3" in result) == (is_withheld, not is_withheld)
    assert ("hooks disable g" in world.reported) == is_withheld


async def test_a_deny_does_not_carry_a_result_past_a_guard(world):
    world.python(MASK + '    p.hook("tool_call_after", order=-1)(lambda e, ctx: ctx.deny("No."))\n')
    async with world.session() as session:
        assert "withheld" in (await session.after_tool(*LS, "s3")).result


async def test_a_result_past_the_limit_is_withheld(world):
    world.python(MASK)
    async with world.session() as session:
        assert "too large" in (await session.after_tool(*LS, "x" * (EVENT_BYTES + 1))).result


async def test_a_server_withholds_by_a_modify(world):
    world.python(failing("deny"))
    async with in_process(world) as client:
        reply = await decide(client, {"name": "tool_call_after", "payload": {"content": "s3"}})
    assert reply["decision"] == "modify" and "withheld" in reply["payload"]["content"]
