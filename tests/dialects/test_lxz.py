"""Each rule of LXZ's manual. Its routes are in tests/frontends/serve."""

import asyncio
import json
import random
import re
import sys
from contextlib import suppress

import pytest

from kward_host import HostError
from kward_host.base.errors import Failure
from kward_host.dialects.lxz.definition import Definition
from kward_host.dialects.lxz.hook import read_reply
from support.generate import json_value
from support.hook_files import JUDGE, check, cli, endpoint, lxz, run_shell, says
from support.world import alive, pid_in, ran, until

GO = says({"action": "continue"})
BLOCK = says({"action": "block", "reason": "No."})
DATA = ["event", "tool_name", "args", "session_id", "run_id", "event_id", "sequence", "occurred_at"]
NO_COMMAND = {"command": "", "args": []}


async def test_a_command_gets_its_data_in_a_variable_with_no_shell_and_no_stdin(world):
    script = f'printf %s "$LXZ_HOOK_DATA" >data; printf "%s|" "$@" "$PWD" "$(cat)" >seen; echo noise >&2; {GO}'
    lxz(world, args=["-c", script, "sh", "$HOME *", "~"])
    async with world.session() as session:
        session.id = "s"
        outcome = await run_shell(session, "echo é; $(touch spliced)")
    assert outcome.decision == "allow" and not (world.work / "spliced").exists()
    assert (world.work / "seen").read_text() == f"$HOME *|~|{world.work}||"
    data = json.loads(raw := (world.work / "data").read_text())
    assert list(data) == DATA and "é" in raw and json.loads(data["args"]) == {"command": "echo é; $(touch spliced)"}
    assert [data[key] for key in DATA[:2] + DATA[3:6]] == [
        "BeforeToolCall",
        "run_shell_command",
        "s",
        None,
        outcome.event_id,
    ]


async def test_files_run_in_the_order_of_their_names_until_one_blocks(world):
    for name, script in {"c": GO, "b": BLOCK, "a": GO, "a-1": GO}.items():
        lxz(world, script, name)
    lxz(world, BLOCK, "0", enabled=False)
    outcome = await check(world)
    assert (outcome.allowed, outcome.message, ran(outcome)) == (
        False,
        "No.",
        ["lxz:a-1.json", "lxz:a.json", "lxz:b.json"],
    )


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ("true", "no output"),
        (says("BLOCK: old style"), "Invalid hook decision"),
        (says('```json\n{"action":"continue"}\n```'), "Invalid hook decision"),
        (f"{GO}; {GO}", "Invalid hook decision"),
        (says({"action": "continue", "reason": "extra"}), "Invalid hook decision"),
        (says({"action": "Continue"}), "Invalid hook decision"),
        (says({"action": "block", "reason": " "}), "Invalid hook decision"),
        (says('{"action":"block","action":"continue"}'), "Invalid hook decision"),
        (f"{GO}; exit 3", "exit 3"),
        (f"{GO}; head -c 1100000 /dev/zero | tr '\\0' ' '", "limit of 1 MiB"),
        (f"head -c 2000000 /dev/zero >&2; {GO}", "limit of 1 MiB"),
    ],
)
async def test_all_but_a_strict_decision_fails_and_blocks(world, script, cause):
    lxz(world, script)
    outcome = await check(world)
    assert not outcome.allowed and outcome.trace[0].failed and cause in outcome.message


async def test_data_too_large_for_a_variable_is_never_cut(world):
    lxz(world, GO)
    assert "larger than the system allows" in (await check(world, "x" * 3_000_000)).message


@pytest.mark.parametrize("cancelled", [False, True])
async def test_a_timeout_of_at_least_a_second_or_a_cancellation_ends_the_tree(world, cancelled):
    leave = "setsid" if sys.platform == "linux" else ""
    lxz(world, f"sleep 60 & echo $! >a; {leave} sleep 60 & echo $! >b; wait", timeout_secs=20 if cancelled else 0)
    async with world.session() as session:
        call = asyncio.create_task(run_shell(session))
        pids = [await pid_in(world.work / name) for name in "ab"]
        if cancelled:
            call.cancel()
            await asyncio.wait([call])
        else:
            assert "timed out after 1s" in (await call).message
    await until(lambda: not any(map(alive, pids)))


async def test_after_a_tool_a_block_or_a_failure_only_warns(world):
    lxz(world, BLOCK, event="AfterToolCall")
    lxz(world, "exit 1", "b", event="AfterToolCall")
    outcome = await world.emit("tool_call_after", tool_name="x", arguments={}, content="")
    assert outcome.allowed and outcome.warnings[0] == "No." and "exit 1" in outcome.warnings[1]


async def test_other_events_run_where_kward_has_them_and_doctor_says_so(world):
    for event in ("BeforeFileWrite", "BeforeCommit", "OnError", "BeforeCommand"):
        lxz(world, f'echo "$LXZ_HOOK_DATA" | grep -q secret && {BLOCK}', event, event=event)
    async with world.session() as session:
        assert (await session.check_tool("write_file", {"path": "a", "content": "secret"})).message == "No."
        assert (await session.emit("git_commit_before", {"message": "secret"})).message == "No."
    said = world.cli("hooks", "doctor").stdout
    assert "may never fire BeforeCommit" in said and re.search("notice: .*OnError never runs", said)
    assert re.search("warning: .*BeforeCommand never runs", said) and "BeforeCommand never runs" in world.reported


async def test_http_gets_the_data_as_a_post_and_fails_open(world):
    blocks = [(200, '{"action":"block","reason":"No.","more":1}'), (201, '{"action":"block"}')]
    failures = [(500, '{"action":"block","reason":"No."}'), (200, "<html>"), (200, '{"action":"halt"}'), (200, "")]
    with endpoint((200, '{"action":"continue","more":1}'), *blocks, *failures) as server:
        lxz(world, **NO_COMMAND, handler={"Http": {"url": server.url}})
        async with world.session() as session:
            outcomes = [await run_shell(session) for _ in range(7)]
            server.shutdown()
            server.server_close()
            outcomes.append(await run_shell(session))
    assert [each.decision for each in outcomes] == ["allow", "deny", "deny", *["warn"] * 5]
    assert list(body := server.seen[0][2]) == DATA and body["args"] == '{"command":"ls"}'


async def test_a_prompt_is_read_as_strictly(world, model):
    lxz(world, **NO_COMMAND, handler={"Prompt": {"prompt": "Is it safe?"}})
    model.script('{"action":"continue"}', '{"action":"block","reason":"No."}', '```json\n{"action":"continue"}\n```')
    async with world.session() as session:
        first, second, third = [await run_shell(session) for _ in range(3)]
    assert first.allowed and second.message == "No." and not third.allowed and third.trace[0].failed
    assert (
        '{"action":"continue"}' in model.system() and "run_shell_command" in model.requests[0]["messages"][1]["content"]
    )


async def test_an_mcp_tool_is_read_as_strictly(world):
    world.config(mcpServers={"j": JUDGE})
    for name, reply in {"a": '{"action":"continue"}', "b": ""}.items():
        handler = {"Mcp": {"server": "j", "tool": "judge", "arguments": json.dumps({"reply": reply})}}
        lxz(world, name=name, **NO_COMMAND, handler=handler)
    assert [(run.decision, run.failed) for run in (await check(world)).trace] == [("allow", False), ("deny", True)]
    assert json.loads((world.work / "judged.json").read_text())["args"] == '{"command":"ls"}'


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"event": "beforeToolCall"}, "Did you mean BeforeToolCall"),
        ({"enabled": "true"}, "without quotes"),
        ({"args": "-c true"}, "list of texts"),
        ({"command": ""}, 'needs "command"'),
        ({"handler": {"type": "http", "url": "http://a"}}, "object with one key"),
        ({"handler": {"http": {"url": "http://a"}}}, "Did you mean Http"),
        ({"handler": {"Mcp": {"server": "a", "tool": "b", "arguments": {"a": 1}}}}, "inside a string"),
        ({"handler": {"Agent": {"prompt": "x"}}}, "LXZ does not allow"),
        ({"handler": {"PluginCommand": {"approved": True}}}, "only LXZ itself"),
    ],
)
def test_a_wrong_definition_is_named_and_nothing_is_trusted(world, fields, words):
    lxz(world, GO, "0", trusted=False)
    with pytest.raises(HostError, match=f"a.json: .*{words}"):
        lxz(world, **fields)
    assert not (world.kward / "trusted_workspace_hooks.json").exists()


@pytest.mark.parametrize("key", ["name", "event", "command", "args", "enabled", "timeout_secs"])
def test_every_field_but_handler_is_required(world, key):
    fields = json.loads(lxz(world, trusted=False).read_text())
    del fields[key]
    with pytest.raises(ValueError, match=f'lacks "{key}"'):
        Definition.read(fields)


async def test_a_watching_host_reports_a_new_file_and_runs_it_once_it_is_trusted(world):
    async with world.session(watch=True) as session:
        path = lxz(world, BLOCK, trusted=False)
        await until(lambda: "a.json: is not trusted" in world.reported)
        assert not (await run_shell(session)).trace
        cli("hooks", "trust", path)
        await until(lambda: session.hooks)
        assert not await run_shell(session)


async def test_a_watching_host_never_runs_a_changed_file(world):
    lxz(world, BLOCK)
    async with world.session(watch=True) as session:
        lxz(world, "touch changed", trusted=False)
        await until(lambda: "has changed since it was trusted" in world.reported)
        await run_shell(session)
    assert not (world.work / "changed").exists()


async def test_a_watching_host_drops_a_removed_file(world):
    path = lxz(world, BLOCK)
    async with world.session(watch=True) as session:
        assert session.hooks
        path.unlink()
        await until(lambda: not session.hooks)


async def test_a_changed_file_denies_until_it_is_disabled(world):
    lxz(world, BLOCK)
    path = lxz(world, GO, trusted=False)
    assert "has changed" in (await check(world)).message
    cli("hooks", "disable", path)
    assert await check(world)


async def test_the_hooks_commands_cover_them(world):
    lxz(world, command="no-such-program")
    [listed] = json.loads(world.cli("hooks", "list", "--json").stdout)
    assert (listed["id"], listed["language"], listed["failure_policy"]) == ("lxz:a.json", "lxz", "deny")
    assert "no-such-program is not on PATH" in world.cli("hooks", "doctor").stdout
    cli("hooks", "disable", "lxz:a.json")
    assert await check(world)
    cli("hooks", "enable", "lxz:a.json")
    assert not await check(world)
    assert "a.json is not trusted" in cli("hooks", "untrust") and await check(world)


def test_no_value_crashes_a_reader_or_passes_by_chance():
    rng = random.Random(1)
    sound = {"name": "a", "event": "BeforeCommit", "command": "a", "args": [], "enabled": True, "timeout_secs": 1}
    for _ in range(1000):
        value = json_value(rng, 2)
        inner = dict.fromkeys(("url", "headers", "prompt", "server", "tool", "arguments"), value)
        with suppress(ValueError):
            Definition.read(sound | {rng.choice([*sound, "handler"]): value})
        with suppress(ValueError):
            Definition.read(sound | {"handler": {rng.choice(["Http", "Prompt", "Mcp"]): inner}})
        with pytest.raises(Failure):
            read_reply(json.dumps(rng.choice([value, {"action": value}, {"action": "continue", "a": value}])), False)
