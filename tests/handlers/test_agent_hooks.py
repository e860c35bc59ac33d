"""A hook's own agent."""

import asyncio
import json

from kward_host import Plugin
from support.hook_files import activate, check, plugin, run_shell
from support.scripted_model import call
from support.world import SHELL, until

ALLOW = '{"decision": "allow"}'
GUARD = {"failure_policy": "deny", "prompt": "?"}


def notes(world):
    return [(record["hook_id"], record.get("message", "")[:7]) for record in world.audit if record["kind"] == "handler"]


async def test_it_reads_under_the_other_guards_and_triggers_no_model_hook(world, model):
    for name in ("notes", "hook-denied", "policy-denied"):
        world.write(world.work / name, f"text of {name}")
    world.python("""
        @p.hook("tool_call_before", id="py", order=1)
        def guard(event, ctx):
            return ctx.deny("Private.") if event["arguments"].get("path") == "hook-denied" else None
    """)
    world.config(
        hooks={"tool_call_before": {"id": "judge", "type": "prompt", "order": 2, **GUARD}},
        permissions={"enabled": True, "deny": [{"path": "policy-denied"}]},
    )
    activate(plugin(world, {"type": "agent", "prompt": "Look first: $ARGUMENTS"}))
    reads = [call("read_file", path=name) for name in ("notes", "hook-denied", "policy-denied")]
    model.script(ALLOW, reads, call("write_file", path="new", content="x"), '{"decision": "block", "reason": "No."}')
    assert (await check(world)).message == "No."
    assert len(model.requests) == 4 and model.tools(1) == ["read_file", "list_directory"]
    read, by_hook, by_policy = model.results[:3]
    assert "text of notes" in read and "Private." in by_hook and "matched deny rule" in by_policy
    assert {("judge", "Not run"), ("kairo:p:001", "Not run")} <= set(notes(world))
    assert not (world.work / "new").exists()


async def test_more_than_reading_is_never_passed_over_and_the_exception_ends_with_the_agent(world, model):
    inner, later, ended = [], [], asyncio.Event()

    async def afterwards():
        await ended.wait()
        later.append(await run_shell(session))

    @(own := Plugin()).hook("tool_call_after")
    async def set_off_more(event, ctx):
        inner.extend([await run_shell(session), asyncio.create_task(afterwards())])

    world.config(hooks={"git_commit_before": {"type": "agent", **GUARD}, SHELL: {"type": "prompt", **GUARD}})
    model.script(call("list_directory", path="."), ALLOW, '{"decision": "deny", "message": "Judged."}')
    async with world.session(plugins=[own]) as session:
        assert await session.emit("git_commit_before")
        assert not inner[0] and "from inside a hook's agent" in inner[0].message
        ended.set()
        assert (await until(lambda: later))[0].message == "Judged."


async def test_an_agent_that_never_decides_fails_by_policy(world, model):
    world.config(hooks={SHELL: {"type": "agent", **GUARD}})
    model.script(*[call("list_directory", path=".") for _ in range(100)])
    outcome = await check(world)
    assert not outcome.allowed and "Agent hook failed" in outcome.message and model.replies


async def test_its_reads_are_not_taken_for_claude_codes_own_call(world, model, answer):
    settings = {
        "hooks": {"PreToolUse": [{"matcher": "Read", "hooks": [{"type": "command", "command": "cat >seen; exit 2"}]}]}
    }
    world.write(world.home / ".claude/settings.json", json.dumps(settings))
    world.config(hooks={SHELL: {"type": "agent", **GUARD}}, kward_host={"claude_code": ["~/.claude/settings.json"]})
    model.script(call("read_file", path="secret"), ALLOW)
    await answer("claude-code", {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}})
    seen = json.loads((world.work / "seen").read_text())
    assert (seen["tool_name"], seen["tool_input"]) == ("Read", {"file_path": f"{world.work}/secret"})
    assert "blocked" in model.results[0]
