"""What is not understood in a file or a reply of Kward, Kairo Code or LXZ is never passed over in silence."""

import json

import pytest

from support.hook_files import activate, check, cli, endpoint, lxz, plugin, run_shell, says, sh
from support.world import SHELL, shell

CLAUDES_DENY = {"hookSpecificOutput": {"permissionDecision": "deny"}}


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ('{"decision":"deny","decision":"allow"}', "repeated key"),
        ({"decision": "allow"} | CLAUDES_DENY, "key that is not read"),
        ({"decision": "warn", "continue": False}, "key that is not read"),
    ],
)
async def test_a_refusal_hidden_in_kwards_reply_fails_the_hook(world, reply, cause):
    world.guard(says(reply))
    outcome = await world.emit()
    assert outcome.trace[0].failed and cause in outcome.message


@pytest.mark.parametrize(
    ("reply", "decision", "words"),
    [
        ({"decision": "deny", "mesage": "No."}, "deny", "key mesage, which is not read. Did you mean message?"),
        ('{"decision":"allow","decision":"deny"}', "deny", "repeats the key decision"),
        ({"decision": "allow", "payload": {"command": "pwd"}}, "allow", "only a modify applies"),
        ({"decision": "modify", "command": "pwd"}, "modify", "key command"),
    ],
)
async def test_the_rest_of_kwards_reply_is_reported_once(world, reply, decision, words):
    world.config(hooks={SHELL: says(reply)})
    async with world.session() as session:
        decisions = [(await shell(session)).decision for _ in range(2)]
    assert decisions == [decision] * 2 and world.reported.count(words) == 1


async def test_a_workspace_files_other_keys_are_reported(world):
    world.write(world.work / ".kward/hooks.json", json.dumps({"$schema": "", "permissions": {}, "PreToolUse": []}))
    cli("hooks", "trust")
    await world.emit()
    assert [each.message.split('"')[1] for each in world.diagnostics] == ["permissions", "PreToolUse"]


async def test_an_mcp_servers_other_keys_are_reported(world):
    servers = {"s": {"type": "stdio", "command": "true", "disabled": True}}
    world.config(mcpServers=servers, hooks={SHELL: {"type": "mcp_tool", "server": "t", "tool": "t"}})
    await world.emit()
    assert [each.message.partition(",")[0] for each in world.diagnostics] == ["mcpServers.s has the key disabled"]


@pytest.mark.parametrize(
    "reply",
    [
        '{"decision":"block","decision":"continue"}',
        CLAUDES_DENY | {"permissionDecision": "allow"},
        {"decision": "continue", "action": "block"},
        {"decision": "continue", "result": {"ok": False}},
    ],
)
async def test_no_refusal_hides_in_kairos_reply(world, reply):
    activate(plugin(world, sh(says(reply))))
    assert not await check(world)


async def test_the_rest_of_kairos_reply_is_reported(world):
    activate(plugin(world, sh(says({"decision": "continue", "injectedContext": "x"}))))
    assert await check(world) and "key injectedContext" in world.reported


async def test_a_kairo_block_that_can_stop_nothing_warns(world):
    activate(plugin(world, sh("echo No. >&2; exit 2"), event="SubagentStop"))
    assert (await world.emit("worker_job_failed")).warnings == ["No."]


@pytest.mark.parametrize(
    ("top", "group", "entry", "words"),
    [
        ({"Stop": []}, {}, {}, "Stop is not read here"),
        ({"env": {}}, {}, {}, "the key env is not read"),
        ({}, {"if": "Bash"}, {}, "its group's key if is not read"),
        ({}, {}, {"async": True}, "its key async is not read"),
    ],
)
def test_a_review_names_a_bundles_unread_keys(world, top, group, entry, words):
    hooks = {"PreToolUse": [group | {"hooks": [sh("true", **entry)]}]}
    world.write("p/hooks/hooks.json", json.dumps({"hooks": hooks} | top))
    assert words in activate(world.root / "p")[1]


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"matcher": "Bash"}, "its key matcher is not read"),
        ({"handler": {"Prompt": {"prompt": "?", "modle": "m"}}}, "Prompt handler's key modle is not read"),
        ({"handler": {"Prompt": {"prompt": "?"}}}, "its command does not run"),
    ],
)
async def test_an_lxz_files_unread_keys_are_reported(world, fields, words):
    lxz(world, **fields)
    await world.emit()
    assert words in world.reported


async def test_no_refusal_hides_in_the_other_keys_that_an_lxz_endpoint_may_send(world):
    with endpoint((200, '{"action":"continue","decision":"deny"}')) as server:
        lxz(world, command="", args=[], handler={"Http": {"url": server.url}})
        async with world.session() as session:
            assert "key that is not read" in (await run_shell(session)).warnings[0]


@pytest.mark.parametrize(
    ("section", "given", "words"),
    [
        ("permissions", {"enabled": True, "denny": [{"path": ".env"}]}, "denny is not read. Did you mean deny?"),
        ("permissions", {"enable": True, "mode": "read-only"}, "enable is not read. Did you mean enabled?"),
        ("permissions", {"mode": "read-only"}, 'mode has no effect without "enabled"'),
        ("permissions", {"enabled": True, "mode": "read_only"}, "counts as ask. Did you mean read-only?"),
        ("permissions", {"enabled": True, "deny": [{}]}, "deny has a rule that is empty"),
        ("permissions", {"enabled": True, "deny": [{"path": [".env"]}]}, "its path is not text"),
        ("permissions", {"enabled": True, "ask": [{"source": "plugins"}]}, "Did you mean plugin?"),
        ("permissions", {"enabled": True, "deny": [{"tool": "Bash"}]}, "Bash as run_shell_command"),
        ("permissions", {"enabled": True, "//": "", "mode": "ask", "deny": [{"source": "*", "tool": "a"}]}, ""),
        ("permissions", {"enabled": False, "mode": "read-only", "deny": ["anything"]}, ""),
        ("sessions", {"autoResume": True}, "Did you mean auto_resume?"),
        ("sessions", {"auto_resume": "true"}, "counts as false"),
        ("mcp_servers", {}, "Did you mean mcpServers?"),
        ("mcp", {"servers": {"a": {"command": "true"}}}, "Move its entries to mcpServers"),
    ],
)
async def test_a_slip_in_the_config_is_reported_and_a_strict_host_still_starts(world, section, given, words):
    world.config(kward_host={"strict": True}, **{section: given})
    async with world.session():
        assert words in world.reported and bool(words) == bool(world.diagnostics)


def test_doctor_finds_a_misspelt_id_in_the_config(world):
    world.python("pass", id="com.example.visits")
    world.config(plugins={"com.example.vists": {}, "com.example.other": {}})
    said = world.cli("hooks", "doctor").stdout
    assert "Did you mean com.example.visits?" in said and "com.example.other" not in said
