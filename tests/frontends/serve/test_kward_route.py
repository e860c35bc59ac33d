import asyncio
import itertools
import json
import random

import pytest

from kward_host.frontends.serve import deciding, served
from kward_host.session import Session
from support.serving import ALLOW, DENY, GUARD, PYTHON_GUARD, TOKEN, decide, in_process, shell_event
from support.world import PATIENCE, SHELL, until

OBEDIENT = """
for n in range(3):
    p.hook("shell_command_before", order=n)(lambda event, ctx, n=n: (event["replies"][n:] or [None])[0])
    p.hook("custom", order=n)(lambda event, ctx, n=n: (event["replies"][n:] or [None])[0])
"""


def said(decision, message=None, **more):
    return {"decision": decision} | ({"message": message} if message else {}) | more


REWRITE = said("modify", "Safer.", payload={"command": "ls -l", "cwd": "/ignored"})


@pytest.mark.parametrize(
    ("replies", "expected"),
    [
        ([said("retry")], ALLOW),
        ([said("allow", context="A."), said("allow", context=["B."])], said("allow", context=["A.", "B."])),
        ([said("warn", "One."), said("warn", "Two.")], said("warn", "One.\nTwo.")),
        ([said("warn", "Mind."), REWRITE], said("modify", "Safer.\nMind.", payload={"command": "ls -l"})),
        ([said("ask", "This?"), said("warn", "Mind."), said("ask", "That?")], said("ask", "This?\nThat?\nMind.")),
        ([REWRITE, said("ask", "This?"), said("deny", "No.", context="Why.")], said("deny", "No.", context=["Why."])),
        (
            [REWRITE, said("ask", "This?")],
            said("deny", "This?\nA hook also changed command, and a reply cannot both ask and modify."),
        ),
    ],
)
async def test_the_hooks_decisions_reach_the_caller_as_one_reply(world, replies, expected):
    world.python(OBEDIENT)
    async with in_process(world) as client:
        assert await decide(client, {"name": SHELL, "payload": {"command": "ls", "replies": replies}}) == expected


async def test_a_removed_field_denies(world):
    world.python(OBEDIENT)
    replies = [said("modify", payload={"env": None}), said("modify", payload={"env": {"safe": 1}})]
    async with in_process(world) as client:
        reply = await decide(client, {"name": "custom", "payload": {"env": {"secret": 1}, "replies": replies}})
    assert reply == said("deny", "The hooks removed a field, which a reply cannot express.")


async def test_a_misspelt_event_gets_a_warning(world):
    async with in_process(world) as client:
        reply = await decide(client, {"name": "shell_comand_before", "payload": {}})
    assert reply["decision"] == "warn" and "Did you mean shell_command_before?" in reply["message"]


async def test_an_ask_is_audited_as_forwarded(world):
    world.python(OBEDIENT)
    async with in_process(world) as client:
        await decide(client, {"name": SHELL, "payload": {"replies": [said("ask")]}})
    assert world.audit[-1]["answer"] == "forwarded"


async def test_hooks_see_each_callers_own_envelope(world):
    world.ruby('p.hook("shell_command_before") { |e, ctx| sleep 0.01; ctx.deny([e.id, ctx.session_id, e.workspace[:root], e.frontend[:name], e.agent[:model], ctx.workspace_root].join(" ")) }')  # fmt: skip
    parts = {"frontend": {"name": "pan"}, "agent": {"model": "m"}, "turn": None, "later": "field"}
    async with in_process(world) as client:
        events = [shell_event("ls", id=f"hookevt_{n}", session={"id": f"s{n}"}, **parts) for n in range(20)]
        replies = await asyncio.gather(*(decide(client, event) for event in events))
        for n, reply in enumerate(replies):
            assert reply["message"] == f"hookevt_{n} s{n} /elsewhere/project pan m {world.work}"
        own_id, session, *_ = (await decide(client, shell_event("ls", id='"\n'))).pop("message").split(" ")
    assert (len(own_id), session) == (32, "")
    assert {record["event_id"] for record in world.audit} == {own_id, *(event["id"] for event in events)}


async def test_a_callers_workspace_is_never_loaded_even_if_it_is_trusted_here(world):
    other = world.write("other/.kward/hooks.json", json.dumps({"hooks": {SHELL: ["touch ran"]}})).parents[1]
    world.cli("hooks", "trust", "--workspace", other)
    world.ruby('p.hook("file_change_before", match: { path: "config/*" }) { |_, ctx| ctx.deny("Not that.") }')
    async with in_process(world) as client:
        assert await decide(client, shell_event("ls", workspace={"root": str(other)})) == ALLOW
        claude = {
            "hook_event_name": "PreToolUse",
            "cwd": str(other),
            "tool_name": "Bash",
            "tool_input": {"command": "ls"},
        }
        assert await decide(client, claude, "claude-code") == {}
        write = {"name": "file_change_before", "workspace": {"root": "/far"}, "payload": {"path": "/far/config/a"}}
        assert await decide(client, write) == DENY
    assert not list(world.root.rglob("ran"))


async def test_only_runs_the_hooks_of_the_named_languages(world):
    world.ruby(GUARD.replace("Not that.", "From Ruby."))
    world.python(
        'p.hook("shell_command_before", order=1)(lambda event, ctx: ctx.modify(command="rm"))\n' + PYTHON_GUARD
    )
    world.guard("false")
    world.plugin("broken.rb", "Kward.plugin do")
    async with in_process(world, only=["python"]) as client:
        assert await decide(client, shell_event("ls")) == DENY
        assert {hook["language"] for hook in (await client.get("page/state")).json()["hooks"]} == {"python"}


@pytest.mark.parametrize("broken", ["config", "plugin", "workspace"])
async def test_what_cannot_load_denies_until_it_is_mended(world, monkeypatch, broken):
    monkeypatch.setattr(served, "now", itertools.count(step=60).__next__)  # Requests come minutes apart.
    if broken == "workspace":
        world.write(world.work / ".kward/hooks.json", "{}")
        world.cli("hooks", "trust")
    path = {"config": world.kward / "config.json", "plugin": world.plugins / "a.py"}.get(broken)
    path = world.write(path or world.work / ".kward/hooks.json", "{,")
    async with in_process(world, watch=True) as client:
        reply = await decide(client, shell_event("ls"))
        assert reply["decision"] == "deny" and str(path) in reply["message"]
        at_the_end = await decide(client, {"name": "turn_end", "payload": {}})
        assert at_the_end["decision"] == ("warn" if broken == "config" else "allow")
        health = await client.get("health")
        assert (health.status_code, health.json()) == (503, {"ok": False})
        assert f"kward_host_undecided_total {2 * (broken == 'config')}" in (await client.get("metrics")).text
        assert str(path) in (await client.get("page/state")).json()["faults"][0]
        assert len([each for each in world.diagnostics if each.level == "error"]) == 1
        path.write_text("{}")
        async with asyncio.timeout(PATIENCE):
            while await decide(client, shell_event("ls")) != ALLOW:
                await asyncio.sleep(0.01)
        assert (await client.get("health")).json() == {"ok": True}


@pytest.mark.parametrize("value", ["[" * 200 + "]" * 200, "[" * 50_000 + "]" * 50_000, "9" * 5000, "NaN"], ids=len)
async def test_a_value_that_a_model_could_write_to_break_us_is_denied(world, value):
    async with in_process(world) as client:
        reply = await client.post("hooks/kward", content=f'{{"name": "tool_call_before", "payload": {{"a": {value}}}}}')
        assert (reply.status_code, reply.json()["decision"]) == (200, "deny")
        event = f'{{"hook_event_name": "PreToolUse", "tool_name": "T", "tool_input": {{"a": {value}}}}}'
        reply = await client.post("hooks/claude-code", content=event)
        assert reply.json()["hookSpecificOutput"]["permissionDecision"] == "deny"


async def test_a_fault_of_our_own_is_denied(world, monkeypatch):
    monkeypatch.setattr(Session, "emit", None)
    async with in_process(world) as client:
        assert (await decide(client, shell_event("ls")))["decision"] == "deny"
    assert "TypeError" in world.reported


async def test_events_beyond_the_limit_are_denied(world, monkeypatch):
    monkeypatch.setattr(deciding, "AT_ONCE", 1)
    world.guard("sh -c 'touch started; until [ -e go ]; do sleep 0.01; done'")
    async with in_process(world) as client:
        first = asyncio.create_task(decide(client, shell_event("ls")))
        await until((world.work / "started").exists)
        assert "events already" in (await decide(client, shell_event("ls")))["message"]
        (world.work / "go").touch()
        assert await first == ALLOW


@pytest.mark.parametrize(
    ("body", "field"),
    [
        (b"", "body"),
        (b'{"name": "a", ', "body"),
        ("{}".encode("utf-16"), "body"),
        (b"[]", "body"),
        (b'{"payload": {}}', "name"),
        (b'{"name": 5, "payload": {}}', "name"),
        (b'{"name": "a", "Payload": {}}', "payload"),
        (b'{"name": "a", "payload": {}, "workspace": "/x"}', "workspace"),
    ],
)
async def test_a_bad_body_gets_400_with_the_field(world, body, field):
    async with in_process(world) as client:
        reply = await client.post("hooks/kward", content=body)
    assert (reply.status_code, reply.json()["field"]) == (400, field) and field in reply.json()["error"]


async def test_no_mutation_of_a_body_gets_more_than_a_decision_or_400(world):
    world.python(PYTHON_GUARD)
    rng = random.Random(1)
    odd = [None, True, 1.5, "", "\0", "\ud800", "/", [], [[]], {}, *({key: [1]} for key in ("via", "root", "id"))]
    claude = {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"file_path": "/a", "content": ""}}
    keys = ["id", "session", "frontend", "cwd", "transcript_path", "session_id", "kward_host_via"]
    async with in_process(world) as client:
        for route, event in [("kward", shell_event("rm")), ("claude-code", claude)] * 150:
            changed = event | {rng.choice([*event, *keys]): rng.choice(odd) for _ in range(2)}
            reply = await client.post(f"hooks/{route}", content="\ufeff" + json.dumps(changed) + "\r\n")
            assert reply.status_code in (200, 400) and "The server failed" not in reply.text, changed


async def test_the_token_stays_out_of_the_audit_log(world):
    world.python(f'p.hook("shell_command_before")(lambda event, ctx: ctx.warn("I know {TOKEN}"))')
    async with in_process(world) as client:
        await decide(client, shell_event("ls"))
    assert world.audit[0]["message"] == "I know [REDACTED]"


async def test_the_hint_to_disable_a_failed_guard_goes_to_the_log_and_not_to_the_callers_model(world):
    world.guard("false")
    async with in_process(world) as client:
        reply = await decide(client, shell_event("ls"))
    assert "Hook hook failed" in reply["message"] and "hooks disable" not in reply["message"]
    assert "kward-host hooks disable hook" in world.reported
