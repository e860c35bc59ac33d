import sys

import pytest

from kward_host import HostError
from kward_host.backends.mcp import McpError, McpPool, McpServer
from kward_host.backends.model_types import ModelName
from kward_host.backends.models import Models
from kward_host.base.tasks.concurrency import Workers
from support.scripted_model import Status, Thought, call
from support.world import PROJECT, alive, children

HELLO = [{"role": "user", "content": "hello"}]


async def chat(messages=HELLO, **options):
    models = Models(None, Workers(print))
    return await models.chat(messages, models.choose(), **options)


async def test_a_chat_streams_and_gives_one_message_in_kwards_shape(model, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-this-server")
    wanted, events = call("look", at="x"), []
    model.script(Status(503), [Thought("hm"), "He", "llo", wanted])
    message = await chat(tools=[{"function": {"name": "look"}}], on_event=lambda *event: events.append(event))
    assert [kind for kind, _ in events] == ["model_retry", "reasoning_delta", "assistant_delta", "assistant_delta"]
    assert events[0][1].items() >= {"attempt": 2, "max_attempts": 3, "error": "HTTP 503: scripted failure"}.items()
    assert message.pop("usage")["total_tokens"] == 15
    assert message == {
        "role": "assistant",
        "content": "Hello",
        "provider": "local",
        "model": "scripted",
        "reasoning_summary": "hm",
        "tool_calls": [wanted],
    }
    assert model.tools() == ["look"] and "not-for-this" not in str(model.headers[0])


@pytest.mark.parametrize(
    ("replies", "words"),
    [
        ([Status(401, "bad key")], "HTTP 401: bad key"),
        ([Status(500)] * 3, "HTTP 500"),
        ([b"data: {oops\n\n"], "failed"),
    ],
)
async def test_a_providers_error_is_ours_with_its_reason(model, replies, words):
    model.script(*replies)
    with pytest.raises(HostError, match=words):
        await chat()
    assert len(model.requests) == len(replies)


async def test_a_call_without_a_result_and_a_result_without_a_call_are_mended(model):
    model.script("ok")
    stray = {"role": "tool", "tool_call_id": "nobody", "content": "x"}
    await chat([*HELLO, stray, {"role": "assistant", "tool_calls": [call("look")]}, *HELLO])
    assert [each["role"] for each in model.requests[0]["messages"]] == ["user", "assistant", "tool", "user"]
    assert "interrupted" in model.results[0]


async def test_how_a_model_is_named(world):
    local, nothing = Models("http://127.0.0.1:1/v1#small", Workers(print)), Models(None, Workers(print))
    assert local.choose() == ModelName("local", "small", "http://127.0.0.1:1/v1")
    assert local.choose("big") == ModelName("local", "big", "http://127.0.0.1:1/v1")
    assert local.choose("qwen:7b", "local").url == "http://127.0.0.1:1/v1"
    assert local.choose("ollama:qwen:7b") == nothing.choose("qwen:7b", "ollama") == ModelName("ollama", "qwen:7b")
    assert (
        "--model" in nothing.why_unusable()
        and "PROVIDER:NAME" in nothing.why_unusable("gpt")
        and not local.why_unusable()
    )
    with pytest.raises(HostError, match="nobody:x cannot be used"):
        await local.chat(HELLO, ModelName("nobody", "x"))


async def test_an_mcp_server_runs_once_in_the_workspace_and_again_after_it_dies(world):
    before, pool, work = children(), McpPool(Workers(print), "1"), str(world.work)
    entry = {"command": sys.executable, "args": [str(PROJECT / "tests/support/mcp_tools.py")], "timeout_seconds": 30}
    server = McpServer.read("my tools", entry)
    assert (await pool.tools(server, work))[0].name == "my_tools__say_back"
    pid, folder = (await pool.call(server, work, "where", {})).text.split(" ", 1)
    assert folder == work and alive(pid)
    assert (await pool.call(server, work, "misbehave", {"how": "raise"})).is_error
    with pytest.raises(McpError, match=r"no answer within 0\.2s"):
        await pool.call(server, work, "misbehave", {"how": "hang"}, 0.2)
    with pytest.raises(McpError, match="my tools failed"):
        await pool.call(server, work, "misbehave", {"how": "die"})
    assert (await pool.call(server, work, "say.back", {"text": "é"})).text == "é"
    for command, seconds in ((["missing-program"], 30), (["true"], 30), (["sleep", "60"], 0.2)):
        with pytest.raises(McpError, match="did not start"):
            await pool.tools(McpServer("bad", tuple(command), (), seconds), work)
    await pool.close()
    assert children() == before
