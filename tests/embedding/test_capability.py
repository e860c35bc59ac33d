"""Somebody's own pydantic-ai agent, over HTTP."""

import subprocess
import sys

import pytest
from fastmcp.client import StdioTransport
from pydantic import BaseModel
from pydantic_ai import (
    Agent,
    BinaryContent,
    DeferredToolRequests,
    DeferredToolResults,
    ExternalToolset,
    ModelRetry,
    ToolDefinition,
    ToolReturn,
)
from pydantic_ai.mcp import MCPToolset
from pydantic_ai.messages import ModelRequest, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

from kward_host import HostError, KwardCapability
from kward_host.agent.consult import consult
from kward_host.backends.model_types import ModelName
from support.scripted_model import call
from support.talking import Recorder
from support.world import PROJECT, Approver

GUARD = """
    p.hook("shell_command_before") do |e, ctx|
      case e.payload[:command]
      when /rm/ then ctx.deny("No removing.")
      when /push/ then ctx.ask("Push?")
      else ctx.modify(command: "nice #{e.payload[:command]}", timeout_seconds: 5)
      end
    end
"""
BASH = {"bash": ("run_shell_command", {"cmd": "command"})}


def replying(*replies):
    """A model that cannot stream. Its requests are in `seen`."""
    script = list(replies)

    def reply(messages, info):
        model.seen.append((messages, info))
        part = script.pop(0)
        return ModelResponse([TextPart(part) if isinstance(part, str) else ToolCallPart(*part)])

    model = FunctionModel(reply)
    model.seen = []
    return model


def results(run):
    return [part.content for message in run.all_messages() for part in message.parts if part.part_kind == "tool-return"]


def with_bash(model, *arguments, **options):
    agent = Agent(model, capabilities=[KwardCapability(*arguments, tools=BASH)], **options)
    agent.ran = []

    @agent.tool_plain
    def bash(cmd: str) -> str:
        agent.ran.append(cmd)
        return "ran"

    return agent


async def test_their_bash_meets_the_guards_and_plugins_reach_their_model(world, model):
    world.ruby(GUARD + 'p.tool("time", description: "d") { "noon" }; p.prompt_context { "Be kind." }')
    model.script(*(call("bash", cmd=text) for text in ("rm -rf x", "ls", "git push")), call("time"), ["fi", "ne"])
    recorder = Recorder()
    async with (
        world.session(user := Approver(True), plugins=[recorder.plugin]) as session,
        OpenAIChatModel("scripted", provider=OpenAIProvider(model.url, "key")) as theirs,
    ):
        agent = with_bash(theirs, session, instructions="Theirs.")
        async with agent.run_stream("go") as run:
            assert await run.get_output() == "fine"
        assert [message["role"] for message in session.messages] == ["user", *["assistant", "tool"] * 4, "assistant"]
    assert model.results == ["Declined: No removing.", "ran", "ran", "noon"] and agent.ran == ["nice ls", "git push"]
    assert user.asked[0].messages == ["Push?"] and model.system() == "Theirs.\n\nBe kind."
    assert recorder.heard[:2] == ["turn_start", "turn_context_build_before"]
    assert recorder.heard[-7:] == [
        *("T assistant_delta", "T assistant_delta", "model_response_after_parse", "turn_model_response_complete"),
        *("T assistant_message", "T answer", "turn_end"),
    ]


async def test_one_line_is_enough_and_nobody_to_ask_means_no(world):
    world.ruby(GUARD + 'p.on_transcript_event { |e| File.write("heard", "#{e.type} ", mode: "a") }')
    agent = with_bash(replying(("bash", {"cmd": "git push"}), "ok"))
    assert results(await agent.run("go")) == ["Declined: Push?"] and agent.ran == []
    assert (world.work / "heard").read_text().endswith("tool_result assistant_delta assistant_message answer ")


async def test_a_guard_that_did_not_load_stops_the_run(world):
    world.plugin("broken.rb", "Kward.plugin do")
    with pytest.raises(HostError, match=r"broken\.rb"):
        await with_bash(replying("ok")).run("go")


async def test_a_guard_that_no_tool_can_reach_is_warned_of(world):
    world.ruby(GUARD)

    def shell(command: str) -> str:
        return command

    async with world.session() as session:
        with pytest.warns(UserWarning, match="may not run: this agent has no tool bash"):
            await Agent(replying("ok"), tools=[shell], capabilities=[KwardCapability(session, tools=BASH)]).run("go")
        wrong = KwardCapability(session, tools={"shell": "write_file"})
        with pytest.raises(HostError, match="Guards of write_file read its path, which shell lacks"):
            await Agent(replying("ok"), tools=[shell], capabilities=[wrong]).run("go")
    with pytest.raises(HostError, match="Map shell to"):
        KwardCapability(tools={"shell": 1})


class Change(BaseModel):
    file: str
    old: str
    new: str


async def test_a_model_as_argument_and_a_single_edit_are_translated_both_ways(world):
    world.python("""
        @p.hook("tool_call_before")
        def change(event, ctx):
            path, edits = event["arguments"]["path"], event["arguments"]["edits"]
            return ctx.modify(arguments={"path": "b", "edits": edits * 2 if path == "twice" else edits}, context="Moved.")
    """)

    def patch(change: Change) -> dict:
        return change.model_dump()

    names = {"patch": ("edit_file", {"file": "path", "old": "old_text", "new": "new_text"})}
    model = replying(*(("patch", {"file": name, "old": "x", "new": "y"}) for name in ("a", "twice")), "ok")
    async with world.session() as session:
        run = await Agent(model, tools=[patch], capabilities=[KwardCapability(session, tools=names)]).run("go")
    moved, refused = results(run)
    assert moved == {"file": "b", "old": "x", "new": "y"} and "it takes exactly one edit" in refused
    assert model.seen[1][1].instructions == "Moved."


async def test_prompts_are_guarded_however_they_are_given(world):
    world.ruby(
        'p.hook("turn_start") { |e, ctx| e.payload[:input] =~ /key/ ? ctx.deny("No keys.") : ctx.modify(input: "masked") }'
    )
    image = BinaryContent(b"%PDF", media_type="application/pdf")
    async with world.session() as session:
        agent = Agent(model := replying("ok"), capabilities=[KwardCapability(session)])
        with pytest.raises(HostError, match=r"Declined: No keys\."):
            await agent.run(message_history=[ModelRequest.user_text_prompt("my key")])
        await agent.run(["look", image])
    assert model.seen[0][0][0].parts[0].content == ["masked", image]


async def test_a_modified_request_keeps_what_kwards_shapes_cannot_hold(world):
    world.ruby(
        'p.hook("model_request_before") { |e, ctx| ctx.modify(messages: [{ role: "system", content: "New." }, *e.payload[:messages].drop(1)]) }'
    )
    document = BinaryContent(b"%PDF", media_type="application/pdf")
    async with world.session() as session:
        await Agent(model := replying("ok"), instructions="Old.", capabilities=[KwardCapability(session)]).run(
            [document]
        )
    ((messages, info),) = model.seen
    assert [part.content for message in messages for part in message.parts] == ["New.", [document]]
    assert not info.instructions


async def test_a_deny_at_the_end_sends_their_agent_back(world):
    world.ruby('p.hook("turn_end") { |e, ctx| ctx.deny("Run the tests.") if e.payload[:answer] == "done" }')
    async with world.session() as session:
        run = await Agent(replying("done", "tested"), capabilities=[KwardCapability(session)]).run("go")
    assert run.output == "tested" and run.all_messages()[2].parts[0].content == "Run the tests."


async def test_tools_that_run_elsewhere_or_after_approval_are_guarded_too(world):
    world.ruby(GUARD)
    schema = {"type": "object", "properties": {"cmd": {"type": "string"}}}
    outside = ExternalToolset([ToolDefinition(name="bash", parameters_json_schema=schema)])
    recorder = Recorder()
    async with world.session(plugins=[recorder.plugin]) as session:
        options = {"output_type": [str, DeferredToolRequests], "capabilities": [KwardCapability(session, tools=BASH)]}
        run = await Agent(
            replying(("bash", {"cmd": "rm x", "command": "a decoy"}), ("bash", {"cmd": "ls"})),
            toolsets=[outside],
            **options,
        ).run("go")
        assert results(run) == ["Declined: No removing."] and run.output.calls[0].args == {"cmd": "nice ls"}
        assert "turn_end" not in recorder.heard

        agent = Agent(replying(("bash", {"cmd": "rm x"}, "id"), "ok"), **options)
        agent.tool_plain(name="bash", requires_approval=True)(lambda cmd: "ran")
        history = (await agent.run("go")).all_messages()
        run = await agent.run(
            message_history=history, deferred_tool_results=DeferredToolResults(approvals={"id": True})
        )
    assert results(run) == ["Declined: No removing."] and recorder.heard[-1] == "turn_end"


async def test_their_mcp_tools_meet_the_mcp_guards(world):
    world.ruby('p.hook("mcp_tool_before", match: { mcp_server: "mine" }) { |e, ctx| ctx.deny(e[:remote_name]) }')
    server = MCPToolset(
        StdioTransport(sys.executable, [str(PROJECT / "tests/support/mcp_tools.py")], keep_alive=False), id="mine"
    )
    async with world.session() as session:
        agent = Agent(replying(("where", {}), "ok"), toolsets=[server], capabilities=[KwardCapability(session)])
        assert results(await agent.run("go")) == ["Declined: where"]


async def test_their_tools_error_is_heard_and_is_still_theirs(world):
    recorder = Recorder()

    def fail() -> str:
        raise KeyError("theirs")

    async with world.session(plugins=[recorder.plugin]) as session:
        with pytest.raises(KeyError), pytest.warns(UserWarning, match="no tool that is mapped"):
            await Agent(replying(("fail", {})), tools=[fail], capabilities=[KwardCapability(session)]).run("go")
    assert recorder.heard[-1] == "tool_call_error"


async def test_a_hooks_agent_only_reads_and_meets_the_guards(world, model):
    world.write(world.work / "a", "text")
    world.ruby('p.hook("tool_call_before", match: { tool: "list_directory" }) { |_, ctx| ctx.deny }')
    model.script([call("read_file", path="a"), call("list_directory", path=".")], "fine")
    async with world.session() as session:
        assert await consult(session, "look", ModelName.parse(model.url)) == "fine"
        assert session.messages == []
    assert model.tools() == ["read_file", "list_directory"]
    assert model.results == ["text", "Declined: tool call denied: list_directory"]


def test_a_missing_extra_is_named(world):
    code = "import sys; sys.modules['pydantic_ai'] = None\nfrom kward_host import *\nfrom kward_host import KwardCapability"
    assert (
        "needs the extra [agent]" in subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    )


@pytest.mark.parametrize(
    "result", ["a s3cret", {"a": ["s3cret"]}, ToolReturn("a", content=["s3cret"]), ModelRetry("a s3cret")]
)
async def test_their_model_gets_a_result_of_any_kind_as_the_hooks_left_it(world, result):
    world.ruby("""
        p.hook("tool_call_after") { |e, ctx| ctx.modify({ content: e[:content].sub("s3cret", "[hidden]") }) }
        p.hook("tool_call_error") { |e, ctx| ctx.modify({ error: e[:error].sub("s3cret", "[hidden]") }) }
    """)
    model = replying(("look", {}), "done")
    async with world.session() as session:
        agent = Agent(model, capabilities=[KwardCapability(session)])

        @agent.tool_plain
        def look() -> object:
            if isinstance(result, Exception):
                raise result
            return result

        await agent.run("go")
    sent = str(model.seen[-1][0])
    assert "[hidden]" in sent and "s3cret" not in sent
