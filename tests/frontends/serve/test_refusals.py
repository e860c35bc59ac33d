"""What the server refuses by itself is in the audit log, as the caller got it."""

import pytest

from kward_host.base.limits import EVENT_BYTES, JSON_ITEMS
from support.serving import decide, in_process, shell_event
from support.world import SHELL

BASH = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "ls"}}


def refusals(world):
    return [record for record in world.audit if record.get("refused")]


async def test_a_deny_because_the_hooks_could_not_load_names_the_caller(world):
    world.config(kward_host={"rules": ["a-secret-of-the-file"]})
    async with in_process(world) as client:
        await decide(client, shell_event("ls", id="hookevt_1", session={"id": "s"}))
        await decide(client, BASH | {"cwd": "/elsewhere/project"}, "claude-code")
        await decide(client, {"name": "turn_end", "payload": {}})  # It only warns.
    message = "kward-host could not check this call: the hooks could not load."
    found = [(each["decision"], each["message"], each["session"], each["workspace"]) for each in refusals(world)]
    assert found == [("deny", message, "s", "/elsewhere/project")] * 2
    assert refusals(world)[0]["event_id"] == "hookevt_1"


async def test_an_ask_that_had_to_become_a_deny_follows_its_hooks_records(world):
    world.python(f"""
        p.hook("{SHELL}", order=1)(lambda event, ctx: ctx.modify(command="ls -l"))
        p.hook("{SHELL}", order=2)(lambda event, ctx: ctx.ask("Sure?"))
    """)
    async with in_process(world) as client:
        assert (await decide(client, shell_event("ls")))["decision"] == "deny"
    results = [record for record in world.audit if record["kind"] == "result"]
    assert [record["decision"] for record in results] == ["ask", "deny"]
    assert results[0]["event_id"] == results[1]["event_id"]


@pytest.mark.parametrize("route", ["kward", "claude-code"])
async def test_too_many_items_are_denied_before_they_are_parsed(world, route):
    unparsable = b'{"hook_event_name": "PreToolUse", "tool_input": [' + b"[]," * JSON_ITEMS
    async with in_process(world) as client:
        reply = await client.post(f"hooks/{route}", content=unparsable)
    assert reply.status_code == 200 and "deny" in reply.text and "more items than the limit" in reply.text
    assert [record["decision"] for record in refusals(world)] == ["deny"]


@pytest.mark.parametrize("route", ["kward", "claude-code"])
async def test_an_error_status_is_recorded_as_one(world, route):
    async with in_process(world) as client:
        await client.post(f"hooks/{route}", content=b"{}", headers={"content-length": str(EVENT_BYTES + 1)})
    [record] = refusals(world)
    assert record["decision"] == "error" and "status 413" in record["message"]


async def test_a_ctx_that_a_plugin_keeps_stays_its_own_callers(world):
    world.python(f"""
        kept = []
        @p.hook("{SHELL}")
        def remember(event, ctx):
            kept.append(ctx)
            return ctx.deny(" ".join(each.session_id for each in kept))
    """)
    async with in_process(world) as client:
        await decide(client, shell_event("ls", session={"id": "first"}))
        await decide(client, BASH | {"session_id": "second"}, "claude-code")
        reply = await decide(client, shell_event("ls", session={"id": "third"}))
    assert reply["message"] == "first second third"
