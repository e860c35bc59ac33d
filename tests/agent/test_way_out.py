import pytest

from support.scripted_model import call
from support.talking import talking


async def test_only_the_user_is_told_how_to_switch_a_broken_guard_off(world, model):
    world.guard("false")
    model.script(call("run_shell_command", command="ls"), "I cannot.")
    async with talking(world) as talk:
        await talk.say("work")
    assert "Hook hook failed" in model.results[0] and "hooks disable" not in model.results[0]
    assert "kward-host hooks disable hook" in world.reported


@pytest.mark.parametrize("event", ["turn_end", "model_request_before"])
async def test_the_hint_enters_no_message_of_the_conversation(world, model, event):
    world.config(hooks={event: [{"id": "hook", "command": "false", "failure_policy": "deny"}]})
    model.script(*["Done."] * 4)
    async with talking(world) as talk:
        await talk.say("work")
    messages = str(talk.transcript.messages)
    assert "Hook hook failed" in messages and "hooks disable" not in messages
    assert "kward-host hooks disable hook" in world.reported


async def test_an_embedder_gets_no_hint_in_the_result_of_a_tool(world):
    world.python('p.tool("echo", description="Echo.")(lambda: "hi")', id="a")
    world.config(hooks={"tool_call_before": [{"id": "hook", "command": "false", "failure_policy": "deny"}]})
    async with world.session() as session:
        text = await session.call_tool("echo")
    assert text.startswith("Declined: Hook hook failed") and "hooks disable" not in text
    assert "kward-host hooks disable hook" in world.reported
