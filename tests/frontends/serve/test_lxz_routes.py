import json

import pytest

from support.serving import ALLOW, decide, in_process, lxz_hook

CALL = {"name": "tool_call_before", "payload": {"tool_name": "read_file", "arguments": {}}}


def files(world):
    return {path: path.read_bytes() for path in world.root.rglob("*.json")}


async def test_a_saved_hook_is_listed_runs_and_can_be_toggled(world):
    root = {"project_root": str(world.work)}
    async with in_process(world, allow_changes=True) as client:
        saved = await client.post("api/hooks/save", json={"hook": lxz_hook(), "file": "check-tool.json"} | root)
        described = lxz_hook(file="check-tool.json", trusted=True)
        assert saved.json() == {"success": True, "hook": described}
        assert (await client.get("api/hooks/list", params=root)).json() == {"success": True, "hooks": [described]}
        assert await decide(client, CALL) == {"decision": "deny", "message": "From LXZ."}
        assert (await client.post("api/hooks/toggle", json={"name": "check", "enabled": False} | root)).json()[
            "success"
        ]
        assert await decide(client, CALL) == ALLOW
        world.python('p.hook("tool_call_before")(lambda event, ctx: "deny")')
        assert (await client.post("api/hooks/reload", params=root)).json()["hooks"][0]["enabled"] is False
        assert await decide(client, CALL) == {"decision": "deny"}


async def test_a_bad_change_names_its_field_and_changes_nothing(world):
    cases = [
        ("save", {"hook": lxz_hook(), "file": "../../escaped.json"}, "file"),
        ("save", {"hook": lxz_hook("../escaped")}, "name"),
        ("save", {"hook": lxz_hook(timeout_secs="5")}, "hook"),
        ("save", {}, "hook"),
        ("save", {"hook": lxz_hook("new"), "project_root": str(world.home)}, "project_root"),
        ("save", {"hook": lxz_hook("new"), "project_root": "\0"}, "project_root"),
        ("toggle", {"name": "check", "enabled": "false"}, "enabled"),
        ("toggle", {"name": "other", "enabled": False}, "name"),
        ("reload?project_root=/elsewhere", {}, "project_root"),
    ]
    async with in_process(world, allow_changes=True) as client:
        (await client.post("api/hooks/save", json={"hook": lxz_hook()})).raise_for_status()
        before = files(world)
        for route, body, field in cases:
            reply = await client.post(f"api/hooks/{route}", json=body)
            assert (reply.status_code, reply.json()["success"], reply.json()["field"]) == (400, False, field)
        assert (await client.post("page/switch", json={"id": "other", "enabled": False})).json()["field"] == "id"
    assert files(world) == before


@pytest.mark.parametrize("broken_at_start", [False, True])
async def test_a_save_says_when_another_fault_keeps_it_from_running(world, broken_at_start):
    world.write(world.kward / "config.json", "{," if broken_at_start else "{}")
    async with in_process(world, allow_changes=True) as client:
        world.write(world.kward / "config.json", "{,")
        saved = (await client.post("api/hooks/save", json={"hook": lxz_hook()})).json()
        assert saved["success"] and "config.json:1" in saved["warning"]
        assert (await client.post("api/hooks/reload")).status_code == 409


async def test_an_untrusted_file_does_not_run_and_is_reported_once(world):
    world.write(world.work / ".lxz/hooks/check.json", json.dumps(lxz_hook()))
    claude = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}}
    async with in_process(world) as client:
        assert [await decide(client, claude, "claude-code") for _ in range(2)] == [{}, {}]
        assert "not trusted" in (await client.get("page/state")).json()["faults"][0]
    assert world.reported.count("not trusted") == 1
