"""A plugin that serves the host's model to OpenAI's own client, on the managed Ruby."""

import threading
from contextlib import asynccontextmanager

import httpx
import openai
import pytest

from kward_host import HostError
from support.scripted_model import Status
from support.world import PROJECT

HELLO = [{"role": "user", "content": "hello"}]


@asynccontextmanager
async def served(world):
    world.plugin("route.rb", (PROJECT / "tests/support/openai_route.rb").read_bytes())
    async with world.session() as session, httpx.AsyncClient(trust_env=False) as http:
        url = f"http://127.0.0.1:{(await session.run_command('listen')).message}/v1"
        yield openai.AsyncOpenAI(base_url=url, api_key="none", max_retries=0, http_client=http).chat.completions


@pytest.fixture(autouse=True)
def on_the_managed_ruby(managed, monkeypatch):
    monkeypatch.setenv("KWARD_HOST_RUBY", "managed")
    monkeypatch.delenv("KWARD_HOST_CODEC", raising=False)


async def test_a_plain_request_gets_the_answer_and_its_usage(world, model):
    model.script(['{"a"', ":1}"])
    schema = {"name": "n", "strict": True, "schema": {"type": "object", "properties": {"a": {"type": "integer"}}}}
    async with served(world) as completions:
        reply = await completions.create(
            model="llama3:8b",
            messages=[{"role": "system", "content": "Be brief."}, *HELLO],
            max_tokens=7,
            response_format={"type": "json_schema", "json_schema": schema},
        )
    assert (reply.choices[0].message.content, reply.usage.total_tokens) == ('{"a":1}', 15)
    [request] = model.requests
    assert request["messages"] == [{"role": "system", "content": "Be brief."}, *HELLO]
    assert (request["model"], request["max_completion_tokens"]) == ("llama3:8b", 7)
    assert request["response_format"]["json_schema"]["schema"]["properties"] == {"a": {"type": "integer"}}


async def test_a_streamed_request_gets_each_piece_before_the_model_has_the_next(world, model):
    first_arrived = threading.Event()
    model.script(["hé", first_arrived, "llo"])
    pieces = []
    async with served(world) as completions:
        async for chunk in await completions.create(model="m", messages=HELLO, stream=True):
            pieces.append((chunk.choices[0].delta.content, first_arrived.is_set()))
            first_arrived.set()
    assert pieces == [("hé", False), ("llo", True)]


async def test_a_model_that_the_provider_lacks_gives_way_to_the_configured_one(world, model):
    model.script(Status(404), "hi")
    async with served(world) as completions:
        assert (await completions.create(model="codex-only", messages=HELLO)).choices[0].message.content == "hi"
    assert [request["model"] for request in model.requests] == ["codex-only", "scripted"]
    assert "no model codex-only" in world.reported


async def test_a_refusal_has_its_status_and_only_the_user_gets_its_words(world, model):
    model.script(Status(401, "key sk-1 is wrong"))
    async with served(world) as completions:
        with pytest.raises(openai.AuthenticationError) as refusal:
            await completions.create(model="m", messages=HELLO)
        with pytest.raises(openai.UnprocessableEntityError, match="message 0"):
            await completions.create(model="m", messages=[{"role": "tool", "content": "a"}])
    assert "sk-1" not in str(refusal.value) and "sk-1" in world.reported


async def test_no_model_is_kwards_authentication_error(world):
    async with served(world) as completions:
        with pytest.raises(openai.InternalServerError, match=r"503.*No model is set"):
            await completions.create(model="m", messages=HELLO)


async def test_cancelling_ends_a_stream_that_is_waiting(world, model):
    never = threading.Event()
    model.script(["a", never])
    world.ruby(
        """
        p.command("x") do
          token = Kward::Cancellation.new
          p.host.codex_responses.stream(model: "m", input: [{ role: "user", content: "a" }], cancellation: token) { Thread.new { token.cancel! } }
        end
        """,
        id="a",
    )
    async with world.session() as session:
        with pytest.raises(HostError, match="CancelledError"):
            await session.run_command("x")
    never.set()
