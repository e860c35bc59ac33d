import json

from support.serving import PYTHON_GUARD, decide, in_process
from support.world import PROJECT

PLACE = {
    "session_id": "s",
    "transcript_path": "/far/.claude/projects/-far-my-project/s.jsonl",
    "cwd": "/far/my.project",
}


def before(tool, cwd=PLACE["cwd"], **given):
    return PLACE | {"hook_event_name": "PreToolUse", "cwd": cwd, "tool_name": tool, "tool_input": given}


def ruling(answer):
    own = answer["hookSpecificOutput"]
    return own["permissionDecision"], own["permissionDecisionReason"]


async def test_an_ask_a_rewrite_a_warning_and_context_come_in_claudes_shape(world):
    world.python("""
        p.hook("tool_call_before", order=1)(lambda event, ctx: ctx.modify(arguments={"path": "safe/a"}, context="Moved."))
        p.hook("file_change_before", order=2)(lambda event, ctx: ctx.warn(f"Writing {event['path']}."))
        p.hook("file_change_before", order=3)(lambda event, ctx: ctx.say("Hello.") or ctx.ask("Sure?"))
    """)
    async with in_process(world) as client:
        answer = await decide(client, before("Write", file_path="/far/my.project/a", content="x"), "claude-code")
    assert answer == {
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "additionalContext": "Moved.",
            "permissionDecision": "ask",
            "permissionDecisionReason": "Sure?",
            "updatedInput": {"file_path": "/far/my.project/safe/a", "content": "x"},
        },
        "systemMessage": "Hello.\nWriting safe/a.",
    }


async def test_paths_stay_relative_to_the_project_after_a_cd(world):
    world.python('p.hook("file_change_before", match={"path": "config/*"})(lambda event, ctx: ctx.deny(event["path"]))')
    async with in_process(world) as client:
        for cwd in ("/far/my.project", "/far/my.project/config"):
            answer = await decide(client, before("Write", cwd, file_path="/far/my.project/config/a"), "claude-code")
            assert ruling(answer) == ("deny", "config/a")
        assert await decide(client, before("Write", file_path="/far/my.project2/config/a"), "claude-code") == {}


async def test_the_recorded_events_pass_and_a_guard_denies(world):
    world.python(PYTHON_GUARD)
    recorded = [json.loads(line) for line in (PROJECT / "tests/support/recorded.jsonl").read_text().splitlines()]
    events = [event for name, event in recorded if name.startswith("claude-code")]
    async with in_process(world) as client:
        assert len(events) > 10 and [await decide(client, event, "claude-code") for event in events] == [{}] * len(
            events
        )
        assert ruling(await decide(client, before("Bash", command="rm x"), "claude-code")) == ("deny", "Not that.")
        reply = await client.post("hooks/claude-code", json={"tool_name": "Bash"})
    assert (reply.status_code, reply.json()["field"]) == (400, "hook_event_name")


async def test_what_cannot_load_denies_a_tool_and_lets_the_agent_stop(world):
    world.write(world.kward / "config.json", "{,")
    async with in_process(world) as client:
        decision, reason = ruling(await decide(client, before("Bash", command="ls"), "claude-code"))
        assert decision == "deny" and "config.json:1" in reason
        assert list(await decide(client, PLACE | {"hook_event_name": "Stop"}, "claude-code")) == ["systemMessage"]


async def test_the_permission_policy_reads_paths_from_the_callers_project(world):
    world.config(permissions={"enabled": True, "mode": "workspace-write", "write_scopes": ["src/**"]})
    async with in_process(world) as client:
        assert await decide(client, before("Write", file_path="/far/my.project/src/a"), "claude-code") == {}
        answer = await decide(client, before("Write", file_path=f"{world.work}/src/a"), "claude-code")
    assert ruling(answer) == ("deny", "path outside write scopes: write_file")
