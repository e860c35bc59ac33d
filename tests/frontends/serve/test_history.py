"""The page's rows: one for each call, with the decision that its caller got."""

import asyncio
import fcntl
import json

import httpx
import psutil
import pytest

from kward_host import Plugin
from kward_host.frontends.serve.page import history
from support.serving import BEARER, PYTHON_GUARD, decide, in_process, shell_event
from support.world import SHELL, until

BASH = {"hook_event_name": "PreToolUse", "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "rm x"}}


async def rows(client, **wanted):
    return (await client.get("page/history", params=wanted)).raise_for_status().json()["rows"]


def summary(found):
    return [(row["decision"], row["hook"]) for row in found]


def write_log(world, *records):
    lines = [record if isinstance(record, str) else json.dumps(record) for record in records]
    world.write(world.kward / "logs/hooks.jsonl", "\n".join(lines) + "\n")


def result(minute, **fields):
    return {
        "timestamp": f"2026-01-01T10:{minute:02}:00.000Z",
        "kind": "result",
        "event_id": f"e{minute}",
        "decision": "allow",
    } | fields


async def test_the_stages_of_a_tool_call_are_one_row(world):
    world.python(PYTHON_GUARD + 'p.hook("tool_call_before", id="first")(lambda: None)')
    async with in_process(world) as client:
        await decide(client, BASH, "claude-code")
        [row] = await rows(client)
    assert (row["decision"], row["hook"], row["event"], row["frontend"]) == ("deny", "guard", SHELL, "claude-code")


async def test_an_ask_that_became_a_deny_is_a_deny(world):
    world.python(f"""
        p.hook("{SHELL}", id="change", order=1)(lambda event, ctx: ctx.modify(command="ls -l"))
        p.hook("{SHELL}", id="ask", order=2)(lambda: "ask")
    """)
    async with in_process(world) as client:
        await decide(client, shell_event("ls"))
        assert summary(await rows(client, decision="deny")) == [("deny", "ask")]
        assert await rows(client, decision="ask") == []


async def test_an_observed_hook_is_not_named_as_deciding(world):
    world.python(PYTHON_GUARD)
    world.config(kward_host={"observe": ["guard"]})
    async with in_process(world) as client:
        await decide(client, shell_event("rm x"))
        [row] = await rows(client, hook="guard")
    assert (row["decision"], row["hook"], [run["observed"] for run in row["runs"]]) == ("allow", "", [True])


async def test_a_host_with_no_home_shows_what_it_has_decided_itself(world):
    plugin = Plugin()
    plugin.hook(SHELL, id="guard")(lambda: "deny")
    async with in_process(world, home=None, plugins=[plugin]) as client:
        await decide(client, shell_event("ls"))
        assert summary(await rows(client)) == [("deny", "guard")]


async def test_times_choose_the_rows_and_the_newest_come_first(world, monkeypatch):
    monkeypatch.setattr(history, "ROWS", 3)
    write_log(world, *map(result, range(10)))
    async with in_process(world) as client:
        assert [row["id"] for row in await rows(client, until="2026-01-01T11:05+01:00")] == ["e5", "e4", "e3"]
        assert [row["id"] for row in await rows(client, since="2026-01-01T10:08Z")] == ["e9", "e8"]


async def test_damaged_and_foreign_records_do_not_hide_the_rest(world):
    odd = result(2, decision=["x"], messages="text", session={"a": 1})
    write_log(world, result(0), '{"timestamp": "2026', result(1, timestamp="never"), odd, {"kind": "disable"}, "[]")
    async with in_process(world) as client:
        assert [row["id"] for row in await rows(client)] == ["e2", "e0"]


@pytest.mark.parametrize("time", ["yesterday", "0001-01-01T00:00+10:00"])
async def test_a_bad_time_names_its_field(world, time):
    async with in_process(world) as client:
        reply = await client.get("page/history", params={"since": time})
    assert (reply.status_code, reply.json()["field"]) == (400, "since")


async def test_two_calls_with_one_id_are_two_rows_and_each_opens_its_own_call(world):
    world.python(PYTHON_GUARD)
    world.config(kward_host={"record": True})
    async with in_process(world) as client:
        for command in ("rm x", "ls"):
            await decide(client, shell_event(command) | {"id": "same"})
            await rows(client)
        found = await rows(client)
        await until(
            lambda: sum(path.read_text().count("\n") for path in world.kward.glob("host/recordings/*.jsonl")) == 2
        )
        opened = [await client.get("page/call", params={"id": row["id"], "until": row["time"]}) for row in found]
    assert summary(found) == [("allow", ""), ("deny", "guard")]
    assert [each.json()["call"]["payload"]["command"] for each in opened] == ["ls", "rm x"]


async def test_with_recording_off_it_says_why_a_call_cannot_be_opened(world):
    async with in_process(world) as client:
        reply = await client.get("page/call", params={"id": "e", "until": "2026-01-01T00:00Z"})
    assert reply.json()["why_not"].startswith("Recording is off")


async def test_the_figures_outlive_the_server(world):
    world.python(PYTHON_GUARD)
    async with in_process(world) as client:
        await decide(client, shell_event("rm x"))
    async with in_process(world) as client:
        [figures] = (await client.get("page/figures")).json()["hooks"]
    assert (figures["hook"], figures["runs"], figures["denies"]) == ("guard", 1, 1)


async def test_a_query_holds_up_no_decision_and_ends_when_its_caller_leaves(world, serve):
    world.python(PYTHON_GUARD)
    write_log(world, result(0))
    server = serve()

    def readers():
        return [each for each in psutil.Process(server.process.pid).children() if "-I" in each.cmdline()]

    with world.write(world.kward / "host/log-index.lock", "").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # The query now waits for as long as we like.
        async with httpx.AsyncClient(base_url=server.url, headers=BEARER, trust_env=False) as client:
            query = asyncio.create_task(rows(client))
            await until(readers)
            [reader] = readers()
            assert (await decide(client, shell_event("rm x")))["decision"] == "deny"
            query.cancel()
            await until(lambda: not reader.is_running())


async def test_each_of_many_calls_at_once_is_in_the_log_before_its_reply(world):
    world.python(PYTHON_GUARD)

    async def is_logged(client, number):
        await decide(client, shell_event("ls") | {"id": f"e{number}"})
        return [record["kind"] for record in world.audit if record["event_id"] == f"e{number}"]

    async with in_process(world) as client:
        assert await asyncio.gather(*(is_logged(client, n) for n in range(30))) == [["handler", "result"]] * 30
