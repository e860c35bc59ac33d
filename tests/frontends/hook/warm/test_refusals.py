"""A refusal that no hook made is in the audit log, once, as the agent got it."""

import json

import pytest

from kward_host.base.limits import JSON_ITEMS
from support.calling import call, command_event, denial, run
from support.world import SHELL

CLAUDE = "claude-code"


def refusals(world):
    return [record for record in world.audit if record.get("refused")]


def test_a_call_that_the_host_did_not_answer_is_recorded_by_the_client(warm):
    warm.python(f'import os; p.hook("{SHELL}")(lambda: os._exit(0))')
    assert denial(CLAUDE, run("ls"))
    [record] = refusals(warm)
    assert "ended before it answered" in record["message"]
    about = {"event": "tool_call_before", "decision": "deny", "session": "s", "frontend": CLAUDE}
    assert record.items() >= (about | {"workspace": str(warm.work)}).items()


def test_hooks_that_outlast_the_callers_timeout_are_recorded_once(warm):
    warm.guard("sh -c 'grep -q slow && sleep 60; true'", timeout_seconds=90)
    assert run("ls") == {}
    assert "the hooks took more than 1s" in denial(CLAUDE, run("slow", CLAUDE, "--timeout", "6"))
    assert ["took more than 1s" in record["message"] for record in refusals(warm)] == [True]


async def test_a_failed_load_is_recorded_without_the_files_words(world, answer):
    world.python('raise ValueError("a-secret-of-the-file")')
    assert "a-secret-of-the-file" in denial(CLAUDE, await answer(CLAUDE, command_event(CLAUDE, "ls")))
    assert "it did not load" in world.audit[-1]["message"] and "a-secret" not in str(world.audit)


async def test_an_event_that_goes_ahead_unchecked_is_no_refusal(world, answer):
    world.python("def")
    assert list(await answer(CLAUDE, {"hook_event_name": "Stop"})) == ["systemMessage"]
    assert not (world.kward / "logs").exists()


@pytest.mark.parametrize("client", ["codex", "gemini"])
async def test_an_ask_that_had_to_become_a_deny_is_recorded_with_its_event(world, answer, client):
    world.python(f'p.hook("{SHELL}")(lambda event, ctx: ctx.ask("Sure?"))')
    assert "Sure?" in denial(client, await answer(client, command_event(client, "ls")))
    [record] = refusals(world)
    assert (record["decision"], record["frontend"]) == ("deny", client)


def test_an_oversized_event_is_refused_before_it_is_parsed(warm):
    event = json.dumps(command_event(CLAUDE, "ls")).encode().replace(b'"ls"', b"[" + b"[]," * JSON_ITEMS)
    assert "more items than the limit" in denial(CLAUDE, call(CLAUDE, event))
    assert "more items than the limit" in refusals(warm)[0]["message"]


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_the_hosts_log_has_its_diagnostics_and_why_it_ended(warm, log_format):
    warm.config(kward_host={"stric": True, "strict": False})
    run("ls", KWARD_HOST_LOG_FORMAT=log_format)
    warm.cli("daemon", "stop")
    [log] = (warm.kward / "host/run").glob("*.log")
    first, last = log.read_text().splitlines()
    if log_format == "json":
        assert (json.loads(first)["level"], json.loads(last)["reason"]) == ("warning", "it was told to stop")
    assert "kward_host.stric is not a setting" in first and "it was told to stop" in last
