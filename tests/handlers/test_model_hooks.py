"""Prompt, agent and MCP hooks in config.json."""

import json
import sys
import threading

import pytest

from support.hook_files import JUDGE, check, run_shell
from support.scripted_model import Status
from support.world import PROJECT, SHELL

DENY = '{"decision": "deny", "message": "No."}'


def guard(world, event=SHELL, **entry):
    world.config(hooks={event: {"id": "g", "failure_policy": "deny", **entry}}, mcpServers={"j": JUDGE})


async def test_a_prompt_hook_makes_one_request_with_the_event_and_no_tools(world, model):
    guard(world, type="prompt", prompt="Is this safe?")
    model.script(f"```json\n{DENY}\n```", '{"decision": "modify", "payload": {"command": "ls -l"}}')
    async with world.session() as session:
        assert (await run_shell(session, "rm é")).message == "No."
        assert (await run_shell(session)).payload["arguments"] == {"command": "ls -l"}
    question, _, event = model.requests[0]["messages"][1]["content"].partition("\n\nThe event: ")
    assert (question, json.loads(event)["payload"]["command"], model.tools()) == ("Is this safe?", "rm é", [])


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("It looks fine.", "invalid JSON"),
        (" ", "Prompt hook failed"),
        ("```json\n{}\n```", "gave no decision"),
        ('{"safe": true}', "no decision"),
        (Status(401, "bad key for quokka"), "HTTP 401"),
        (threading.Event(), "timed out"),
    ],
)
async def test_a_model_that_gives_no_decision_fails_by_policy(world, model, reply, cause):
    guard(world, type="prompt", prompt="?", timeout_seconds=0.3 if cause == "timed out" else 30)
    model.script(reply)
    outcome = await check(world, "quokka")
    if cause == "timed out":
        reply.set()
    assert not outcome.allowed and cause in outcome.message and "quokka" not in json.dumps(world.audit)


async def test_with_no_model_or_server_they_fail_by_policy_and_doctor_says_so(world):
    entries = [
        {"type": "prompt", "prompt": "?"},
        {"type": "mcp_tool", "server": "judge", "tool": "t"},
        {"type": "agent", "prompt": "?", "failure_policy": "deny"},
        {"prompt": "?"},
        {"type": "mcp_tool", "server": "j"},
    ]
    world.config(hooks={"tool_call_before": entries}, mcpServers={"judges": JUDGE})
    assert [run.decision for run in (await check(world)).trace] == ["warn", "warn", "deny"]
    said = world.cli("hooks", "doctor").stdout
    assert said.count("cannot start: No model is set") == 2 and "Did you mean judges?" in said
    assert 'needs "type": "prompt"' in said and 'needs "tool"' in said and "does not judge what the agent" in said


async def test_a_tool_of_a_real_mcp_server_decides(world):
    server = {"command": sys.executable, "args": [str(PROJECT / "tests/support/mcp_tools.py")], "timeout_seconds": 30}
    entry = {"type": "mcp_tool", "server": "s", "tool": "say.back", "input": {"text": DENY}, "timeout_seconds": 30}
    world.config(hooks={SHELL: entry}, mcpServers={"s": server})
    assert (await check(world)).message == "No."


async def test_an_mcp_tool_gets_as_much_of_the_event_as_it_takes(world):
    for tool, keys in (("judge", {"name", "payload", "workspace"}), ("picky", {"name"})):
        guard(world, type="mcp_tool", server="j", tool=tool)
        assert await check(world)
        assert json.loads((world.work / "judged.json").read_text()).keys() & {"name", "payload", "workspace"} == keys


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        ({"tool": "judg"}, "Did you mean judge?"),
        ({"input": {"fail": 1, "reply": '{"decision": "allow"}'}}, "an error of the tool"),
        ({"input": {"reply": "fine"}}, "invalid JSON"),
        ({"input": {"reply": " " * 1_100_000}}, "limit of 1 MiB"),
        ({"input": {"hang": True}, "timeout_seconds": 0.3}, "0.3s"),
    ],
)
async def test_an_mcp_failure_names_its_cause(world, entry, cause):
    guard(world, **{"type": "mcp_tool", "server": "j", "tool": "judge"} | entry)
    outcome = await check(world)
    assert not outcome.allowed and cause in outcome.message
