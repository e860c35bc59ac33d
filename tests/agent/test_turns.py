import asyncio
import json
import sys
import threading

import pytest

from kward_host import HostError, Plugin
from kward_host.agent.turn import Declined
from support.scripted_model import Status, Thought, call
from support.talking import Recorder, talking
from support.world import PROJECT, Approver, alive, pid_in, until

ROUND = ["model_request_before", "turn_model_request_before"]
PARSED = ["model_response_after_parse", "turn_model_response_complete", "T assistant_message"]
FITTED = ["tool_output_compact_before", "T tool_result"]


def bash(command, **more):
    return call("run_shell_command", command=command, **more)


async def test_a_whole_turn_has_kwards_order_of_events(world, model):
    recorder = Recorder()
    model.script(Status(503), [Thought("hm"), bash("echo hi"), call("write_file", path="a", content="x")], ["do", "ne"])
    async with talking(world, plugins=[recorder.plugin]) as talk:
        assert await talk.say("work") == "done"
    assert recorder.heard == [
        *("turn_start", "turn_context_build_before", "turn_context_build_after"),
        *(*ROUND, "T model_retry", "T reasoning_delta", *PARSED),
        *("T tool_call", "tool_call_before", "shell_command_before", "tool_call_after", "shell_command_after", *FITTED),
        *("T tool_call", "tool_call_before", "file_change_before", "tool_call_after", "file_change_after", *FITTED),
        *(*ROUND, "T assistant_delta", "T assistant_delta", *PARSED),
        *("T answer", "turn_end"),
    ]
    assert model.results[0] == "Exit status: 0\n\nSTDOUT:\nhi\n"
    assert talk.roles == ["user", "assistant", "tool", "tool", "assistant"]
    assert recorder.payloads("turn_end") == [{"input": "work", "answer": "done"}]
    assert recorder.events[0].agent == {"provider": "local", "model": "scripted", "reasoning": None}
    request = recorder.payloads("model_request_before")[1]
    assert [message["role"] for message in request["messages"]] == ["system", "user", "assistant", "tool", "tool"]
    assert request["tools"][0]["metadata"] == {"source": "builtin", "displayName": "run_shell_command"}


async def test_a_deny_leaves_the_file_and_a_plugins_tool_and_context_reach_the_model(world, model, either):
    kept = world.write(world.work / "keep.txt", "mine")
    either(
        """
        p.hook("file_change_before", match: { paths: ["keep.*"] }) { |_, ctx| ctx.deny("It is kept.") }
        p.hook("shell_command_before") { |_, ctx| ctx.modify(command: "echo safe", context: "Rewritten.") }
        p.tool("greet", description: "Greet") { |args, ctx| $seen = ctx.transcript.messages.size; ctx.refresh_system_message!; "hello #{args["name"]}" }
        p.prompt_context { "Seen: #{$seen || 0}" }
        """,
        """
        seen = [0]
        p.hook("file_change_before", match={"paths": ["keep.*"]})(lambda _, ctx: ctx.deny("It is kept."))
        p.hook("shell_command_before")(lambda _, ctx: ctx.modify(command="echo safe", context="Rewritten."))
        p.tool("greet", description="Greet")(lambda args, ctx: seen.append(len(ctx.transcript.messages)) or f"hello {args['name']}")
        p.prompt_context(lambda: f"Seen: {seen[-1]}")
        """,
    )
    model.script(
        [call("read_file", path="keep.txt"), call("write_file", path="keep.txt", content="theirs")],
        [bash("rm keep.txt"), call("greet", {"name": "é"})],
        "ok",
    )
    async with talking(world) as talk:
        await talk.say()
    assert kept.read_text() == "mine"
    assert model.results == [
        "mine",
        "Declined: It is kept.",
        "Exit status: 0\n\nSTDOUT:\nsafe\n\n\nRewritten.",
        "hello é",
    ]
    assert model.system(0).endswith("Seen: 0") and model.system().endswith("Seen: 6")


async def test_a_refused_prompt_is_not_stored_and_a_changed_one_is(world, model):
    world.ruby("""
        p.hook("turn_start") { |e, ctx| e.payload[:input] == "no" ? ctx.deny : ctx.modify(input: "changed", context: "A note.") }
    """)
    recorder = Recorder()
    model.script("ok")
    async with talking(world, plugins=[recorder.plugin]) as talk:
        with pytest.raises(Declined, match=r"^Declined: lifecycle hook denied the operation$"):
            await talk.say("no")
        assert recorder.heard == ["turn_start"] and not talk.transcript.path.exists()
        await talk.say("yes")
    assert model.requests[0]["messages"][-1] == {"role": "user", "content": "changed"}
    assert "A note." in model.system()


async def test_a_denied_request_becomes_the_answer(world, model):
    world.ruby('p.hook("model_request_before") { |_, ctx| ctx.deny("Offline.") }')
    recorder = Recorder()
    async with talking(world, plugins=[recorder.plugin]) as talk:
        assert await talk.say() == "Declined: Offline."
    assert recorder.heard[3:] == ["model_request_before", "T assistant_message", "T answer", "turn_end"]
    assert model.requests == [] and talk.roles == ["user", "assistant"]


async def test_a_modified_request_changes_that_request_alone(world, model):
    world.ruby("""
        p.hook("model_request_before") do |e, ctx|
          next if e.payload[:messages].size > 2
          ctx.modify(model: "other", tools: e.payload[:tools].first(1), context: "Late.",
                     messages: [{ role: "system", content: "Only this." }, { role: "user", content: "masked" }])
        end
    """)
    model.script("one", "two")
    async with talking(world) as talk:
        await talk.say("secret")
        await talk.say("again")
    first, second = model.requests
    assert (first["model"], model.tools(0), model.system(0)) == ("other", ["run_shell_command"], "Only this.\n\nLate.")
    assert "secret" not in json.dumps(first) and "secret" in json.dumps(second)
    assert second["model"] == "scripted" and talk.transcript.messages[1]["model"] == "other"


async def test_a_deny_at_the_end_asks_for_three_more_rounds_at_most(world, model):
    world.ruby('p.hook("turn_end") { |e, ctx| ctx.deny("Round #{e.turn[:rounds]} is not enough.") }')
    model.script(*"abcd")
    async with talking(world) as talk:
        assert await talk.say() == "d"
    assert model.requests[-1]["messages"][-1]["content"] == "Round 2 is not enough."
    assert "Stopping after 3 extra rounds" in world.reported


async def test_the_policy_sees_the_final_command_and_the_user_is_asked_once(world, model):
    world.config(permissions={"enabled": True, "deny": [{"command": "touch bad"}]})
    world.ruby('p.hook("shell_command_before") { |e, ctx| ctx.modify(command: "touch #{e.payload[:command]}") }')
    model.script([bash("bad"), bash("good"), call("list_directory", path=".")], "ok")
    async with talking(world, user := Approver(True)) as talk:
        await talk.say(approve_each=True)
    assert model.results == ["Declined: matched deny rule: run_shell_command", "Exit status: 0", "good"]
    assert [asked.payload["arguments"] for asked in user.asked] == [{"command": "touch good"}, {"path": "."}]


async def test_malformed_calls_get_clear_results_in_order(world, model):
    calls = [call("nope"), call("read_file", '{"path": '), bash("true"), call("read_file", "[1]"), bash(["ls"])]
    model.script([*calls, call("read_file", path="a", offset=0), bash("a\0")], call("nope"), call("nope"), "ok")
    async with talking(world) as talk:
        assert await talk.say() == "ok"
    assert model.results == [
        "Unknown tool: nope",
        "Error: the arguments of read_file must be one JSON object.",
        "Exit status: 0",
        "Error: the arguments of read_file must be one JSON object.",
        "Declined: The tool run_shell_command needs its argument command as text.",
        "Error: the arguments of read_file are wrong. offset: Input should be greater than or equal to 1.",
        "Error: A command cannot hold a NUL.",
        *["Unknown tool: nope"] * 2,
    ]


async def test_a_reply_that_no_provider_would_take_back_is_mended(world, model):
    twice = bash("true")
    model.script(["a\ud800", call(""), call("x\ud800", '{"a": "\ud800"}'), twice, twice], "ok")
    async with talking(world) as talk:
        assert await talk.say() == "ok"
    assert model.results == ["Unknown tool: unnamed", "Unknown tool: x\ufffd", "Exit status: 0", "Exit status: 0"]


@pytest.mark.parametrize(
    ("replies", "message"),
    [
        ([Status(401, "bad key")], "HTTP 401: bad key"),
        ([Status(500)] * 3, "HTTP 500"),
        ([["half", b"data: {not json\n\n"]], "The model scripted"),
        ([[b"data: [1]\n\n"]], "gave a reply that cannot be read"),
        ([[call("broken"), bash("touch never")]], r"Plugin tool broken failed: boom"),
    ],
)
async def test_a_failed_turn_has_no_end_and_leaves_the_session_usable(world, model, replies, message):
    world.python('@p.tool("broken", description="d")\ndef broken(): raise RuntimeError("boom")')
    recorder = Recorder()
    model.script(*replies, "fine")
    async with talking(world, plugins=[recorder.plugin]) as talk:
        with pytest.raises(HostError, match=message):
            await talk.say()
        assert "turn_end" not in recorder.heard and ("tool_call_error" in recorder.heard) == ("boom" in message)
        assert await talk.say() == "fine"
    assert not (world.work / "never").exists()


async def test_cancelling_kills_the_command_and_closes_the_calls(world, model):
    model.script([bash("echo $$ >pid; exec sleep 60"), bash("touch never")], "fine")
    async with talking(world) as talk:
        turn = asyncio.create_task(talk.say())
        pid = await pid_in(world.work / "pid")
        turn.cancel()
        await asyncio.wait([turn])
        assert turn.cancelled() and not alive(pid)
        await talk.say()
    assert model.results == ["Cancelled.", "Cancelled."] and not (world.work / "never").exists()


async def test_a_command_that_overruns_keeps_its_output(world, model):
    world.ruby('p.hook("shell_command_before") { |_, ctx| ctx.modify(timeout_seconds: 0.5) }')
    model.script(bash("echo begun; sleep 60"), "ok")
    async with talking(world) as talk:
        await talk.say()
    assert model.results == ["Error: the command timed out after 0.5s\n\nSTDOUT:\nbegun\n"]


async def test_steering_forces_another_round(world, model):
    model.script(["first", pause := threading.Event()], "second")
    async with talking(world) as talk:
        assert not await talk.steer("too early")
        turn = asyncio.create_task(talk.say())
        await until(lambda: talk.shown)
        assert await talk.steer("also this")
        pause.set()
        assert await turn == "second"
    kinds = [kind for kind, _ in talk.shown if kind != "assistant_delta"]
    assert kinds == ["turn_steered", "assistant_message", "steering_applied", "assistant_message", "answer"]
    assert [message["content"] for message in model.requests[1]["messages"][1:]] == ["go", "first", "also this"]


async def test_a_requested_turn_has_its_instructions_for_that_turn_only(world, model):
    world.ruby('p.command("fr") { |text, ctx| ctx.request_turn(system: text); "asked" }', id="com.x")
    recorder = Recorder()
    model.script("hello", bash("true"), "oui", "later")
    async with talking(world, plugins=[recorder.plugin]) as talk:
        await talk.say()
        result, prompt = await talk.run_command(world.host.commands["fr"], "In French.")
        assert (result.message, await talk.turn(prompt, lambda *_: None)) == ("asked", "oui")
        await talk.say()
    assert [("In French." in json.dumps(request)) for request in model.requests] == [False, True, True, False]
    assert model.requests[1]["messages"][-1] == {"role": "system", "content": "In French."}
    assert recorder.payloads("turn_start")[1] == {
        "input": "In French.",
        "display_input": "/fr In French.",
        "input_role": "system",
    }
    assert talk.transcript.messages[2]["plugin_system_turn"]["plugin_id"] == "com.x"


async def test_long_output_is_shortened_and_can_be_retrieved(world, model):
    command = "seq 3000; echo ERROR here; seq 3001 6000"

    def retrieve(request):
        return call("retrieve_tool_output", id=request["messages"][-1]["content"].split('"')[1], offset=1004, limit=1)

    recorder = Recorder()
    model.script([bash(command), bash(command)], retrieve, "ok")
    async with talking(world, plugins=[recorder.plugin]) as talk:
        await talk.say()
    short, repeat, line = model.results
    assert len(short) < 1000 and "2999\n3000\nERROR here\n3001\n3002\n[..." in short and "\n6000\n" in short
    assert "same output as before" in repeat and line.startswith("1001\n")
    assert [each["duplicate"] for each in recorder.payloads("tool_output_compact_before")] == [False, True, False]
    assert recorder.payloads("tool_output_compact_after")[0]["bytes_after"] == len(short)


async def test_a_deny_keeps_long_output_whole(world, model):
    world.ruby('p.hook("tool_output_compact_before") { |_, ctx| ctx.deny }')
    model.script(bash("seq 6000"), "ok")
    async with talking(world) as talk:
        await talk.say()
    assert "\n3000\n" in model.results[0]


@pytest.mark.parametrize("overflow", [False, True])
async def test_a_full_context_is_compacted(world, model, overflow):
    model.prompt_tokens = 10 if overflow else 120_000
    refusal = Status(
        400, "This model's maximum context length is 4096 tokens. However, your messages resulted in 5000 tokens."
    )
    model.script("one", *[refusal] * 2 * overflow, "The gist.", "two")
    async with talking(world) as talk:
        await talk.say("first" * 500)
        assert await talk.say("second") == "two"
    assert talk.roles == ["compactionSummary", "user", "assistant"]
    assert "The gist." in json.dumps(model.requests[-1]) and "first" not in json.dumps(model.requests[-1]["messages"])


async def test_what_a_hook_masks_in_requests_is_masked_in_the_one_for_a_summary(world, model):
    world.ruby("""
        p.hook("model_request_before") do |e, ctx|
          ctx.modify(messages: JSON.parse(JSON.generate(e.payload[:messages]).gsub("hunter2", e.turn[:purpose] || "***")))
        end
    """)
    model.prompt_tokens = 120_000
    model.script("one", "The gist.", "two")
    async with talking(world) as talk:
        await talk.say("It is hunter2.")
        await talk.say()
    assert "hunter2" not in json.dumps(model.requests) and "It is summary." in json.dumps(model.requests[1])


async def test_mcp_tools_meet_their_hooks_and_a_broken_server_is_left_out(world, model):
    server = {"command": sys.executable, "args": [str(PROJECT / "tests/support/mcp_tools.py")], "timeout_seconds": 60}
    world.config(mcpServers={"my tools": server, "gone": {"command": "no-such-program"}})
    world.ruby('p.hook("mcp_tool_before", match: { mcp_tool: "where" }) { |_, ctx| ctx.deny("Not that.") }')
    recorder = Recorder()
    model.script(
        [call("my_tools__say_back", text="hi"), call("my_tools__where"), call("my_tools__misbehave", how="die")], "ok"
    )
    async with talking(world, plugins=[recorder.plugin]) as talk:
        await talk.say()
    assert "hi" in model.results[0] and model.results[1] == "Declined: Not that."
    assert model.results[2].startswith("Error: The MCP server my tools failed")
    assert recorder.payloads("mcp_tool_after")[0]["remote_name"] == "say.back" and "mcp_tool_error" in recorder.heard
    assert "The MCP server gone did not start" in world.reported


async def test_a_tool_that_is_not_offered_cannot_be_called(world, model):
    model.script(bash("touch made"), "ok")
    async with talking(world) as talk:
        await talk.say(allowed_tools=["read_file"])
    assert model.tools() == ["read_file"] and model.results == ["Unknown tool: run_shell_command"]


async def test_the_events_after_a_tool_name_the_agent(world, model):
    agents, plugin = {}, Plugin()
    for name in ("tool_call_before", "shell_command_after", "tool_call_after"):
        plugin.hook(name)(lambda event: agents.update({event.name: event.agent}))
    model.script(call("run_shell_command", command="true"), "Done.")
    async with talking(world, plugins=[plugin]) as talk:
        await talk.say()
    assert agents["tool_call_before"]["model"]
    assert agents["shell_command_after"] == agents["tool_call_after"] == agents["tool_call_before"]
