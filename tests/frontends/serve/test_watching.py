"""The event stream and the metrics."""

import json

from prometheus_client.parser import text_string_to_metric_families

from kward_host.frontends.serve import metrics, routes
from kward_host.frontends.serve.stream import Stream
from support.serving import PYTHON_GUARD, decide, in_process, shell_event
from support.world import SHELL


def test_the_stream_has_pans_frames_and_ends_with_the_server(world, serve):
    world.ruby('p.hook("shell_command_before") { |_, ctx| ctx.say("one\\n\\ntwo"); ctx.warn("Mind.") }')
    server = serve()
    with server.http.stream("GET", "events") as stream:
        assert stream.headers["content-type"].startswith("text/event-stream")
        server.http.post("hooks/kward", json=shell_event("a secret", id="hookevt_1"))
        server.http.post("hooks/kward", json={"name": "turn_end", "payload": {}})
        claude = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "a secret"}}
        server.http.post("hooks/claude-code", json=claude)
        server.process.terminate()
        text = stream.read().decode()
    assert server.process.wait() == 0
    frames = [frame.split("\ndata: ") for frame in text.split("\n\n") if frame.startswith("event")]
    assert [name for name, _ in frames] == ["event: hook_message", "event: hook_event"] * 2 and "secret" not in text
    said, decided = (json.loads(data) for _, data in frames[:2])
    assert said == {"message": "one\n\ntwo"} and decided["event"].pop("timestamp").endswith("Z")
    assert decided == {
        "event": {"id": "hookevt_1", "name": SHELL, "phase": "before", "payloadKeys": ["command"]},
        "result": {"decision": "warn", "warnings": ["Mind."], "messages": ["Mind."], "decisionCount": 1},
    }


async def test_a_listener_that_falls_behind_is_ended_and_the_others_go_on():
    stream = Stream()
    slow, quick = stream.frames(), stream.frames()
    await anext(slow), await anext(quick)
    for _ in range(50):
        await stream.say("x" * 100_000)
        assert len(await anext(quick)) > 100_000
    assert sum([len(part) async for part in slow]) < 1_200_000
    await quick.aclose()
    assert not stream.listeners


async def test_listeners_are_limited(world, monkeypatch):
    monkeypatch.setattr(routes, "LISTENERS", 0)
    async with in_process(world) as client:
        assert (await client.get("events")).status_code == 429


async def samples(client):
    families = text_string_to_metric_families((await client.get("metrics")).text)
    return {(s.name.removeprefix("kward_host_"), *s.labels.values()): s.value for f in families for s in f.samples}


async def test_metrics_count_decisions_failures_and_time_by_hook(world):
    odd = 'a "b"\n'
    world.python(PYTHON_GUARD + f'p.hook("turn_end", id={odd!r})(lambda event, ctx: 1 / 0)')
    async with in_process(world) as client:
        for event in (*map(shell_event, ("ls", "ls", "rm")), {"name": "turn_end", "payload": {}}):
            await decide(client, event)
        found = await samples(client)
        for n in range(20):
            await decide(client, {"name": f"invented_{n}", "payload": {}})
        assert await samples(client) == found
    for decision, count in (("allow", 2), ("deny", 1)):
        assert (
            found["decisions_total", decision, SHELL]
            == found["hook_decisions_total", decision, SHELL, "guard"]
            == count
        )
    assert (found["hook_failures_total", "turn_end", odd], found["hook_failures_total", SHELL, "guard"]) == (1, 0)
    assert found["hook_seconds_count", SHELL, "guard"] == found["hook_seconds_bucket", SHELL, "guard", "+Inf"] == 3
    assert found["hook_seconds_sum", SHELL, "guard"] > 0


async def test_hooks_beyond_the_limit_share_one_label(world, monkeypatch):
    monkeypatch.setattr(metrics, "HOOKS", 2)
    world.python('for n in range(5): p.hook("turn_end", id=f"h{n}")(lambda event, ctx: None)')
    async with in_process(world) as client:
        await decide(client, {"name": "turn_end", "payload": {}})
        runs = {key[-1]: count for key, count in (await samples(client)).items() if key[0] == "hook_seconds_count"}
    assert runs == {"h0": 1, "h1": 1, "other": 3}
